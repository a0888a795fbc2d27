//! `botyard tournament rule` and `botyard tournament rulings`

use crate::cli::client::render::one_line;
use crate::cli::client::{ServerArgs, parse_id};
use crate::cli::{Outcome, output};
use crate::service::rulings::{RulingForm, RulingView};
use crate::store::RulingAction;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject").required(true))]
#[group(skip)]
pub struct Args {
    /// What to order
    #[arg(value_name = "RULING")]
    ruling: RulingAction,
    /// The bot to disqualify or admit, or all of whose matches are replayed
    #[arg(long, group = "subject", value_name = "NAME")]
    bot: Option<String>,
    /// The match to replay or void: its id, or the address of its page
    #[arg(long = "match", group = "subject", value_name = "ID", value_parser = parse_id)]
    match_id: Option<String>,
    /// Why; everyone who can see the tournament reads it
    #[arg(long)]
    reason: String,
}

impl Args {
    pub fn form(self) -> RulingForm {
        RulingForm { action: self.ruling, reason: self.reason, bot: self.bot, match_id: self.match_id }
    }
}

pub async fn rule(server: &ServerArgs, id: &str, args: Args) -> Outcome {
    let reply = server.logged_in()?.post(&["tournaments", id, "rulings"], args.form()).send().await?;
    server.print_reply(&reply, |ruling: RulingView| describe(&ruling))?;
    Ok(true)
}

/// Those of each of these tournaments in turn.
pub async fn list(server: &ServerArgs, ids: &[String]) -> Outcome {
    let (client, mut rulings) = (server.client()?, Vec::new());
    for id in ids {
        rulings.extend(client.get(&["tournaments", id, "rulings"]).items(usize::MAX).await?);
    }
    let paragraph = |ruling: &RulingView| {
        format!(
            "{}, by {}: {}\n{}",
            ruling.created_at,
            one_line(&ruling.by),
            describe(ruling),
            output::indented(&ruling.reason)
        )
    };
    server.print_list(&rulings, "There have been no rulings.", |all| {
        all.iter().map(paragraph).collect::<Vec<_>>().join("\n")
    })?;
    Ok(true)
}

pub fn describe(ruling: &RulingView) -> String {
    let bot = one_line(ruling.bot.as_deref().unwrap_or_default());
    let what = match (ruling.action, ruling.match_id) {
        (RulingAction::Replay, Some(id)) => format!("Match {id} is replayed"),
        (RulingAction::Replay, None) => {
            format!("{bot} plays {} again", output::count(ruling.set_aside.len() as u64, "match", "matches"))
        }
        (RulingAction::Void, id) => format!("Match {} is void", id.unwrap_or_default()),
        (RulingAction::Disqualify, _) => format!("{bot} is disqualified"),
        (RulingAction::Admit, _) => format!("{bot} is admitted"),
    };
    format!("{what} in {}.", one_line(&ruling.tournament_name))
}
