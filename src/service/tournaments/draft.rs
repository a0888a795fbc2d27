//! Checks what an organiser asks for, and makes the rows of a new tournament.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::game::{GameId, Openings, Options, Setup};
use crate::pairing::{Format, MAX_ENTRANTS, Plan, Scoring};
use crate::protocol::{Settings, SettingsPatch, Timestamp};
use crate::service::games::require_offered;
use crate::service::limits::{LimitsPatch, NO_LIMITS, committed_on_entry};
use crate::service::matches::budget_for;
use crate::service::player_lookup::{Named, find_players};
use crate::service::{App, Error, Result, names, now};
use crate::store::{
    Bot, CallBudget, Entry, Json, Limits, PausedBy, Tournament, TournamentRules, TournamentStatus, Transaction, User,
    UserId,
};

/// A round robin stores all its pairings in one transaction, and its table reads them all.
const MAX_PAIRINGS: u64 = 50_000;
const MAX_INVITED: usize = 2_000;

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TournamentForm {
    pub game: GameId,
    pub format: Format,
    /// In seeding order. A tournament that takes entries may start with none.
    #[serde(default)]
    #[schema(max_items = 1024)]
    pub bots: Vec<String>,
    #[schema(minimum = 1, maximum = 1000000)]
    pub matches_per_pair: u32,
    /// Swiss only.
    #[schema(minimum = 1, maximum = 100)]
    pub rounds: Option<u32>,
    pub name: Option<String>,
    /// Markdown, for its page.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(max_length = 50000)]
    pub description: Option<String>,
    pub scoring: Option<Scoring>,
    #[schema(value_type = Option<Object>)]
    pub options: Option<Options>,
    pub settings: Option<SettingsPatch>,
    /// PGN or EPD text. Each opening is played from both sides.
    pub openings: Option<String>,
    /// Takes entries until this time, and then starts. Without it the tournament starts at once.
    pub closes_at: Option<Timestamp>,
    /// Default 1.
    #[schema(minimum = 1, maximum = 1024)]
    pub entries_per_owner: Option<u32>,
    /// Users' names. With this list, even an empty one, only they may enter.
    pub invited: Option<Vec<String>>,
    /// The same as an empty `invited`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invitation_only: Option<bool>,
    /// Shown only to the organiser, the invited and the entrants' owners.
    pub hidden: Option<bool>,
    /// No match starts after this time.
    pub deadline: Option<Timestamp>,
    /// What a bot must allow in order to enter.
    pub min_limits: Option<LimitsPatch>,
}

pub(super) struct Draft {
    pub tournament: Tournament,
    pub bots: Vec<Bot>,
    pub entries: Vec<Entry>,
    pub invited: Vec<UserId>,
    pub unrated_reason: Option<String>,
}

pub fn check_plan(plan: &Plan) -> std::result::Result<(), String> {
    plan.check()?;
    match plan.total_matches() / u64::from(plan.matches_per_pair) {
        pairings if pairings > MAX_PAIRINGS => {
            Err(format!("bots: {pairings} pairings are over the cap of {MAX_PAIRINGS}; a swiss needs far fewer"))
        }
        _ => Ok(()),
    }
}

/// Something named in a body that does not exist makes the body wrong, not the route.
pub fn as_invalid(field: &str, error: Error) -> Error {
    if let Error::NotFound(cause) = error { Error::invalid(field, cause) } else { error }
}

/// `bot`'s entry as made by `user`, unless it could not play its matches.
pub fn entry(user: &User, tournament: &Tournament, bot: &Bot, entrant: usize, field: &str) -> Result<Entry> {
    let refuse = |cause: String| Err(Error::invalid(field, format!("{} {cause}", bot.name)));
    let (budget, own, least) = (budget_for(user, bot)?, bot.settings.limits, tournament.rules.min_limits);
    if bot.health.paused_by().is_some_and(|by| by != PausedBy::Faults) {
        return refuse("is paused".to_owned());
    }
    let limits = [
        ("rate", own.rate, least.rate),
        ("concurrency", own.concurrency.map(f64::from), least.concurrency.map(f64::from)),
        ("daily_calls", own.daily_calls.map(f64::from), least.daily_calls.map(f64::from)),
    ];
    for (limit, own, least) in limits {
        if let Some((_, least)) = own.zip(least).filter(|(own, least)| own < least) {
            return refuse(format!("must allow a {limit} of at least {least} to enter"));
        }
    }
    let share = if budget == CallBudget::Guest { bot.settings.guest_share } else { 1.0 };
    ensure_calls_for_a_match(bot, share, field)?;
    let committed = Json(committed_on_entry(bot, least));
    Ok(Entry { tournament_id: tournament.id, entrant, budget, committed, ..entry_of(bot) })
}

