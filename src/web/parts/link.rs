//! Addresses of pages, and players' names as links.

use maud::{Markup, html};
use uuid::Uuid;

use crate::engine::BuiltIn;
use crate::game::{GameId, Seat};
use crate::protocol::{Record, SeatKind};
pub use crate::web::percent::encoded;

pub fn bot_path(name: &str, game: GameId) -> String {
    // A built-in player has the same name in every game, so its link must say which game.
    let query = if BuiltIn::is_named_by(name) { format!("?game={game}") } else { String::new() };
    format!("/bots/{}{query}", encoded(name))
}

pub fn bot(name: &str, game: GameId) -> Markup {
    // On a phone, `engine:level=10` must break after the colon, and not before its last digit.
    html! { a.name href=(bot_path(name, game)) { @for part in name.split_inclusive(':') { (part) @if part.ends_with(':') { wbr; } } } }
}

/// A bot that may have been removed. Its name may then be a stranger's, so the link goes to its `placeholder`.
pub fn past_bot(name: &str, placeholder: Option<&str>, game: GameId) -> Markup {
    match placeholder {
        Some(placeholder) => {
            html! { a.name.removed href=(bot_path(placeholder, game)) title="This bot has been removed" { (name) } }
        }
        None => bot(name, game),
    }
}

/// A badge whose colour is derived from the name, so that a player is easy to recognise.
pub fn avatar(name: &str) -> Markup {
    let hue = name.bytes().fold(0_u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into())) % 8;
    html! { span class={ "avatar hue-" (hue) } aria-hidden="true" data-letter=[name.chars().next()] {} }
}

pub fn player(record: &Record, seat: Seat) -> Markup {
    let name = &record.players[seat.index()];
    match record.seats[seat.index()].kind {
        SeatKind::Bot | SeatKind::BuiltIn => past_bot(name, record.placeholders[seat.index()].as_deref(), record.game),
        SeatKind::Person => html! { a.name href={ "/matches?person=" (encoded(name)) } { (name) } },
        SeatKind::Url | SeatKind::Uci | SeatKind::Code | SeatKind::Command => html! { span.name { (name) } },
    }
}

/// The call log of a contest's entry, for its owner and the organiser.
pub fn entry_calls(contest: Uuid, bot: &str) -> String {
    format!("/contests/{contest}/calls/{}", encoded(bot))
}
