//! `botyard positions`

use std::sync::atomic::AtomicBool;

use anyhow::ensure;
use serde_json::json;
use serde_json::value::Serializer;

use super::records::RecordArgs;
use super::{Outcome, output};
use crate::engine::analysis::{net_points, values};
use crate::game::{Perspective, whole_number};
use crate::protocol::{By, Record, Replay};

#[derive(clap::Args)]
pub struct Args {
    /// Add `values`: the points that the engine expects for the mover after each move
    #[arg(long)]
    judge: bool,
    /// Only this player's decisions
    #[arg(long, value_name = "NAME")]
    player: Option<String>,
    #[command(flatten)]
    records: RecordArgs,
}

pub fn run(args: &Args) -> Outcome {
    let mut named = false;
    let take = |record: Record, lines: String| {
        named |= record.players.iter().any(|name| args.wants(name));
        output::write(lines.as_bytes())
    };
    args.records.each(|record| args.lines(record), take)?;
    ensure!(named, "no match has a player named {:?}", args.player.as_deref().unwrap_or_default());
    Ok(true)
}

impl Args {
    fn wants(&self, name: &str) -> bool {
        self.player.as_ref().is_none_or(|wanted| wanted.trim().eq_ignore_ascii_case(name))
    }

    /// One line for each decision: its request, with the choice and the result added.
    fn lines(&self, record: &Record) -> Result<String, String> {
        let (mut replay, mut lines) = (Replay::of(record)?, String::new());
        for turn in record.turns() {
            let player = &record.players[turn.seat.index()];
            if let Some((seat, decision)) = replay.decision().filter(|_| turn.by == By::Player && self.wants(player)) {
                let mut more = json!({
                    "player": player,
                    "index": decision.moves.iter().position(|legal| Some(legal) == turn.chosen.as_ref()),
                    "result": record.result.as_ref().map(|result| whole_number(&net_points(result, seat), Serializer).unwrap_or_default()),
                });
                if self.judge {
                    let values = values(&decision, self.records.effort.or_depth(1), &AtomicBool::new(false))?;
                    more["values"] = values.iter().map(|value| (value * 1e4).round() / 1e4).collect();
                }
                let request = decision.request(Perspective::Bot(seat), true);
                lines += &format!("{},{}\n", &request[..request.len() - 1], &more.to_string()[1..]);
            }
            replay.apply(turn)?;
        }
        Ok(lines)
    }
}
