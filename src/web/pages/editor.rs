//! `/new/code` and `/bots/{name}/code`: writing a bot on the site. `assets/js/editor` fills the page in.

use maud::{Markup, html};
use serde::Deserialize;
use serde_json::{Value, json};

use super::contest::next_step::who_reads_the_code;
use super::{PageResult, bot};
use crate::api::extract::Path;
use crate::code::{Language, Template};
use crate::engine::has_engine;
use crate::game::GameId;
use crate::service::bots::{BotFilter, BotView};
use crate::service::contests::ContestSummary;
use crate::service::{Error, Result};
use crate::store::Submissions;
use crate::web::Visit;
use crate::web::parts::form::{checkbox, field};

/// For each language, the starter with a strategy and the plain one.
const TEMPLATES: [(Language, [Template; 2]); 2] = [
    (Language::JavaScript, [Template::JAVASCRIPT, Template::PLAIN_JAVASCRIPT]),
    (Language::Python, [Template::PYTHON, Template::PLAIN_PYTHON]),
];
/// The engine's levels that a trial offers. They answer quickly.
const LEVELS: [u32; 3] = [1, 3, 5];
const REQUEST_KEYS: [(&str, &str); 6] = [
    ("board", "The position, in the game's own shape."),
    ("steps", "The legal moves. Return the position of one in this list, counted from 0."),
    ("game, options", "The game's name, and any rule options that are not at their defaults."),
    ("seat, dice", "In a scripted game the bot's seat, 0 or 1. In nardy the roll."),
    ("after", "If you ask for it: the board that each of the steps leads to."),
    ("turn, time", "The turn's number, and the milliseconds for this move (move_ms) and in reserve (bank_ms)."),
];

pub async fn new_bot(visit: Visit) -> PageResult {
    visit.app.uploads.ensure_runs(None)?;
    let contest = contest_in_query(&visit).await?;
    let game = contest.as_ref().map(|contest| contest.game).or(visit.query::<BotFilter>()?.game);
    Ok(visit.page(
        "Write a bot",
        html! {
            div.heading { h1 { "Write a bot" @if let Some(contest) = &contest { " for " (contest.name) } }
                @if contest.as_ref().is_none_or(|contest| contest.submissions == Submissions::Any) { a href="/new/bot" { "My bot has a URL" } }
            }
            (editor(&visit, game, None, contest.as_ref())?)
        },
    ))
}

pub async fn of_bot(visit: Visit, Path(name): Path<String>) -> PageResult {
    let bot = visit.app.bot(Some(visit.user()?), &name, None).await?;
    if bot.private.is_none() {
        return Err(Error::Forbidden(format!("{} is not your bot: only its owner sees its code", bot.name)));
    }
    if bot.language.is_none() {
        return Err(Error::NotFound(format!("{} was not uploaded, so the server does not have its code", bot.name)));
    }
    Ok(visit.page(
        &format!("Code of {}", bot.name),
        html! { (bot::heading(&visit, &bot)) (editor(&visit, Some(bot.game), Some(&bot), contest_in_query(&visit).await?.as_ref())?) },
    ))
}

/// The contest whose page led here, and which the editor goes back to.
async fn contest_in_query(visit: &Visit) -> Result<Option<ContestSummary>> {
    #[derive(Deserialize)]
    struct Query {
        contest: Option<String>,
    }
    let Query { contest: Some(id) } = visit.query()? else { return Ok(None) };
    Ok(Some(visit.app.contest(Some(visit.user()?), &id, None).await?.summary))
}

fn files_of(template: &Template) -> Value {
    let code = template.files.iter().filter(|(name, _)| Language::of_file(name).is_some());
    code.map(|(name, text)| json!({"name": name, "text": text})).collect()
}

