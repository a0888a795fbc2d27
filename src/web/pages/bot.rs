//! `/bots/{name}`: a bot's public page.

use maud::{Markup, Render, html};
use serde::Deserialize;

use super::PageResult;
use crate::api::extract::Path;
use crate::game::GameId;
use crate::service::bots::{BotView, Cause, NotPlaying, Rival, VersionView};
use crate::service::matches::MatchQuery;
use crate::service::{Figures, Paging, now};
use crate::web::Visit;
use crate::web::parts::{Table, chart, empty, link, lists, names, pager, snippet, stat, text};

const TABS: [(&str, &str); 5] =
    [("", "Overview"), ("/code", "Code"), ("/calls", "Call log"), ("/mistakes", "Mistakes"), ("/settings", "Settings")];

#[derive(Deserialize)]
struct Query {
    game: Option<GameId>,
    version: Option<u32>,
}

pub async fn page(visit: Visit, Path(name): Path<String>) -> PageResult {
    let (app, viewer, Query { game, version }) = (&visit.app, visit.viewer(), visit.query()?);
    let bot = app.bot(viewer, &name, game).await?;
    let (name, game) = (bot.placeholder.as_ref().unwrap_or(&bot.name).as_str(), bot.game);
    let history = app.rating_history(name, Some(game), version, &Paging::first(500)).await?;
    let rivals = app.head_to_head(name, Some(game), version, &Paging { limit: Some(20), ..visit.paging()? }).await?;
    let selected_page = Paging { limit: Some(1), cursor: version.map(|number| (u64::from(number) + 1).to_string()) };
    let selected = app.versions(viewer, name, Some(game), &selected_page).await?.items.pop();
    let figures = selected.as_ref().map_or(&bot.figures, |selected| &selected.figures);
    let versions = app.versions(viewer, name, Some(game), &Paging::first(20)).await?;
    let own_matches = MatchQuery { game: Some(game), bot: Some(name.to_owned()), version, ..MatchQuery::default() };
    let matches = app.matches(viewer, &own_matches, &Paging::first(10)).await?;
    let matches = lists::matches(&visit, &matches.items, "It has not played yet.").await?;
    Ok(visit.page(&bot.name, html! {
        (heading(&visit, &bot))
        @if figures.version != bot.figures.version {
            p.note { "These are the figures and matches of version " (figures.version) ". " a href=(link::bot_path(name, game)) { "See the current one" } "." }
        }
        (summary(figures, bot.place.filter(|_| figures.version == bot.figures.version)))
        div.columns.uneven {
            section.card { h3 { "Rating history" } (chart::history(&history.items)) }
            section.card { h3 { "Latency and faults" } (latency_and_faults(figures)) }
        }
        h2 { "Head to head" }
        (head_to_head(game, &rivals.items))
        (pager(&visit, rivals.next.as_deref()))
        h2 { "Versions" }
        (version_table(&visit, &versions.items))
        @if let Some(sha256) = selected.as_ref().and_then(|selected| selected.sha256.as_ref()) {
            p.footnote.muted {
                "The code of version " (figures.version) " has the SHA-256 " code { (sha256) } "."
                @if bot.private.is_some() { " " a href={ "/api/v1/bots/" (name) "/code?format=zip&version=" (figures.version) } { "Download it" } "." }
            }
        }
        div.heading { h2 { "Latest matches" } a href={ "/matches?game=" (game) "&bot=" (link::encoded(name)) @if let Some(number) = version { "&version=" (number) } } { "All its matches" } }
        (matches)
        @if bot.private.is_some() && !app.policy.private {
            details.footnote {
                summary { "Show its rating in a README" }
                p { img src={ "/bots/" (name) "/badge.svg" } alt="Its badge"; }
                (snippet(&format!("[![{name}]({origin}/bots/{name}/badge.svg)]({origin}/bots/{name})", origin = visit.origin)))
            }
        }
    }))
}

/// The heading of each of a bot's pages. The owner also sees tabs for the private pages.
pub fn heading(visit: &Visit, bot: &BotView) -> Markup {
    html! {
        div.heading.profile {
            div.entrant {
                (link::avatar(&bot.name))
                div {
                    h1 { (bot.name) }
                    p.muted {
                        a href={ "/leaderboards/" (bot.game) } { (bot.game.info().title) } " · version " (bot.figures.version) " · "
                        @if let Some(language) = bot.language { (language) " · " }
                        @match &bot.owner { Some(owner) => { "by " a href={ "/bots?owner=" (owner) } { (names::user(owner, bot.owner_display_name.as_deref())) } } None => "built in" }
                        " " span id="bot-state" { (lists::bot_state(bot)) }
                    }
                }
            }
            @if bot.placeholder.is_none() {
                a.button.primary href={ "/play/" (bot.game) "?opponent=" (link::encoded(&bot.name)) "#challenge" } { "Play against it" }
            }
        }
        @if bot.placeholder.is_some() { p.note { "This bot has been removed. Its matches and results stay, and any bot that has its name now is another one." } }
        @if bot.private.is_some() {
            nav.tabs aria-label="Your bot" {
                @for (page, label) in TABS.into_iter().filter(|(page, _)| *page != "/code" || bot.language.is_some()) {
                    @let path = format!("/bots/{}{page}", bot.name);
                    a href=(path) aria-current=[path.eq_ignore_ascii_case(visit.uri.path()).then_some("page")] { (label) }
                }
            }
        }
        @if let Some(state) = &bot.not_playing { (not_playing(state)) }
    }
}

