//! `botyard contest create` and `botyard contest edit`

use std::path::PathBuf;

use anyhow::Result;

use super::views;
use crate::cli::client::files::read_text;
use crate::cli::client::{ServerArgs, parse_id, times};
use crate::cli::games;
use crate::cli::series::RuleArgs;
use crate::game::GameId;
use crate::pairing::{Format, Scoring};
use crate::protocol::Timestamp;
use crate::service::contests::{ContestForm, ContestPatch, ContestView};
use crate::store::{FinalRules, Joining, Submissions};

/// What can be changed while the contest is open.
#[derive(clap::Args)]
struct ChangeableArgs {
    /// A Markdown file with its rules
    #[arg(long, value_name = "FILE")]
    description: Option<PathBuf>,
    /// Who may join [default: open]
    #[arg(long)]
    joining: Option<Joining>,
    /// Who meets whom in the final [default: round_robin]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Matches in each meeting of the final, and against each benchmark [default: 10]
    #[arg(short = 'n', long, value_name = "N")]
    matches_per_pair: Option<u32>,
    /// Rounds of a Swiss final [default: as many as a knockout would have]
    #[arg(long, value_name = "N")]
    rounds: Option<u32>,
    /// How many entries play the final, by their practice rating; 0 is all [default: 0]
    #[arg(long, value_name = "N")]
    top: Option<u32>,
    /// What the final's standings count [default: points]
    #[arg(long, ignore_case = true)]
    scoring: Option<Scoring>,
    /// A built-in player that every entry plays for the grade sheet; repeatable
    #[arg(long = "benchmark", value_name = "PLAYER")]
    benchmarks: Vec<String>,
}

impl ChangeableArgs {
    fn final_over(&self, old: FinalRules) -> FinalRules {
        let format = self.format.unwrap_or(old.format);
        FinalRules {
            format,
            matches_per_pair: self.matches_per_pair.unwrap_or(old.matches_per_pair),
            rounds: self.rounds.or(old.rounds.filter(|_| format == Format::Swiss)),
            top: self.top.or(old.top).filter(|top| *top > 0),
            scoring: self.scoring.or(old.scoring),
        }
    }

    fn description(&self) -> Result<Option<String>> {
        self.description.as_deref().map(read_text).transpose()
    }
}

#[derive(clap::Args)]
#[command(mut_arg("fallback", |arg| arg.help("Who moves for a bot after a fault [default: random]")))]
pub struct CreateArgs {
    /// Its title
    name: String,
    /// One of the server's games
    #[arg(long, default_value_t, value_parser = games::on_server)]
    game: GameId,
    /// The deadline, such as 2027-01-31T18:00+03:00, or 30m, 2h or 7d from now
    #[arg(long, value_name = "TIME", value_parser = times::future)]
    closes_at: Timestamp,
    #[command(flatten)]
    changeable: ChangeableArgs,
    /// Which bots may be entered [default: any]
    #[arg(long)]
    submissions: Option<Submissions>,
    /// Show it and its matches only to its members
    #[arg(long)]
    hidden: bool,
    #[command(flatten)]
    rules: RuleArgs,
    /// Print only its id
    #[arg(short, long, conflicts_with = "json")]
    quiet: bool,
}

#[derive(clap::Args)]
pub struct EditArgs {
    /// The contest's id, or the address of its page
    #[arg(value_parser = parse_id)]
    id: String,
    /// Its title
    #[arg(long)]
    name: Option<String>,
    /// The deadline; it also reopens a contest that was cancelled before its final
    #[arg(long, value_name = "TIME", value_parser = times::future)]
    closes_at: Option<Timestamp>,
    #[command(flatten)]
    changeable: ChangeableArgs,
    /// Play no benchmarks
    #[arg(long, conflicts_with = "benchmarks")]
    no_benchmarks: bool,
    /// Replace the link to join, so that the old one stops working
    #[arg(long)]
    new_link: bool,
}

pub async fn create(args: CreateArgs, server: &ServerArgs) -> Result<()> {
    let form = ContestForm {
        name: args.name,
        game: args.game,
        closes_at: args.closes_at,
        final_rules: args.changeable.final_over(FinalRules::USUAL),
        description: args.changeable.description()?,
        joining: args.changeable.joining,
        submissions: args.submissions,
        hidden: Some(args.hidden),
        benchmarks: Some(args.changeable.benchmarks),
        options: Some(args.rules.options()),
        settings: Some(args.rules.settings()),
    };
    let client = server.logged_in()?;
    server.print_reply(&client.post(&["contests"], form).send().await?, |view: ContestView| {
        if args.quiet { view.summary.id.to_string() } else { views::heading(&view, client.server()) }
    })
}

pub async fn edit(args: EditArgs, server: &ServerArgs) -> Result<()> {
    let (client, path, changeable) = (server.logged_in()?, ["contests", &args.id], args.changeable);
    let old: ContestView = client.get(&path).send().await?.read()?;
    let patch = ContestPatch {
        name: args.name,
        description: changeable.description()?,
        closes_at: args.closes_at,
        final_rules: Some(changeable.final_over(old.final_rules)),
        joining: changeable.joining,
        benchmarks: Some(changeable.benchmarks).filter(|given| args.no_benchmarks || !given.is_empty()),
        new_link: Some(args.new_link),
    };
    server.print_reply(&client.patch(&path, patch).send().await?, |view| views::heading(&view, client.server()))
}
