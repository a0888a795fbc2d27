//! What people and programs are told about a game.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::Reason;

/// Rule options that differ from the defaults.
pub type Options = BTreeMap<String, Value>;

#[derive(Serialize, ToSchema)]
pub struct GameInfo {
    pub name: &'static str,
    pub title: &'static str,
    /// The rules in brief, a paragraph an item.
    #[schema(value_type = Vec<String>)]
    pub rules: &'static [&'static str],
    #[schema(value_type = Vec<OptionInfo>)]
    pub options: &'static [OptionInfo],
    /// The drawing that shows this game: `nardy`, `chess`, or `picture` for a scripted game.
    pub board: &'static str,
    pub dice: bool,
    /// The default time for a move.
    pub move_ms: u32,
    /// How many calls one seat gets in a typical match.
    pub expected_calls: u32,
    /// What a forfeit gives the opponent.
    pub top_points: u32,
    /// Whether spectators see the moves of a running match.
    pub watchable: bool,
    /// Whether chance moves during play, so that the same players can reach different results.
    #[serde(skip)]
    pub has_chance: bool,
    /// The ways in which the rules end a match, each with the words that follow "wins by" or "draw by".
    #[serde(skip)]
    pub endings: &'static [(Reason, &'static str)],
    /// Left out for a built-in game.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<ScriptVersion>)]
    pub script: Option<&'static ScriptInfo>,
}

/// Names one text of a game's script.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
pub struct ScriptVersion {
    /// Its number on a server, from 1; `null` for a local file.
    pub version: Option<u32>,
    pub sha256: String,
}

#[derive(Serialize)]
pub struct ScriptInfo {
    #[serde(flatten)]
    pub version: ScriptVersion,
    /// What a match of random play costs, in the interpreter's steps.
    #[serde(skip)]
    pub steps_per_match: u64,
    /// Unlike `GameInfo::has_chance`, which is measured, this is never false for a game in which chance is only rare.
    #[serde(skip)]
    pub may_have_chance: bool,
    /// How many turns are played at random before two bots start.
    #[serde(skip)]
    pub random_opening: u32,
}

#[derive(Serialize, ToSchema)]
pub struct OptionInfo {
    pub name: &'static str,
    pub description: &'static str,
    /// The allowed values, the default first; empty where the value is free.
    #[schema(value_type = Vec<String>)]
    pub values: &'static [&'static str],
    /// Withheld from bots and spectators until the match, or its tournament, has ended.
    pub secret: bool,
}
