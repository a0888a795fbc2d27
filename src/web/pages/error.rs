//! The error page.

use axum::http::StatusCode;
use maud::html;

use crate::api::problem::Problem;
use crate::web::Visit;
use crate::web::layout::Html;
use crate::web::parts::text;

pub fn page(visit: &Visit, problem: &Problem) -> Html {
    let title = problem.status.canonical_reason().unwrap_or("Error");
    visit.page(
        title,
        html! {
            section.narrow.notice {
                p.code { (problem.status.as_u16()) }
                h1 { (title) }
                p.sentence { (text::for_people(&problem.detail)) }
                a.button href="/" { "Back to the yard" }
            }
        },
    )
}

pub async fn no_page() -> Problem {
    Problem::new(StatusCode::NOT_FOUND, "there is no page at this address")
}

pub async fn wrong_method() -> Problem {
    Problem::new(StatusCode::METHOD_NOT_ALLOWED, "this page cannot be asked for in that way; its forms need JavaScript")
}
