//! `botyard bot calls`

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, anyhow, bail};
use serde::Deserialize;
use serde_json::json;

use crate::cli::client::connect::local_players;
use crate::cli::client::game::load_script;
use crate::cli::client::render::{labelled_lines, one_line, or_dash, print_notice};
use crate::cli::client::{ServerArgs, parse_id};
use crate::cli::output::{self, figure};
use crate::cli::series::CredentialArgs;
use crate::cli::{Outcome, SandboxArgs, Usage, suite};
use crate::client::{Client, JsonReply};
use crate::game::Move;
use crate::player::{NoPick, ProtocolResponder};
use crate::protocol::tenths_of_ms;
use crate::protocol::text::excerpt;
use crate::service::bots::{BotView, Call, Resent};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("use"))]
#[command(group = clap::ArgGroup::new("for_to").args(["secret", "headers"]).multiple(true).requires("to"))]
pub struct Args {
    /// The bot's name
    name: String,
    /// Only calls that ended in a fault
    #[arg(long)]
    faults: bool,
    /// The current version's worst decisions, as the engine judges them, worst first
    #[arg(long, conflicts_with_all = ["faults", "match_id"])]
    mistakes: bool,
    /// Only the calls of this match
    #[arg(long = "match", value_name = "ID")]
    match_id: Option<String>,
    /// Only the calls of this contest; its organiser may read those of any entry
    #[arg(long, value_name = "ID", value_parser = parse_id, conflicts_with = "mistakes")]
    contest: Option<String>,
    /// One call of that match, in full
    #[arg(long, requires = "match_id", conflicts_with = "faults", value_name = "N")]
    turn: Option<u32>,
    /// How many calls, newest first [default: 20, or 1 with --curl, --resend or --to]
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Print each as a curl command to the version that got it, signed for the next few minutes
    #[arg(long, group = "use")]
    curl: bool,
    /// Have the server send each to the bot's current version; exit with 1 on a fault
    #[arg(long, group = "use")]
    resend: bool,
    /// Send each from here to a URL under development, or any local player; exit with 1 on a fault
    #[arg(long, group = "use", value_name = "PLAYER")]
    to: Option<String>,
    /// Write their requests to this file, for `botyard test`
    #[arg(long, group = "use", value_name = "FILE")]
    suite: Option<PathBuf>,
    #[command(flatten)]
    credentials: CredentialArgs,
    #[command(flatten)]
    sandbox: SandboxArgs,
}

pub async fn run(args: Args, server: &ServerArgs) -> Outcome {
    let target = match &args.to {
        Some(player) => Some(
            ProtocolResponder::new(local_players(&args.credentials, &args.sandbox)?, player).await.map_err(Usage)?,
        ),
        None => None,
    };
    let client = server.logged_in()?;
    if target.is_some() {
        let game = client.get(&["bots", &args.name]).send().await?.read::<BotView>()?.game;
        if !game.is_built_in() {
            load_script(&client.get(&["games", game.name(), "script"]).send().await?)?;
        }
    }
    let calls = fetch(&args, &client).await?;
    let if_empty = match args {
        Args { mistakes: true, .. } => {
            "The server's analysis has found no mistakes yet. `botyard analyze` judges exported matches at once."
        }
        Args { faults: true, .. } => "The log has no faults.",
        _ => "The log has no calls yet.",
    };
    if calls.is_empty() && args.repeats_calls() {
        bail!("there is no such call. {if_empty}");
    }
    if let Some(path) = &args.suite {
        let calls = calls.iter().map(JsonReply::read).collect::<Result<Vec<Call>, _>>()?;
        suite::write(path, calls.iter().map(|call| (&*call.request, None)))?;
        return Ok(true);
    }
    if args.resend || target.is_some() {
        let (mut replies, mut resent_calls) = (Vec::new(), Vec::new());
        for call in &calls {
            let call: Call = call.read()?;
            let reply = send_again(&client, &args.name, target.as_ref(), &call).await?;
            let Resent { version, index, note, log, latency_ms, fault, .. } = reply.read()?;
            if let Some((current, called)) = version.zip(call.version).filter(|(current, called)| current != called) {
                print_notice(&format!("The call went to version {called}, and was now sent to version {current}."));
            }
            replies.push(reply.with("match", call.match_id).with("turn", call.turn).with("request", &call.request));
            resent_calls.push(Call { index, note, log, latency_ms: Some(latency_ms), fault, ..call });
        }
        server.print_message(json!({"items": replies}), &paragraphs(&resent_calls, describe))?;
        return Ok(resent_calls.iter().all(|call| call.fault.is_none()));
    }
    if args.curl && calls.iter().any(|call| call.read().is_ok_and(|call: Call| call.curl.is_none())) {
        bail!("{} has no URL for curl to call: use --to PLAYER, or --json for the request", args.name);
    }
    server.print_list(&calls, if_empty, |calls| match args {
        Args { curl: true, .. } => paragraphs(calls, |call| or_dash(call.curl.as_ref())),
        Args { turn: Some(_), .. } => paragraphs(calls, describe_with_request),
        Args { faults: true, .. } => paragraphs(calls, describe),
        Args { mistakes: true, .. } => mistakes_table(calls),
        _ => table(calls),
    })?;
    Ok(true)
}

