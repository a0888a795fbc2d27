//! `botyard moves`

use std::path::Path;

use anyhow::anyhow;
use serde::Deserialize;
use serde_json::{Value, json};

use super::input::Documents;
use super::{Outcome, games, output};
use crate::game::{Dice, GameId, Options, Phase, Setup};
use crate::protocol::Decision;

#[derive(clap::Args)]
#[command(after_help = r#"Example:
  echo '{"board": {"white": [[0,15]], "black": [[0,15]]}, "dice": [3,3]}' | botyard moves"#)]
pub struct Args {
    #[arg(long, default_value_t, value_parser = games::local, help = games::local_help())]
    game: GameId,
    /// Add `after`, the board once each move is played
    #[arg(long)]
    after: bool,
}

#[derive(Deserialize)]
struct Given {
    board: Value,
    dice: Option<Dice>,
    options: Option<Options>,
}

pub fn run(args: &Args) -> Outcome {
    for document in Documents::open(Path::new("-"))? {
        let document = document?;
        let request = request(args, document.parse()?).map_err(|cause| anyhow!("line {}: {cause}", document.line))?;
        output::print(request)?;
    }
    Ok(true)
}

fn request(args: &Args, given: Given) -> Result<String, String> {
    let setup = Setup::new(args.game, &given.options.unwrap_or_default(), None)?;
    let mut position = setup.restore(&given.board)?;
    if position.phase() == Phase::Chance {
        if !args.game.info().dice {
            return Err("chance moves next on this board, so no seat gets a request".to_owned());
        }
        let rolled = position.after_each_chance().find(|rolled| given.dice.is_some() && rolled.dice() == given.dice);
        position = rolled.ok_or("dice is missing: give two, as in \"dice\": [3, 4]")?;
    }
    let request = Decision::outside_a_match(&setup, &position, &position.moves()).bot_request(args.after);
    position.failure().map_or(Ok(()), |error| Err(error.to_string()))?;
    Ok(match position.phase() {
        Phase::Over(result) => format!(r#"{},"result":{}}}"#, &request[..request.len() - 1], json!(result)),
        _ => request,
    })
}
