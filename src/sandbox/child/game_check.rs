//! Checks a game's script, and reports the result.

use anyhow::Result;

use super::channel::Channel;
use crate::game::script::check::{Plan, check};
use crate::protocol::text::excerpt;

/// Two such arguments fit in the longest line that botyard reads.
const MOST_ARGUMENT_BYTES: usize = 20_000;

pub fn run(file: &str, plan: Plan, mut channel: Channel) -> Result<()> {
    let mut checked = check(&std::fs::read_to_string(file)?, plan);
    for argument in checked.as_mut().err().into_iter().flat_map(|error| error.given.values_mut()) {
        let json = argument.to_string();
        if json.len() > MOST_ARGUMENT_BYTES {
            *argument = format!("{}…", excerpt(&json, 2_000)).into();
        }
    }
    channel.say(&serde_json::to_vec(&checked)?);
    // Its CPU clock can be read only while it lives.
    channel.read_line();
    Ok(())
}