/// The bot's current version, as the first seed of no tournament yet.
pub fn entry_of(bot: &Bot) -> Entry {
    Entry {
        tournament_id: Default::default(),
        bot_id: bot.id,
        bot: bot.name.clone(),
        owner_id: bot.owner_id,
        owner: bot.owner.clone(),
        version_id: bot.version.id,
        version: bot.version.number,
        entrant: 0,
        budget: CallBudget::Own,
        withdrawn: false,
        disqualified: false,
        late: false,
        committed: Json(committed_on_entry(bot, NO_LIMITS)),
    }
}

/// A bot that could never start a match would hold its event up for ever. `share` is the part of its calls that pays.
pub fn ensure_calls_for_a_match(bot: &Bot, share: f64, field: &str) -> Result<()> {
    let expected = f64::from(bot.game.info().expected_calls);
    let too_few = bot.settings.limits.daily_calls.is_some_and(|calls| f64::from(calls) * share < expected)
        || bot.owner_daily_calls.is_some_and(|calls| f64::from(calls) < 2.0 * expected);
    if bot.kind.is_limited_by_calls() && too_few {
        let cause = format!("{} allows too few daily_calls for one match, which needs about {expected}", bot.name);
        return Err(Error::invalid(field, cause));
    }
    Ok(())
}

fn unrated_reason(user: &User, tournament: &Tournament) -> Option<&'static str> {
    let rules = &tournament.rules;
    let reasons = [
        (!user.admin, "only an administrator's tournaments are rated, so that nobody can choose a bot's opponents"),
        (!rules.options.is_empty(), "it changes the game's options"),
        (rules.settings != Settings::usual(tournament.game), "it changes the time or fault settings"),
        (rules.openings > 0, "it has its own openings"),
        (tournament.hidden, "it is hidden, and anyone must be able to check a rating"),
    ];
    reasons.into_iter().find_map(|(applies, reason)| applies.then_some(reason))
}

pub(super) fn check_times(closes_at: Option<Timestamp>, deadline: Option<Timestamp>) -> Result<()> {
    if closes_at.is_some_and(|closes| closes <= now()) {
        return Err(Error::invalid("closes_at", format!("that time has passed: it is now {}", now())));
    }
    let start = closes_at.unwrap_or_else(now);
    if deadline.is_some_and(|deadline| deadline <= start) {
        return Err(Error::invalid("deadline", format!("it must be after the start, {start}")));
    }
    Ok(())
}

fn rules(form: &TournamentForm, openings: usize) -> Result<TournamentRules> {
    let nothing = Limits { rate: None, concurrency: None, daily_calls: None };
    let rules = TournamentRules {
        format: form.format,
        matches_per_pair: form.matches_per_pair,
        rounds: form.rounds,
        scoring: form.scoring.unwrap_or_else(|| usual_scoring(form.game, form.format)),
        options: options(form)?,
        settings: form.settings.unwrap_or_default().over(form.game).map_err(Error::in_field("settings"))?,
        invitation_only: form.invited.is_some() || form.invitation_only == Some(true),
        entries_per_owner: Some(form.entries_per_owner.unwrap_or(1))
            .filter(|&most| (1..=MAX_ENTRANTS).contains(&(most as usize)))
            .ok_or_else(|| Error::invalid("entries_per_owner", format!("give 1 to {MAX_ENTRANTS}")))?,
        min_limits: form.min_limits.unwrap_or_default().over("min_limits", nothing)?,
        openings: openings as u32,
    };
    let entrants = if form.closes_at.is_some() { form.bots.len().max(2) } else { form.bots.len() };
    check_plan(&rules.plan(entrants.min(MAX_ENTRANTS + 1))).map_err(Error::Invalid)?;
    Ok(rules)
}