impl Args {
    /// Whether the calls are to be sent again, now or by the printed command, and not just listed.
    fn repeats_calls(&self) -> bool {
        self.curl || self.resend || self.to.is_some()
    }
}

async fn fetch(args: &Args, client: &Client) -> Result<Vec<JsonReply>> {
    if let (Some(id), Some(turn)) = (&args.match_id, args.turn) {
        return Ok(vec![
            client
                .get(&["bots", &args.name, "calls", id, &turn.to_string()])
                .with("contest", args.contest.as_ref())
                .send()
                .await?,
        ]);
    }
    let request = client.get(&["bots", &args.name, if args.mistakes { "mistakes" } else { "calls" }]);
    let request = request
        .with("contest", args.contest.as_ref())
        .with("match", args.match_id.as_ref())
        .with("faults", args.faults.then_some(true));
    Ok(request.items(args.limit.map_or(if args.repeats_calls() { 1 } else { 20 }, usize::from)).await?)
}

/// Sends the call's request to `target` from this machine, or without one has the server send it to the bot. Either
/// way the result holds a `Resent`.
async fn send_again(client: &Client, bot: &str, target: Option<&ProtocolResponder>, call: &Call) -> Result<JsonReply> {
    let Some(target) = target else {
        let path = ["bots", bot, "calls", &call.match_id.to_string(), &call.turn.to_string(), "resend"];
        return Ok(client.post(&path, json!({})).send().await?);
    };
    let started = Instant::now();
    let (index, note, fault) = match target.answer(call.request.get()).await {
        Ok(pick) => (Some(pick.index), pick.note, None),
        Err(NoPick::Fault(fault)) => (None, None, Some(fault)),
        Err(NoPick::Other(cause)) => return Err(anyhow!(excerpt(&cause, 1_000))),
    };
    Ok(JsonReply::default().with_keys_of(Resent {
        version: None,
        index,
        written: None,
        note,
        log: None,
        latency_ms: tenths_of_ms(started.elapsed()),
        fault,
    }))
}

fn paragraphs(calls: &[Call], describe: impl Fn(&Call) -> String) -> String {
    calls.iter().map(describe).collect::<Vec<_>>().join("\n\n")
}

fn chosen_move(call: &Call) -> String {
    #[derive(Deserialize)]
    struct Request {
        steps: Vec<Move>,
    }
    let moves = serde_json::from_str(call.request.get()).map_or(Vec::new(), |request: Request| request.steps);
    or_dash(call.index.and_then(|index| moves.get(index)))
}

fn describe(call: &Call) -> String {
    let mut lines = vec![
        ("Call", format!("--match {} --turn {}", call.match_id, call.turn)),
        ("Latency", format!("{} ms", figure(call.latency_ms, 1))),
    ];
    // These keep their line breaks, because a reply is often a traceback.
    let multiline = |label, text: &Option<String>| {
        Some((label, text.as_ref().filter(|text| !text.is_empty())?.trim_end().to_owned()))
    };
    if let Some(fault) = &call.fault {
        lines.push(("Fault", format!("{}: {}", fault.kind, one_line(&fault.detail))));
        lines.extend(multiline(if fault.has_traceback() { "Traceback" } else { "Reply" }, &fault.body));
        lines.extend(multiline("Hint", &fault.hint));
    } else {
        lines.push(("Answer", format!("index {}, which is {}", or_dash(call.index), chosen_move(call))));
    }
    lines.extend(multiline("Note", &call.note));
    lines.extend(multiline("Printed", &call.log));
    labelled_lines(lines)
}

fn describe_with_request(call: &Call) -> String {
    format!("{}\n{}", describe(call), labelled_lines([("Request", one_line(&call.request))]))
}

fn table(calls: &[Call]) -> String {
    let row = |call: &Call| {
        vec![
            call.match_id.to_string(),
            call.turn.to_string(),
            or_dash(call.version),
            figure(call.latency_ms, 1),
            or_dash(call.index),
            call.fault.as_ref().map_or_else(|| chosen_move(call), |fault| fault.kind.to_string()),
            excerpt(&one_line(call.note.as_deref().or(call.log.as_deref()).unwrap_or_default()), 60),
        ]
    };
    output::table(&["Match", "Turn", "Version", "ms", "Index", "Move or fault", "Note or log"], calls.iter().map(row))
}

fn mistakes_table(calls: &[Call]) -> String {
    let row = |call @ Call { match_id, turn, loss, better, .. }: &Call| {
        vec![match_id.to_string(), turn.to_string(), figure(*loss, 3), chosen_move(call), or_dash(better.as_ref())]
    };
    output::table(&["Match", "Turn", "Loss", "Played", "Better"], calls.iter().map(row))
}
