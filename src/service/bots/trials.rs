//! Trying code before it is submitted: a few quick matches, of which nothing is stored.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::Instant;
use utoipa::ToSchema;

use super::CodeForm;
use crate::engine::balanced_opening;
use crate::game::{GameId, Outcome, Perspective, Seat, Seed, Setup};
use crate::platform::os_random;
use crate::player::{BuiltInPlayer, Player};
use crate::protocol::{Fallback, Fault, FaultKind, Replay, Settings, Turn};
use crate::referee::{Played, PlayedOut, Terms, play_out};
use crate::service::matches::Frame;
use crate::service::{App, Error, Result, player_lookup};
use crate::store::User;

const USUAL_MATCHES: u32 = 4;
const MOST_MATCHES: u32 = 6;
const LONGEST_TRIAL: Duration = Duration::from_secs(20);

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TrialForm {
    pub game: GameId,
    pub code: CodeForm,
    /// A built-in player. By default, `heuristic`.
    pub opponent: Option<String>,
    /// By default, 4.
    #[schema(minimum = 1, maximum = 6)]
    pub matches: Option<u32>,
    /// Whether requests hold `after`.
    #[serde(default)]
    pub after: bool,
}

#[derive(Serialize, ToSchema)]
pub struct Tried {
    pub opponent: String,
    /// Fewer than were asked for, if the time ran out or the code timed out.
    pub matches: Vec<TrialMatch>,
}

#[derive(Serialize, ToSchema)]
pub struct TrialMatch {
    /// Where the code sat.
    pub seat: Seat,
    /// `null` if the trial's 20 seconds ran out first.
    pub result: Option<Outcome>,
    /// The first fault ends the match, on its last turn.
    pub fault: Option<Fault>,
    /// The position before the first turn.
    pub start: Value,
    /// The code's turns have its `note` and its `log`.
    pub turns: Vec<Frame>,
}

impl App {
    pub async fn try_code(&self, user: &User, form: TrialForm) -> Result<Tried> {
        let (game, matches) = (form.game, form.matches.unwrap_or(USUAL_MATCHES));
        if !(1..=MOST_MATCHES).contains(&matches) {
            return Err(Error::invalid("matches", format!("give 1 to {MOST_MATCHES}")));
        }
        let built_in = player_lookup::parse_built_in(game, form.opponent.as_deref().unwrap_or("heuristic"));
        let built_in = built_in.map_err(Error::in_field("opponent"))?;
        let name = built_in.name().to_owned();
        let pool = self.searches.share_of(user.id.into()).urgent(true);
        let opponent = BuiltInPlayer { built_in, pool, longest: Some(player_lookup::LONGEST_SEARCH) };
        self.request_limits.probe(user)?;
        let upload = self.unpack(user, form.code, self.admit_run(user, Duration::ZERO).await?).await?;
        let code = self.player_of_upload(user, &upload, form.after)?;
        let until = Instant::now() + LONGEST_TRIAL;
        // One after another, so that a bot which thinks finishes some, and an endless loop meets its clock.
        let mut played = Vec::new();
        for seat in Seat::BOTH.into_iter().cycle().take(matches as usize) {
            let trial = play_trial(game, seat, &code, &opponent, until).await?;
            let is_last =
                trial.result.is_none() || trial.fault.as_ref().is_some_and(|fault| fault.kind == FaultKind::Timeout);
            played.push(trial);
            if is_last {
                break;
            }
        }
        Ok(Tried { opponent: name, matches: played })
    }
}

async fn play_trial(
    game: GameId,
    seat: Seat,
    code: &dyn Player,
    opponent: &dyn Player,
    until: Instant,
) -> Result<TrialMatch> {
    let seed = Seed(os_random());
    let setup = balanced_opening(Setup::usual(game).drawn(&seed), &seed);
    let settings = Settings { fallback: Fallback::Forfeit, ..Settings::usual(game) };
    let players = if seat == Seat::FIRST { [code, opponent] } else { [opponent, code] };
    let mut last_fault = None;
    let on_turn = |Played { turn, note, log, fault, .. }: Played| {
        last_fault = fault;
        Turn { note, log, ..turn }
    };
    let PlayedOut { record, broken } = play_out(
        Terms { id: uuid::Uuid::now_v7(), setup, settings, seed, until: Some(until) },
        Default::default(),
        players,
        on_turn,
    )
    .await?;
    if let Some(error) = broken {
        return Err(Error::Conflict(format!("your bot is not at fault: tell the administrator that {error}")));
    }

    let mut replay = Replay::of(&record).map_err(Error::Internal)?;
    let (start, mut frames) = (replay.position().picture(Perspective::All), Vec::new());
    for (number, turn) in (0..).zip(record.turns.into_iter().flatten()) {
        replay.apply(&turn).map_err(Error::Internal)?;
        let chance = replay.latest_outcomes().to_vec();
        frames.push(Frame { number, turn, chance, picture: replay.position().picture(Perspective::All) });
    }
    Ok(TrialMatch { seat, result: record.result, fault: last_fault, start, turns: frames })
}
