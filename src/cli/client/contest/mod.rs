//! `botyard contest`

mod appeals;
mod organising;
mod rules;
mod views;
mod watch;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde_json::json;

use super::login::split_link;
use super::tournament::rulings;
use super::{ServerArgs, parse_id};
use crate::cli::{Outcome, games};
use crate::game::GameId;
use crate::service::contests::{CloseForm, EntryForm, JoinForm, MemberView, Show};
use crate::store::ContestStatus;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    server: ServerArgs,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List contests, newest first
    List {
        /// Only those that you organise or are a member of
        #[arg(long)]
        mine: bool,
        /// Only those of this game
        #[arg(long, value_parser = games::on_server)]
        game: Option<GameId>,
        /// Only those in this state
        #[arg(long)]
        status: Option<ContestStatus>,
        /// How many to show
        #[arg(long, default_value = "50", value_name = "N")]
        limit: NonZeroUsize,
    },
    /// Show a contest's rules and dates, and how your entry is doing
    Show(ContestArg),
    /// Join a contest, by its id, by its link, or by your own link from its roster
    Join(ContestArg),
    /// Enter a bot, in place of any earlier entry; the organiser can then read its code and calls
    Enter {
        #[command(flatten)]
        contest: ContestArg,
        /// The bot's name
        bot: String,
        /// The version's number [default: the newest at the deadline]
        #[arg(long, value_name = "N")]
        version: Option<u32>,
        /// If the deadline has passed, offer it for the organiser to admit
        #[arg(long)]
        late: bool,
    },
    /// Take an entry out before the deadline
    Withdraw {
        #[command(flatten)]
        contest: ContestArg,
        /// The bot's name
        bot: String,
    },
    /// Show the practice ladder
    Leaderboard(ContestArg),
    /// Follow a contest until it ends, then show its final; exit with 1 if it was cancelled
    Watch(ContestArg),
    /// Play one of its matches again here, with its own dice and the entries' code; exit with 1 if it takes another course
    Replay(Box<appeals::ReplayArgs>),
    /// Create a contest, as an organiser
    Create(Box<rules::CreateArgs>),
    /// Change its text, deadline or final while it is open
    Edit(Box<rules::EditArgs>),
    /// Import a roster, and give each person's link
    Roster {
        #[command(flatten)]
        contest: ContestArg,
        /// A CSV or xlsx file; - reads standard input [default: import nothing, and give the links as CSV]
        file: Option<PathBuf>,
        /// Write the whole roster with its unused links to this CSV file
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Accepted as `export` takes it. This file is always written for Excel
        #[arg(long, hide = true)]
        excel: bool,
    },
    /// List the members, with their entries and faults
    Members {
        #[command(flatten)]
        contest: ContestArg,
        /// Which of them
        #[arg(long, default_value = "all")]
        show: Show,
    },
    /// Replace the link of a member who has not used theirs
    Link(MemberArg),
    /// Remove a member; `me` leaves the contest
    Remove(MemberArg),
    /// End submission now, and start the final
    Close {
        #[command(flatten)]
        contest: ContestArg,
        /// While entries are qualifying: wait no longer, and choose the finalists by the ratings as they stand
        #[arg(long)]
        end_qualifying: bool,
    },
    /// Start no more of its matches
    Cancel(ContestArg),
    /// Make a ruling, on public record: replay, void, disqualify or admit
    Rule {
        #[command(flatten)]
        contest: ContestArg,
        #[command(flatten)]
        ruling: rulings::Args,
    },
    /// List the rulings on the final and the benchmarks
    Rulings(ContestArg),
    /// Export the grade sheet as CSV
    Grades {
        #[command(flatten)]
        contest: ContestArg,
        /// Write to this file instead of standard output
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Accepted as `export` takes it. This file is always written for Excel
        #[arg(long, hide = true)]
        excel: bool,
    },
    /// Download all the code that is entered, into a folder for each member
    Code {
        #[command(flatten)]
        contest: ContestArg,
        /// The folder to write; no file in it is overwritten
        dir: PathBuf,
    },
}

#[derive(clap::Args)]
struct ContestArg {
    /// The contest's id, or the address of its page
    #[arg(value_name = "ID")]
    address: String,
}

impl ContestArg {
    fn id(&self) -> String {
        let Ok(id) = parse_id(&self.address);
        id
    }

    /// The code to join with, if the address is a link that has one.
    fn code(&self) -> Option<String> {
        self.address.split_once("?code=").map(|(_, code)| code.trim().to_owned())
    }
}