/// A bye earns about a point a win, which is far too little in a Swiss of a script that counts, say, discs.
pub fn usual_scoring(game: GameId, format: Format) -> Scoring {
    let has_own_points = !game.is_built_in() && game.info().top_points > 1;
    if has_own_points && format == Format::Swiss { Scoring::Wins } else { Scoring::default() }
}

fn options(form: &TournamentForm) -> Result<Options> {
    Ok(Setup::new(form.game, form.options.as_ref().unwrap_or(&Options::new()), None)
        .map_err(Error::in_field("options"))?
        .options)
}

pub(super) async fn draft(tx: &mut Transaction, user: &User, form: TournamentForm, openings: usize) -> Result<Draft> {
    require_offered(form.game)?;
    check_times(form.closes_at, form.deadline)?;
    let usual_name = || format!("{} {}", form.game.info().title, form.format.to_string().replace('_', " "));
    let mut tournament = Tournament {
        id: Default::default(),
        uuid: Uuid::now_v7(),
        owner_id: user.id,
        owner: user.name.clone(),
        name: names::line("name", &form.name.clone().unwrap_or_else(usual_name), 120)?,
        description: names::description(form.description.as_deref().unwrap_or_default())?,
        contest_id: None,
        contest_uuid: None,
        rulings: 0,
        game: form.game,
        status: if form.closes_at.is_some() { TournamentStatus::Open } else { TournamentStatus::Running },
        rated: false,
        hidden: form.hidden == Some(true),
        rules: Json(rules(&form, openings)?),
        created_at: now(),
        closes_at: form.closes_at,
        deadline: form.deadline,
        ended_at: None,
        note: None,
    };
    let unrated_reason = unrated_reason(user, &tournament).map(str::to_owned);
    tournament.rated = unrated_reason.is_none();

    let named: Vec<_> = form.bots.iter().map(|name| Named::parse(form.game, "bots", name)).collect::<Result<_>>()?;
    let (bots, mut entries, mut seen) =
        (find_players(tx, form.game, "bots", &named).await?, Vec::new(), HashSet::new());
    for (entrant, bot) in bots.iter().enumerate() {
        if bot.game != form.game {
            return Err(Error::Conflict(format!("{} is getting a new version at this moment: try again", form.game)));
        }
        if !seen.insert(bot.id) {
            return Err(Error::invalid("bots", format!("{} is listed twice", bot.name)));
        }
        entries.push(entry(user, &tournament, bot, entrant, "bots")?);
    }
    let names = form.invited.unwrap_or_default();
    if names.len() > MAX_INVITED {
        return Err(Error::invalid("invited", format!("give at most {MAX_INVITED} users")));
    }
    let users = tx.users_named(&names).await?;
    let is_known = |name: &&String| users.iter().any(|user| user.name.eq_ignore_ascii_case(name.trim()));
    let unknown: Vec<_> = names.iter().filter(|name| !is_known(name)).map(|name| names::quoted(name)).collect();
    let invited = users.iter().map(|user| user.id).collect();
    if !unknown.is_empty() {
        let cause = format!("there is no user {}; invite them once they have signed up", unknown.join(", "));
        return Err(Error::invalid("invited", cause));
    }
    Ok(Draft { tournament, bots, entries, invited, unrated_reason })
}

impl App {
    pub(super) async fn read_openings(&self, user: &User, form: &TournamentForm) -> Result<Openings> {
        let Some(text) = form.openings.clone() else { return Ok(Openings::default()) };
        let setup = Setup { game: form.game, options: options(form)?, start: None };
        self.computations
            .share_of(user.id.into())
            .run(None, move |_| Openings::read(&setup, text.as_bytes()))
            .await?
            .map_err(Error::in_field("openings"))
    }
}
