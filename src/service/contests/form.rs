//! Checks what an organiser asks of a contest.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::game::{GameId, Options, Setup};
use crate::pairing::{Format, Plan};
use crate::protocol::{Fallback, SettingsPatch, Timestamp};
use crate::service::player_lookup::parse_built_in;
use crate::service::tournaments::{check_plan, usual_scoring};
use crate::service::{Error, Result, now};
use crate::store::{ContestRules, FinalRules, Joining, Submissions};

pub(super) const MOST_ENTRIES: usize = 1_000;
const MOST_BENCHMARKS: usize = 8;

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ContestForm {
    pub name: String,
    pub game: GameId,
    /// The deadline for entries.
    pub closes_at: Timestamp,
    #[serde(rename = "final")]
    pub final_rules: FinalRules,
    /// The rules, in Markdown.
    #[schema(max_length = 50000)]
    pub description: Option<String>,
    pub joining: Option<Joining>,
    pub submissions: Option<Submissions>,
    /// Shown, with its matches, only to its members and its organiser.
    pub hidden: Option<bool>,
    /// Built-in players that each entry plays for the grade sheet.
    #[schema(max_items = 8)]
    pub benchmarks: Option<Vec<String>>,
    #[schema(value_type = Option<Object>)]
    pub options: Option<Options>,
    /// As in a tournament, but `fallback` is `random` by default.
    pub settings: Option<SettingsPatch>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ContestPatch {
    pub name: Option<String>,
    #[schema(max_length = 50000)]
    pub description: Option<String>,
    /// It also reopens a contest that was cancelled before its final.
    pub closes_at: Option<Timestamp>,
    /// Replaces all of `final`.
    #[serde(rename = "final")]
    pub final_rules: Option<FinalRules>,
    pub joining: Option<Joining>,
    #[schema(max_items = 8)]
    pub benchmarks: Option<Vec<String>>,
    /// Replaces the code to join with, so that the old link stops working.
    pub new_link: Option<bool>,
}

pub(super) fn check_deadline(closes_at: Timestamp) -> Result<Timestamp> {
    if closes_at <= now() {
        return Err(Error::invalid("closes_at", format!("that time has passed: it is now {}", now())));
    }
    Ok(closes_at)
}

/// The players' names as the server spells them, each once.
pub(super) fn benchmarks(game: GameId, given: &[String]) -> Result<Vec<String>> {
    if given.len() > MOST_BENCHMARKS {
        return Err(Error::invalid("benchmarks", format!("give at most {MOST_BENCHMARKS} built-in players")));
    }
    let mut names = Vec::new();
    for text in given {
        let name = parse_built_in(game, text).map_err(Error::in_field("benchmarks"))?.name().to_owned();
        if !names.contains(&name) {
            names.push(name);
        }
    }
    Ok(names)
}

/// The final that this many entries would play.
pub(super) fn final_plan(game: GameId, rules: FinalRules, entries: usize) -> Plan {
    let FinalRules { format, matches_per_pair, rounds, top, scoring } = rules;
    let entrants = entries.min(top.map_or(usize::MAX, |top| top as usize));
    Plan { format, entrants, matches_per_pair, rounds, scoring: scoring.unwrap_or_else(|| usual_scoring(game, format)) }
}

/// Whether the final and the benchmarks could be played with this many entries.
pub(super) fn check_size(game: GameId, rules: &ContestRules, entries: usize) -> std::result::Result<(), String> {
    if entries > MOST_ENTRIES {
        return Err(format!("a contest takes at most {MOST_ENTRIES} entries"));
    }
    if rules.final_rules.top.is_some_and(|top| !(2..=MOST_ENTRIES).contains(&(top as usize))) {
        return Err(format!("top: give 2 to {MOST_ENTRIES} places"));
    }
    let plan = final_plan(game, rules.final_rules, entries.max(2));
    check_plan(&plan)?;
    let gauntlet = Plan { format: Format::Gauntlet, entrants: entries.max(2) + 1, rounds: None, ..plan };
    if rules.benchmarks.is_empty() { Ok(()) } else { check_plan(&gauntlet) }
}

impl ContestForm {
    pub(super) fn rules(&self) -> Result<ContestRules> {
        // The usual fallback plays well, so a bot that crashes would profit from its moves.
        let mut settings = self.settings.unwrap_or_default();
        settings.fallback.get_or_insert(Fallback::Random);
        let setup = Setup::new(self.game, self.options.as_ref().unwrap_or(&Options::new()), None);
        let rules = ContestRules {
            final_rules: self.final_rules,
            joining: self.joining.unwrap_or_default(),
            submissions: self.submissions.unwrap_or_default(),
            benchmarks: benchmarks(self.game, self.benchmarks.as_deref().unwrap_or_default())?,
            options: setup.map_err(Error::in_field("options"))?.options,
            settings: settings.over(self.game).map_err(Error::in_field("settings"))?,
        };
        check_size(self.game, &rules, 0).map_err(Error::in_field("final"))?;
        Ok(rules)
    }
}