fn not_playing(state: &NotPlaying) -> Markup {
    html! {
        p.note {
            @if state.ladder_only { "Off the ladder: " } @else { "Not playing: " } (text::note(&state.reason)) "."
            @match (state.until, state.cause) {
                (Some(until), Cause::Faults) if until <= now() => " It is being tried again now.",
                (Some(until), Cause::Faults) => { " It is tried again " (text::relative_time(until)) "." }
                (Some(until), _) => { " It plays again " (text::relative_time(until)) "." }
                (None, _) => {}
            }
        }
    }
}

fn summary(figures: &Figures, place: Option<u32>) -> Markup {
    let Figures { wins, draws, losses, .. } = *figures;
    let range = match figures.rating {
        Some(_) => text::range(figures.low, figures.high, text::rounded),
        None => "no rated match yet".to_owned(),
    };
    let standing = match (figures.provisional, figures.settled) {
        (true, _) => "being placed",
        (false, false) => "not yet settled",
        (false, true) => "settled",
    };
    html! {
        div.figures {
            (stat("Rating", lists::rating(figures), range))
            (stat("Place", place.map_or(text::NONE.to_owned(), |place| format!("#{place}")), standing))
            (stat("Score", text::score(wins, draws, losses), format!("{wins} won, {draws} drawn, {losses} lost")))
            (stat("Faults", text::percent(figures.fault_rate), format!("of {}", text::pluralised(figures.decisions, "decision", "decisions"))))
        }
    }
}

fn latency_and_faults(figures: &Figures) -> Markup {
    let latency = &figures.latency_ms;
    html! {
        dl.spread {
            @for (label, ms) in [("Median", latency.p50), ("90th percentile", latency.p90), ("99th percentile", latency.p99)] {
                dt { (label) } dd { (text::milliseconds(ms)) }
            }
            @for (kind, times) in &figures.faults { dt { span.tag.fault { (kind) } } dd { (text::count(*times)) } }
            @if figures.faults.is_empty() { dt { "Faults" } dd { "none" } }
        }
    }
}

fn head_to_head(game: GameId, rivals: &[Rival]) -> Markup {
    if rivals.is_empty() {
        return empty("No rated results yet.");
    }
    let opponent = |rival: &Rival| {
        html! { (link::past_bot(&rival.bot, rival.placeholder.as_deref(), game)) span.muted { " v" (rival.version) } }
    };
    Table::of(rivals)
        .column("Opponent", "", opponent)
        .column("W–D–L", "right", |rival| text::wins_draws_losses(rival.wins, rival.draws, rival.losses))
        .column("Score", "right", |rival| text::score(rival.wins, rival.draws, rival.losses))
        .figure("Without luck", "right", |rival| text::estimate(rival.adjusted_score))
        .only_if(game.info().dice)
        .figure("Elo", "right", |rival| text::signed(rival.elo.diff))
        .figure("95% interval", "right muted", |rival| text::range(rival.elo.low, rival.elo.high, text::signed))
        .render()
}

fn version_table(visit: &Visit, versions: &[VersionView]) -> Markup {
    let scale =
        chart::Scale::over(versions.iter().flat_map(|version| [version.figures.low, version.figures.high]).flatten());
    let number = |VersionView { figures, game_version, .. }: &VersionView| {
        html! {
            a href=(visit.link_with("version", &figures.version.to_string())) { "v" (figures.version) }
            @if let Some(number) = game_version { small.reason { "The same bot, in version " (number) " of the game" } }
        }
    };
    let interval = |VersionView { figures, .. }: &VersionView| {
        chart::interval(scale, [figures.low, figures.rating, figures.high], figures.provisional)
    };
    Table::of(versions)
        .column("Version", "", number)
        .column("Rating", "right", |version| lists::rating(&version.figures))
        .drawing("95% interval", interval)
        .column("95% interval", "right muted", |version| {
            text::range(version.figures.low, version.figures.high, text::rounded)
        })
        .figure("Matches", "right", |version| text::count(version.figures.matches))
        .figure("Added", "right muted", |version| text::relative_time(version.created_at))
        .render()
}

pub fn removal_question(name: &str) -> String {
    format!("Remove {name} for good? It also leaves the tournaments and contests that it has entered.")
}
