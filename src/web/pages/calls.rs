//! `/bots/{name}/calls` and `/bots/{name}/mistakes`: a bot's decisions, for its owner.

use maud::{Markup, html};

use super::{PageResult, bot};
use crate::api::extract::Path;
use crate::service::bots::{BotView, Call, CallFilter};
use crate::service::{Page, Paging, Result};
use crate::web::Visit;
use crate::web::parts::form::Action;
use crate::web::parts::{empty, pager, text};

/// Pages are short because each call includes its whole request.
pub fn paging(visit: &Visit) -> Result<Paging> {
    Ok(Paging { limit: Some(25), ..visit.paging()? })
}

pub async fn log(visit: Visit, Path(name): Path<String>) -> PageResult {
    let filter: CallFilter = visit.query()?;
    let calls = visit.app.calls(visit.user()?, &name, &filter, &paging(&visit)?).await?;
    let only_faults = filter.faults == Some(true);
    let intro = html! {
        p.muted { @if only_faults { "Calls that ended in a fault" } @else { "Every decision" } ", newest first." }
        a href={ "?faults=" (!only_faults) } { @if only_faults { "Show all calls" } @else { "Show only faults" } }
    };
    render(&visit, &name, "Call log", intro, &calls, "No calls to show.").await
}

pub async fn mistakes(visit: Visit, Path(name): Path<String>) -> PageResult {
    let calls = visit.app.mistakes(visit.user()?, &name, None, &paging(&visit)?).await?;
    let intro = html! { p.muted { "This version's worst decisions, as the engine judges them." } };
    render(&visit, &name, "Mistakes", intro, &calls, "Background analysis has found no mistakes yet.").await
}

async fn render(
    visit: &Visit,
    name: &str,
    title: &str,
    intro: Markup,
    calls: &Page<Call>,
    empty_message: &str,
) -> PageResult {
    let bot = visit.app.bot(visit.viewer(), name, None).await?;
    Ok(visit.page(&format!("{title} of {}", bot.name), html! {
        (bot::heading(visit, &bot))
        div.heading { (intro) }
        @if calls.items.is_empty() { (empty(empty_message)) } @else { div.calls { @for call in &calls.items { (entry(call, repeats(&bot, call))) } } }
        (pager(visit, calls.next.as_deref()))
    }))
}

/// The two ways of repeating a call. A signature is good for a few minutes, so the command is made when it is asked for.
fn repeats(bot: &BotView, call: &Call) -> Markup {
    let (path, current) = (format!("/bots/{}/calls/{}/{}", bot.name, call.match_id, call.turn), bot.figures.version);
    let older = call.version.filter(|&called| called != current);
    let has_code_or_url = bot.language.is_some() || bot.private.as_ref().is_some_and(|private| private.url.is_some());
    let curl_label = older.map_or("Copy as curl".to_owned(), |called| format!("Copy as curl to version {called}"));
    let resend_label = older.map_or("Send again".to_owned(), |_| format!("Send again to version {current}"));
    html! {
        @if call.curl.is_some() { (Action::new("GET", &path).render_with("curl").button(&curl_label, "small")) }
        @if has_code_or_url { (Action::new("POST", format!("{path}/resend")).render_with("resent").button(&resend_label, "small")) }
    }
}

/// `controls` stand after the call's own buttons.
pub fn entry(call: &Call, controls: Markup) -> Markup {
    html! {
        details.call id={ "call-" (call.match_id) "-" (call.turn) } {
            summary {
                span { "Turn " (call.turn) }
                span {
                    @if let Some(fault) = &call.fault { span.tag.fault { (fault.kind) } }
                    @if let Some(chosen) = &call.written { span.move { (chosen) } }
                    @if let Some(loss) = call.loss { " " span.tag.fault { (format!("lost {loss:.2}")) } }
                    @if let Some(log) = &call.log { small.printed { (log.lines().next().unwrap_or_default()) } }
                }
                span.muted { (text::milliseconds(call.latency_ms)) }
                span.muted { (text::relative_time(call.match_created_at)) @if let Some(version) = call.version { " · v" (version) } }
            }
            dl {
                dt { "Match" } dd { a href={ "/matches/" (call.match_id) } { (call.match_id) } }
                @if let Some(fault) = &call.fault {
                    dt { "Fault" } dd { (fault.detail) }
                    @if let Some(hint) = &fault.hint { dt { "Advice" } dd { (hint) } }
                    @if let Some(body) = &fault.body { dt { @if fault.has_traceback() { "Traceback" } @else { "Reply" } } dd { pre { (body) } } }
                }
                @if call.waited_ms > 0 { dt { "Waited" } dd { (call.waited_ms) " ms off the clock" } }
                @if let Some(note) = &call.note { dt { "Note" } dd { (note) } }
                @if let Some(log) = &call.log { dt { "Printed" } dd { pre { (log) } } }
                @if let Some((chosen, index)) = call.written.as_ref().zip(call.index) { dt { "Played" } dd { code { (chosen) } span.muted { " (index " (index) ")" } } }
                @if let Some(better) = &call.better_written { dt { "Better" } dd { code { (better) } } }
                dt { "Request" } dd { pre { (call.request.get()) } }
            }
            div.buttons.top-aligned {
                a.button.small href={ "/matches/" (call.match_id) "?turn=" (call.turn) } { "See on the board" }
                (controls)
            }
        }
    }
}
