//! The head, header and footer that all pages share.

use maud::{DOCTYPE, Markup, html};

use super::Visit;
use super::markdown::markdown;
use crate::roster::is_address;

pub type Html = axum::response::Html<String>;

const SECTIONS: [(&str, &str); 7] = [
    ("/play", "Play"),
    ("/leaderboards", "Leaderboards"),
    ("/contests", "Contests"),
    ("/tournaments", "Tournaments"),
    ("/matches", "Matches"),
    ("/bots", "Bots"),
    ("/games", "Rules"),
];

impl Visit {
    pub fn takes_uploads(&self) -> bool {
        self.app.uploads.ensure_runs(None).is_ok()
    }

    pub fn page(&self, title: &str, content: Markup) -> Html {
        let site = self.app.site();
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta name="color-scheme" content="light dark";
                    title { (title) " · " (site.name) }
                    link rel="icon" href="/assets/logo.svg";
                    @for sheet in ["base", "parts", "board", "editor", "contests"] {
                        link rel="stylesheet" href={ "/assets/css/" (sheet) ".css" };
                    }
                    script src="/assets/js/early.js" {}
                    script type="module" async blocking="render" src="/assets/js/times.js" {}
                    script type="module" src="/assets/js/site.js" {}
                }
                body {
                    a.skip href="#content" { "Skip to the content" }
                    (self.masthead(&site.name))
                    @if let Some(text) = site.announcement.filter(|_| !self.is_kept_out()) {
                        aside.announcement aria-label="Announcement" { (markdown(&text)) }
                    }
                    main id="content" { (content) }
                    footer {
                        span { "botyard " (env!("CARGO_PKG_VERSION")) }
                        @if !self.is_kept_out() {
                            a href="/games" { "Rules" }
                            a href="/docs/" { "API" }
                            a href="/new/bot" { "Register a bot" }
                        }
                        @if site.contact.is_some() { span { "Contact: " (self.contact()) } }
                    }
                }
            }
        };
        axum::response::Html(page.into_string())
    }

    /// Whom to ask for help, as a link if the operator gave an address.
    pub fn contact(&self) -> Markup {
        let Some(contact) = self.app.policy.contact.as_deref() else { return html! { "the site's administrator" } };
        let is_url = ["https://", "http://", "mailto:"].iter().any(|scheme| contact.starts_with(scheme))
            && !contact.contains(' ');
        html! {
            @if is_url { a href=(contact) { (contact.trim_start_matches("mailto:")) } }
            @else if is_address(contact) { a href={ "mailto:" (contact) } { (contact) } }
            @else { (contact) }
        }
    }

    /// Whether there is a form with which anyone can make an account.
    pub fn offers_sign_up(&self) -> bool {
        self.app.policy.open_signup && self.app.policy.passwords
    }

    fn masthead(&self, site_name: &str) -> Markup {
        html! {
            header.masthead {
                a.brand href="/" { img src="/assets/logo.svg" alt="" width="28" height="28"; span { (site_name) } }
                nav.sections aria-label="Site" {
                    @for (path, name) in SECTIONS.into_iter().filter(|_| !self.is_kept_out()) {
                        a href=(path) aria-current=[self.uri.path().starts_with(path).then_some("page")] { (name) }
                    }
                }
                nav.visitor aria-label="Account" {
                    @if let Some(user) = self.viewer() {
                        @if user.admin { a href="/admin" { "Admin" } }
                        a.user href="/account" title=(user.name) { bdi { (user.display_name.as_ref().unwrap_or(&user.name)) } }
                        form method="post" action="/logout" { button.small { "Log out" } }
                    } @else {
                        a href=(self.link_and_return("/login")) { "Log in" }
                        @if self.offers_sign_up() {
                            a.button.primary.small href=(self.link_and_return("/signup")) { "Sign up" }
                        }
                    }
                }
            }
        }
    }
}

pub type PageResult = crate::service::Result<Html>;
