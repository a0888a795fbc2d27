//! The JSON routes under `/api/v1`: each parses its request, calls one service and returns JSON. Uses `service`.

pub mod access;
mod accounts;
mod admin;
mod bots;
mod code;
mod contest_members;
mod contests;
mod csv;
pub mod extract;
mod games;
mod links;
mod lobby;
mod matches;
mod parameters;
pub mod problem;
mod tournaments;
mod webhooks;

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use futures_util::{Stream, StreamExt};
use utoipa::OpenApi;
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityScheme};
use utoipa::openapi::{Content, ContentBuilder, Ref, RefOr, Required, Response, ResponseBuilder, Schema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_swagger_ui::{Config, SwaggerUi};

use crate::service::deletion::Deletion;
use crate::service::{App, Place};

pub const PREFIX: &str = "/api/v1";

type Routes = OpenApiRouter<Arc<App>>;
type AppState = State<Arc<App>>;

#[derive(OpenApi)]
#[openapi(
    info(title = "botyard", description = "Register bots, run matches and tournaments, and read the results."),
    components(schemas(
        problem::Problem,
        crate::service::matches::ExportFormat,
        crate::service::bots::Private,
        code::CodeFormat,
        crate::service::contests::Show,
        csv::TableFormat
    ))
)]
struct Document;

/// The API, its OpenAPI document, and the page that browses it.
pub fn routes(app: &Arc<App>) -> Router<Arc<App>> {
    let api = [
        accounts::routes(),
        links::routes(),
        admin::routes(),
        games::routes(),
        bots::routes(),
        code::routes(),
        matches::routes(),
        lobby::routes(),
        tournaments::routes(),
        contests::routes(),
        contest_members::routes(),
        webhooks::routes(),
    ];
    let api = api.into_iter().fold(Routes::new(), Routes::merge).fallback(problem::no_route);
    let (router, mut document) = Routes::with_openapi(Document::openapi()).nest(PREFIX, api).split_for_parts();
    let bearer = SecurityScheme::Http(HttpBuilder::new().scheme(HttpAuthScheme::Bearer).build());
    document.components.get_or_insert_default().add_security_scheme("token", bearer);
    let problem = ContentBuilder::new().schema(Some(Ref::from_schema_name("Problem"))).build();
    let error_response = ResponseBuilder::new()
        .description("A problem document that names the cause")
        .content(problem::MEDIA_TYPE, problem)
        .build();
    let schemas = document.components.clone().unwrap_or_default().schemas;
    for path in document.paths.paths.values_mut() {
        for operation in [&mut path.get, &mut path.post, &mut path.patch, &mut path.delete].into_iter().flatten() {
            operation.responses.responses.iter_mut().for_each(|(status, response)| describe(status, response));
            operation.responses.responses.insert("default".to_owned(), error_response.clone().into());
            if let Some(RefOr::T(body)) = &mut operation.request_body
                && !body.content.values().any(|content| has_required_keys(content, &schemas))
            {
                body.required = Some(Required::False);
            }
        }
    }
    let router =
        router.route_layer(from_fn_with_state(parameters::KnownParameters::new(&document), parameters::reject_unknown));
    let public_reads = access::PublicReads::new(&document);
    let browser =
        SwaggerUi::new("/docs").url("/openapi.json", document).config(Config::default().validator_url("none"));
    let router = router.method_not_allowed_fallback(problem::wrong_method).merge(browser);
    if app.policy.private {
        router.layer(from_fn_with_state(app.clone(), access::require_login_if_private))
    } else {
        router.layer(from_fn_with_state(public_reads, access::allow_other_sites))
    }
}

/// OpenAPI requires a description of every response. Most need none but their status's name.
fn describe(status: &str, response: &mut RefOr<Response>) {
    if let RefOr::T(response) = response
        && response.description.is_empty()
    {
        let name = status.parse::<StatusCode>().ok().and_then(|status| status.canonical_reason());
        name.unwrap_or(status).clone_into(&mut response.description);
    }
}

/// A request may omit its body if the body has no required keys.
fn has_required_keys(content: &RefOr<Content>, schemas: &BTreeMap<String, RefOr<Schema>>) -> bool {
    let RefOr::T(Content { schema: Some(RefOr::Ref(reference)), .. }) = content else { return true };
    let schema = reference.ref_location.rsplit('/').next().and_then(|name| schemas.get(name));
    !matches!(schema, Some(RefOr::T(Schema::Object(object))) if object.required.is_empty())
}

fn created<T>(body: T) -> (StatusCode, axum::Json<T>) {
    (StatusCode::CREATED, axum::Json(body))
}

/// Keeps `place` for as long as the stream lives.
fn holding<S: Stream>(place: Place, stream: S) -> impl Stream<Item = S::Item> {
    stream.inspect(move |_| _ = &place)
}

fn deletion_status(deletion: Deletion) -> StatusCode {
    match deletion {
        Deletion::Done => StatusCode::NO_CONTENT,
        Deletion::UnderWay => StatusCode::ACCEPTED,
    }
}

type JsonResult<T> = crate::service::Result<axum::Json<T>>;
type CreatedResult<T> = crate::service::Result<(StatusCode, axum::Json<T>)>;
type NoContentResult = crate::service::Result<StatusCode>;

fn no_content((): ()) -> StatusCode {
    StatusCode::NO_CONTENT
}