/// `game` is the one that the link asked for, which goes before the draft's.
fn editor(
    visit: &Visit,
    game: Option<GameId>,
    bot: Option<&BotView>,
    contest: Option<&ContestSummary>,
) -> Result<Markup> {
    let uploads = &visit.app.uploads;
    let offered = || TEMPLATES.iter().filter(|(language, _)| uploads.ensure_runs(Some(*language)).is_ok());
    let games = GameId::all().filter(|each| bot.map_or(!each.is_retired(), |bot| bot.game.name() == each.name()));
    let selected = game.unwrap_or(visit.last_game);
    let after = bot.and_then(|bot| bot.private.as_ref()).is_some_and(|private| private.settings.after);
    Ok(html! {
        div.workshop data-widget="editor" data-user=(visit.user()?.id) data-bot=[bot.map(|bot| &bot.name)]
            data-version=[bot.map(|bot| bot.figures.version)] data-game=[game] data-after[after]
            data-contest=[contest.map(|contest| contest.id)] data-most-bytes=(uploads.code_limits().upload_bytes) {
            section.card.writing {
                div.row {
                    (field("Language", "", html! {
                        select name="language" {
                            @for (language, [strategy, plain]) in offered() {
                                option value=(language.to_string().to_lowercase()) data-strategy=(files_of(strategy)) data-plain=(files_of(plain)) { (language) }
                            }
                            option value="other" { "A zip or WebAssembly" }
                        }
                    }))
                    (field("Game", "", html! {
                        select name="game" disabled[bot.is_some() || contest.is_some()] {
                            @for each in games {
                                option value=(each) data-board=(each.info().board) data-engine[has_engine(each)]
                                    data-starter=(if Template::has_strategy_for(each) { "strategy" } else { "plain" })
                                    data-script=[each.script().map(|_| Template::GAME_FILE)]
                                    selected[each.name() == selected.name()] { (each.info().title) }
                            }
                        }
                    }))
                    (field("Opponent", "", html! {
                        select name="opponent" { option { "heuristic" } option { "random" } @for level in LEVELS { option data-engine { "engine:level=" (level) } } }
                    }))
                }
                @if bot.is_none() { (checkbox("after", false, "Send “after”: the board that each move leads to")) }
                p.note.stale hidden {}
                div.files role="group" aria-label="Files" {}
                div.code {
                    div.gutter aria-hidden="true" {}
                    textarea aria-label="Code" aria-describedby="keys" wrap="off" spellcheck="false" autocomplete="off" autocapitalize="none" autocorrect="off" {}
                    p.empty hidden {}
                }
                small.keyboard-only id="keys" { "Ctrl+Enter tries the bot. Tab indents; press Escape first to move on. Drop files here to add them." }
                div.buttons {
                    button.primary type="button" data-do="try" disabled { "Try it" }
                    button type="button" data-do="open" disabled { "Open files" }
                    input type="file" multiple hidden aria-label="Files to open";
                    button type="button" data-do="reset" disabled { "Start over" }
                    @if let Some(bot) = bot { a href={ "/api/v1/bots/" (bot.name) "/code?format=zip" } { "Download" } }
                }
                div.answer.problem aria-live="polite" {}
                details {
                    summary { "What the request holds" }
                    dl { @for (key, meaning) in REQUEST_KEYS { dt { code { (key) } } dd { (meaning) } } }
                    p.muted { "Print the request and press “Try it” to see real ones. " a.game-page href="/games" { "The game's page" } " has its rules and an example." }
                }
            }
            section.card.trial aria-live="polite" {
                h3 { "Trial" }
                div.outcome {
                    p.muted { "The bot gets the " code { "board" } " and the legal moves, " code { "steps" } ", and returns the index of one." }
                    p.muted { "“Try it” plays four unrated matches. You can replay each, and read what the bot printed on every turn." }
                }
            }
            form.card.fields.submission method="post" {
                @if let (None, Some(contest)) = (bot, contest) {
                    (field("Name", "Letters, digits, - and _. Everyone sees it.", html! { input name="name" required maxlength="40" autocomplete="off" autocapitalize="none"; }))
                    (who_reads_the_code(contest))
                    button.primary disabled { @if contest.takes_entries() { "Submit and enter" } @else { "Submit and offer it late" } }
                } @else if bot.is_none() {
                    (field("Name", "Letters, digits, - and _. Only you see the code.", html! { input name="name" required maxlength="40" autocomplete="off" autocapitalize="none"; }))
                    button.primary disabled { "Submit to the ladder" }
                } @else {
                    p.muted { "Each version is rated apart. The current one plays on until the new one has passed its check." }
                    @if let Some(contest) = contest {
                        @if contest.takes_entries() { (who_reads_the_code(contest)) }
                        @else { p.note { "The deadline of " (contest.name) " has passed, so a new version does not play there." } }
                    }
                    button.primary disabled { "Submit as a new version" }
                }
                div.answer aria-live="polite" {}
            }
        }
        noscript { p.note { "The editor needs JavaScript. " code { "botyard bot add NAME --code PATH" } " uploads a bot without it." } }
    })
}
