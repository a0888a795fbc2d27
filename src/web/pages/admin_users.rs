//! The users tab of `/admin`.

use maud::{Markup, Render, html};
use serde_json::json;

use crate::service::Result;
use crate::service::accounts::Account;
use crate::service::admin::UserFilter;
use crate::store::User;
use crate::web::Visit;
use crate::web::parts::form::{Action, display_name, field};
use crate::web::parts::{Table, empty, names, pager, status, text};

pub async fn tab(visit: &Visit, admin: &User) -> Result<Markup> {
    let filter: UserFilter = visit.query()?;
    let users = visit.app.users(admin, &filter, &visit.paging()?).await?;
    Ok(html! {
        form.filters.search {
            input type="hidden" name="show" value="users";
            (field("Find a user", "", html! { input type="search" name="search" value=[&filter.search] placeholder="Name or address"; }))
            button { "Find" }
            a.button href="#new-user" { "Add a user" }
        }
        div id="users" {
            @if users.items.is_empty() { (empty("No user matches that.")) } @else { (user_table(admin, &users.items)) }
            (pager(visit, users.next.as_deref()))
        }
        (new_user())
    })
}

fn user_table(admin: &User, users: &[Account]) -> Markup {
    let about = |user: &Account| {
        html! {
            a.name href={ "/bots?owner=" (user.name) } { (names::user(&user.name, user.display_name.as_deref())) }
            @if let Some(email) = &user.email { small { (email) } }
            @if user.is_operator() { small { "The account behind BOTYARD_ADMIN_TOKEN" } }
            @else if user.name != admin.name { details.manage id={ "user-" (user.name) } { summary { "Manage" } (controls(user)) } }
        }
    };
    let role = |user: &Account| {
        html! { (status(user.role())) @if !user.is_claimed() && !user.is_operator() { small { "never logged in" } } }
    };
    Table::of(users)
        .column("User", "wraps", about)
        .figure("Joined", "muted top-aligned", |user| text::relative_time(user.created_at))
        .column("Role", "top-aligned", role)
        .render()
}

fn controls(user: &Account) -> Markup {
    let name = &user.name;
    let change = |patch| Action::new("PATCH", format!("/users/{name}")).body(patch);
    let ban_question = match user.banned {
        true => format!("Unban {name}? The entries that the ban deleted do not come back."),
        false => format!(
            "Ban {name}? This deletes their entries in open tournaments and contests, withdraws them from running ones, and \
             cancels their own matches and events. Unbanning brings none of that back."
        ),
    };
    let role_question = match user.admin {
        true => format!("Take the administrator's role from {name}?"),
        false => format!("Make {name} an administrator? They can then change or delete any account, bot and event."),
    };
    let deletion_question = format!(
        "Delete {name} for good? Their names, bots and code go, their entries are withdrawn, and the events that they are running are cancelled."
    );
    html! {
        div.buttons {
            @if !user.admin { (change(json!({"organiser": !user.organiser})).button(if user.organiser { "Not an organiser" } else { "Make organiser" }, "small")) }
            (change(json!({"admin": !user.admin})).confirm(role_question).button(if user.admin { "Not an administrator" } else { "Make administrator" }, "small"))
            @if user.display_name.is_some() { (change(json!({"display_name": null})).confirm(format!("Clear the display name of {name}?")).button("Clear display name", "small")) }
            (change(json!({"banned": !user.banned})).confirm(ban_question).button(if user.banned { "Unban" } else { "Ban" }, "danger small"))
            (Action::new("DELETE", format!("/users/{name}")).confirm(deletion_question).button("Delete", "danger small"))
        }
        (Action::new("POST", "/links").body(json!({"user": name})).render_with("link").button(if user.is_claimed() { "Make a reset link" } else { "Make a new link" }, "small"))
    }
}

fn new_user() -> Markup {
    html! {
        div.columns {
            section.card id="new-user" {
                h3 { "Add a user" }
                (Action::new("POST", "/links").body(json!({"new_account": true})).render_with("newUser").form(html! {
                    div.row {
                        (field("User name", "Letters a to z, digits, - and _.", html! { input name="user" required maxlength="40" autocomplete="off" autocapitalize="none"; }))
                        (display_name(None))
                    }
                    (field("Email", "Optional. Nothing is sent to it: you pass the link on yourself.", html! { input type="email" name="email" autocomplete="off"; }))
                    button { "Add, and make a link" }
                }))
            }
        }
    }
}
