//! `/welcome`: after a first sign-in through the provider, a chance to replace the account's random name.

use maud::html;

use super::PageResult;
use crate::web::Visit;
use crate::web::parts::form::{Action, display_name, field};

pub async fn page(visit: Visit) -> PageResult {
    let user = visit.user()?;
    Ok(visit.page("Welcome", html! {
        section.card.narrow {
            h1 { "Welcome" }
            (Action::new("PATCH", "/me").redirect_to(visit.destination()).form(html! {
                (field("User name", "Everyone sees it. Letters a to z, digits, - and _. It is fixed once you have a bot or a match.", html! {
                    input name="name" value=(user.name) required maxlength="40" autocapitalize="none";
                }))
                (display_name(user.display_name.as_deref()))
                button.primary { "Continue" }
            }))
            p.muted {
                "Had an account here before? Then " a href="/account#delete" { "delete this new one" } ", and "
                @if visit.app.policy.passwords { "connect the old one on its account page." }
                @else { "ask " (visit.contact()) " for a one-time link to the old one." }
                " Deleting also gives up any place on a roster."
            }
        }
    }))
}
