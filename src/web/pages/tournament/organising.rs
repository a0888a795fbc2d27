//! What the organiser of an open tournament can change: its text, its dates and its invitations.

use maud::{Markup, html};

use crate::service::tournaments::TournamentView;
use crate::web::parts::form::{Action, checkbox, description, field, time};

pub fn section(tournament: &TournamentView) -> Markup {
    let (summary, invited) = (&tournament.summary, tournament.invited.as_deref().unwrap_or_default());
    let api = |method, rest: &str| Action::new(method, format!("/tournaments/{}{rest}", summary.id));
    html! {
        div.columns.top-aligned {
            details.card {
                summary { "Edit the tournament" }
                (api("PATCH", "").say("Saved.").form(html! {
                    (field("Name", "", html! { input name="name" required maxlength="120" value=(summary.name); }))
                    div.row {
                        (field("Entry closes", "In your local time.", time("closes_at", summary.closes_at, true)))
                        (field("Deadline", "No match starts after it.", time("deadline", summary.deadline, false)))
                    }
                    (description(&tournament.description))
                    (checkbox("invitation_only", summary.invitation_only, "Only invited users may enter"))
                    button.primary { "Save" }
                }))
            }
            section.card {
                h3 { "Invitations" }
                @if invited.is_empty() { p.muted { "Nobody is invited yet." } }
                ul.people { @for user in invited { li { span.name { (user) } (api("DELETE", &format!("/invitations/{user}")).button("Take back", "small")) } } }
                (api("POST", "/invitations").form(html! { (field("Users", "One name, or several with commas.", html! { input name="user" data-each required autocapitalize="none"; })) button { "Invite" } }))
            }
        }
    }
}