#[derive(clap::Args)]
struct MemberArg {
    #[command(flatten)]
    contest: ContestArg,
    /// The member's user name
    user: String,
}

pub async fn run(Args { action, server }: Args) -> Outcome {
    match action {
        Action::List { mine, game, status, limit } => {
            let request = server
                .client()?
                .get(&["contests"])
                .with("mine", mine.then_some(true))
                .with("game", game)
                .with("status", status);
            server.print_list(&request.items(limit.get()).await?, "There are no such contests.", views::contests)?;
        }
        Action::Show(contest) => {
            let client = server.client()?;
            let reply = client.get(&["contests", &contest.id()]).with("code", contest.code()).send().await?;
            server.print_reply(&reply, |view| views::contest(&view, client.server()))?;
        }
        Action::Join(contest) => {
            let request = match split_link(&contest.address) {
                Some((_, token)) => server.logged_in()?.post(&["links", token, "claim"], json!({})),
                None => {
                    server.logged_in()?.post(&["contests", &contest.id(), "members"], JoinForm { code: contest.code() })
                }
            };
            let reply = request.send().await?;
            let message = "You are a member. The organiser can read the code and the calls of the bot that you enter.";
            server.print_message(reply, message)?;
        }
        Action::Enter { contest, bot, version, late } => {
            let form = EntryForm { bot, version, late: Some(late) };
            let reply = server.logged_in()?.post(&["contests", &contest.id(), "entries"], form).send().await?;
            server.print_reply(&reply, views::entered)?;
        }
        Action::Withdraw { contest, bot } => {
            let reply = server.logged_in()?.delete(&["contests", &contest.id(), "entries", &bot]).send().await?;
            server.print_message(reply, &format!("Withdrew {bot}."))?;
        }
        Action::Leaderboard(contest) => {
            let rows = server.client()?.get(&["contests", &contest.id(), "leaderboard"]).items(usize::MAX).await?;
            server.print_list(&rows, "No practice match has been played yet.", views::leaderboard)?;
        }
        Action::Watch(contest) => return watch::until_ended(&server, &contest.id()).await,
        Action::Replay(args) => return appeals::replay(*args, &server).await,
        Action::Create(args) => rules::create(*args, &server).await?,
        Action::Edit(args) => rules::edit(*args, &server).await?,
        Action::Roster { contest, file, output, .. } => {
            organising::roster(&server, &contest.id(), file.as_deref(), output.as_deref()).await?
        }
        Action::Members { contest, show } => {
            let members = server
                .logged_in()?
                .get(&["contests", &contest.id(), "members"])
                .with("show", Some(show))
                .items(usize::MAX)
                .await?;
            server.print_list(&members, "There are no such members.", views::members)?;
        }
        Action::Link(MemberArg { contest, user }) => {
            let reply = server
                .logged_in()?
                .post(&["contests", &contest.id(), "members", &user, "link"], json!({}))
                .send()
                .await?;
            server.print_reply(&reply, |member: MemberView| member.link.unwrap_or_default())?;
        }
        Action::Remove(MemberArg { contest, user }) => {
            let reply = server.logged_in()?.delete(&["contests", &contest.id(), "members", &user]).send().await?;
            server.print_message(reply, &format!("Removed {user} from the contest."))?;
        }
        Action::Close { contest, end_qualifying } => {
            let reply = server
                .logged_in()?
                .post(&["contests", &contest.id(), "close"], CloseForm { end_qualifying: Some(end_qualifying) })
                .send()
                .await?;
            server.print_message(
                reply,
                "Submission has ended, and the entries are pinned. `botyard contest watch` follows the final.",
            )?;
        }
        Action::Cancel(contest) => {
            let reply = server.logged_in()?.post(&["contests", &contest.id(), "cancel"], json!({})).send().await?;
            server.print_message(reply, "It is cancelled; matches under way are played out.")?;
        }
        Action::Rule { contest, ruling } => appeals::rule(&server, &contest.id(), ruling.form()).await?,
        Action::Rulings(contest) => {
            return rulings::list(&server, &appeals::tournaments_of(&server, &contest.id()).await?).await;
        }
        Action::Grades { contest, output, .. } => organising::grades(&server, &contest.id(), output.as_deref()).await?,
        Action::Code { contest, dir } => organising::code(&server, &contest.id(), &dir).await?,
    }
    Ok(true)
}
