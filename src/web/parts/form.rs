//! Forms that `assets/js/forms.js` sends to the API. A field's name is its key in the body, with dots for nesting.

use std::collections::BTreeMap;

use maud::{Markup, Render, html};
use serde_json::Value;

use crate::api::PREFIX;
use crate::game::GameId;
use crate::pairing::Format;
use crate::protocol::{Fallback, Settings, Timestamp};
use crate::store::{BotSettings, Limits};

/// An API call that a form makes. When it succeeds the page is brought up to date in place, unless it has a redirect.
pub struct Action {
    method: &'static str,
    path: String,
    body: Option<Value>,
    redirect: Option<String>,
    renderer: Option<&'static str>,
    message: Option<&'static str>,
    question: Option<String>,
    question_region: Option<&'static str>,
    keeps_fields: bool,
}

impl Action {
    pub fn new(method: &'static str, path: impl AsRef<str>) -> Self {
        Self {
            method,
            path: format!("{PREFIX}{}", path.as_ref()),
            body: None,
            redirect: None,
            renderer: None,
            message: None,
            question: None,
            question_region: None,
            keeps_fields: false,
        }
    }

    /// Fixed keys of the request's body. The form's fields are added to them.
    pub fn body(self, body: Value) -> Self {
        Self { body: Some(body), ..self }
    }

    /// `{key}` in `page` is replaced by that key's value in the response.
    pub fn redirect_to(self, page: impl Into<String>) -> Self {
        Self { redirect: Some(page.into()), ..self }
    }

    /// Names the function in `assets/js/answers.js` that shows the response.
    pub fn render_with(self, renderer: &'static str) -> Self {
        Self { renderer: Some(renderer), ..self }
    }

    /// What the form says once it has succeeded.
    pub fn say(self, message: &'static str) -> Self {
        Self { message: Some(message), ..self }
    }

    /// Otherwise a success puts the fields back to what the server has stored, or empties them.
    pub fn keep_fields(self) -> Self {
        Self { keeps_fields: true, ..self }
    }

    /// For a question that can go out of date. The element with the id `region` is fetched again before it is asked.
    pub fn confirm_afresh(self, question: impl Into<String>, region: &'static str) -> Self {
        Self { question_region: Some(region), ..self.confirm(question) }
    }

    pub fn confirm(self, question: impl Into<String>) -> Self {
        Self { question: Some(question.into()), ..self }
    }

    pub fn form(&self, fields: Markup) -> Markup {
        self.render("fields", fields)
    }

    pub fn button(&self, label: &str, class: &str) -> Markup {
        self.render("action", html! { button class=(class) { (label) } })
    }

    /// A form with a layout of its own. `content` must include an element of the class `answer`.
    pub fn laid_out(&self, class: &str, content: Markup) -> Markup {
        html! {
            form class=(class) method="post" data-method=(self.method) data-api=(self.path) data-body=[&self.body]
                data-then=[&self.redirect] data-show=[self.renderer] data-say=[self.message] data-ask=[&self.question]
                data-ask-afresh=[self.question_region] data-keeps-fields[self.keeps_fields] {
                (content)
            }
        }
    }

    fn render(&self, class: &str, content: Markup) -> Markup {
        self.laid_out(class, html! { (content) div.answer aria-live="polite" {} })
    }
}

pub fn field(label: &str, hint: &str, control: impl Render) -> Markup {
    html! { label.field { span { (label) } (control) @if !hint.is_empty() { small { (hint) } } } }
}

/// An empty field is omitted from the body.
pub fn whole_number(name: &str, min: u32, placeholder: impl Render) -> Markup {
    html! { input type="number" name=(name) min=(min) placeholder=(placeholder); }
}

/// A whole number. An empty field is sent as `null`.
pub fn nullable_count(name: &str, value: Option<u32>, placeholder: &str) -> Markup {
    html! { input type="number" name=(name) min="0" value=[value] placeholder=(placeholder) data-empty="null"; }
}

/// An empty field is sent as `null`.
fn nullable_number(name: &str, value: Option<f64>, placeholder: &str) -> Markup {
    html! { input type="number" name=(name) min="0" step="any" value=[value] placeholder=(placeholder) data-empty="null"; }
}

/// It shows and takes the reader's local time. It is sent only if it was changed, since it leaves out the seconds.
pub fn time(name: &str, value: Option<Timestamp>, is_required: bool) -> Markup {
    html! {
        input type="datetime-local" name=(name) required[is_required] data-time=[value] data-optional[value.is_some()]
            data-empty=[value.map(|_| "null")];
    }
}

