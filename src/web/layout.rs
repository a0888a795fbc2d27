//! The head, header and footer that all pages share.

use maud::{DOCTYPE, Markup, html};

use super::Visit;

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
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta name="color-scheme" content="light dark";
                    title { (title) " · botyard" }
                    link rel="icon" href="/assets/logo.svg";
                    @for sheet in ["base", "parts", "board", "editor", "contests"] {
                        link rel="stylesheet" href={ "/assets/css/" (sheet) ".css" };
                    }
                    script src="/assets/js/early.js" {}
                    script type="module" src="/assets/js/site.js" {}
                }
                body {
                    a.skip href="#content" { "Skip to the content" }
                    (self.masthead())
                    main id="content" { (content) }
                    footer {
                        span { "botyard " (env!("CARGO_PKG_VERSION")) }
                        a href="/games" { "Rules" }
                        a href="/docs/" { "API" }
                        a href="/new/bot" { "Register a bot" }
                    }
                }
            }
        };
        axum::response::Html(page.into_string())
    }

    fn masthead(&self) -> Markup {
        html! {
            header.masthead {
                a.brand href="/" { img src="/assets/logo.svg" alt="" width="28" height="28"; "botyard" }
                nav.sections aria-label="Site" {
                    @for (path, name) in SECTIONS {
                        a href=(path) aria-current=[self.uri.path().starts_with(path).then_some("page")] { (name) }
                    }
                }
                nav.visitor aria-label="Account" {
                    @if let Some(user) = self.viewer() {
                        @if user.admin { a href="/admin" { "Admin" } }
                        a.user href="/account" { (user.name) }
                        form method="post" action="/logout" { button.small { "Log out" } }
                    } @else {
                        a href=(self.link_and_return("/login")) { "Log in" }
                        @if self.app.policy.open_signup {
                            a.button.primary.small href=(self.link_and_return("/signup")) { "Sign up" }
                        }
                    }
                }
            }
        }
    }
}

pub type PageResult = crate::service::Result<Html>;