pub fn description(markdown: &str) -> Markup {
    // A browser drops the line break that follows the tag, so the text cannot lose one of its own.
    let area =
        html! { textarea name="description" rows="8" data-type="verbatim" maxlength="50000" { "\n" (markdown) } };
    field("Rules and description", "Markdown: # headings, **bold**, lists, tables and [links](https://…).", area)
}

pub fn display_name(value: Option<&str>) -> Markup {
    let input = html! { input name="display_name" value=[value] maxlength="80" dir="auto" autocomplete="nickname" data-empty="null"; };
    field("Display name", "Optional, in any script. Everyone sees it.", input)
}

pub fn format_choice(name: &str, current: Format) -> Markup {
    const FORMATS: [(Format, &str); 4] = [
        (Format::RoundRobin, "Round robin: all meet all"),
        (Format::Swiss, "Swiss: like scores meet"),
        (Format::Knockout, "Knockout: losers are out"),
        (Format::Gauntlet, "Gauntlet: the first meets all"),
    ];
    html! { select name=(name) { @for (format, label) in FORMATS { option value=(format) selected[format == current] { (label) } } } }
}

/// The time and fault settings of a new tournament or contest. `fallback` is the one that is chosen at first.
pub fn match_settings(game: GameId, fallback: Fallback) -> Markup {
    let defaults = Settings::usual(game);
    html! {
        div.row {
            (field("Move time, ms", "", whole_number("settings.move_ms", 1, defaults.move_ms)))
            (field("Time bank, ms", "", whole_number("settings.bank_ms", 0, defaults.bank_ms)))
            (field("Wait on 429s, ms", "", whole_number("settings.wait_ms", 0, defaults.wait_ms)))
        }
        div.row {
            (field("Faults that forfeit", "0 is never.", whole_number("settings.max_faults", 0, defaults.max_faults)))
            (field("After a fault", "", html! {
                select name="settings.fallback" {
                    @for each in [Fallback::Heuristic, Fallback::Random, Fallback::Forfeit] { option selected[each == fallback] { (each) } }
                }
            }))
        }
    }
}

pub fn checkbox(name: &str, checked: bool, label: &str) -> Markup {
    html! { label.check { input type="checkbox" name=(name) checked[checked]; span { (label) } } }
}

pub fn game_choice(current: GameId) -> Markup {
    html! {
        select name="game" {
            @for game in GameId::offered() { option value=(game) selected[game == current] { (game.info().title) } }
        }
    }
}

pub fn game_options(game: GameId) -> Markup {
    html! {
        @for option in game.info().options {
            @let name = format!("options.{}", option.name);
            (field(option.name, option.description, html! {
                @if option.values.is_empty() {
                    input name=(name);
                } @else {
                    select name=(name) { @for value in option.values { option { (value) } } }
                }
            }))
        }
    }
}

/// The `placeholders` say what an empty rate, concurrency and daily limit mean.
pub fn limits(key: &str, limits: Limits, placeholders: [&str; 3]) -> Markup {
    let name = |limit: &str| format!("{key}.{limit}");
    html! {
        div.row {
            (field("Calls a second", "", nullable_number(&name("rate"), limits.rate, placeholders[0])))
            (field("Calls at once", "", nullable_count(&name("concurrency"), limits.concurrency, placeholders[1])))
            (field("Calls a day", "", nullable_count(&name("daily_calls"), limits.daily_calls, placeholders[2])))
        }
    }
}

/// A header that is deleted from the text is sent as `null`, which removes it.
pub fn headers(current: &BTreeMap<String, String>) -> Markup {
    field(
        "Headers",
        "One on each line, for a host that wants one. Only you see them.",
        html! {
            textarea name="headers" data-type="headers" rows="3" placeholder="Authorization: Bearer …" autocomplete="off"
                autocapitalize="none" spellcheck="false" {
                @for (name, value) in current { (name) ": " (value) "\n" }
            }
        },
    )
}

/// `budget` says what they are shares of.
pub fn shares(settings: &BotSettings, budget: &str) -> Markup {
    html! {
        div.row {
            (field("Ladder's share", &format!("Of {budget}, 0 to 1. Empty is half until the rating has settled, then a tenth."),
                nullable_number("ladder_share", settings.ladder_share, "automatic")))
            (field("Guests' share", "For other people's tournaments and challenges; 0 refuses them.",
                html! { input type="number" name="guest_share" min="0" max="1" step="any" value=(settings.guest_share) required; }))
        }
        (checkbox("after", settings.after, "Send the board after each legal move, as “after”"))
    }
}
