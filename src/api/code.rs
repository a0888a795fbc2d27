//! Trying and downloading the code of uploaded bots.

use axum::Json;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::bots::{BotPath, EntryQuery};
use super::extract::{BodyWithCode, Path, Query, Session};
use super::{AppState, JsonResult, Routes};
use crate::service::Result;
use crate::service::bots::{CodeView, TrialForm, Tried};

const PART_BYTES: usize = 64 << 10;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(try_code)).routes(routes!(show_code))
}

#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CodeFormat {
    #[default]
    Json,
    Zip,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct CodeQuery {
    /// By default the current one, or with `contest` the one that is entered.
    version: Option<u32>,
    format: Option<CodeFormat>,
}

/// Play a few quick matches with code, and store nothing
#[utoipa::path(post, path = "/trials", tag = "bots", security(("token" = [])), request_body = TrialForm, responses((status = 200, body = Tried)))]
async fn try_code(
    State(app): AppState,
    BodyWithCode { user, form, place: _place }: BodyWithCode<TrialForm>,
) -> JsonResult<Tried> {
    app.try_code(&user, form).await.map(Json)
}

/// Download the code of one of your uploaded bots, or of an entry of your contest
#[utoipa::path(get, path = "/bots/{name}/code", tag = "bots", security(("token" = [])), params(BotPath, CodeQuery, EntryQuery),
    responses((status = 200, content((CodeView = "application/json"), (Vec<u8> = "application/zip")))))]
async fn show_code(
    State(app): AppState,
    Session { user, .. }: Session,
    Path(bot): Path<BotPath>,
    Query(query, entry): Query<CodeQuery, EntryQuery>,
) -> Result<Response> {
    let place = app.open_requests.exports.take(None, Some(&user))?;
    let code = app.code(&user, &bot.name, query.version, entry.contest.as_deref()).await?;
    let format = query.format.unwrap_or_default();
    let write = move |_: &_| match format {
        CodeFormat::Json => serde_json::to_vec(&CodeView::from(&code)).expect("the view has only string keys"),
        CodeFormat::Zip => code.to_zip(),
    };
    let bytes = app.computations.share_of(user.id.into()).run(None, write).await?;
    // The place is held until the client has read the last part.
    let parts = (0..bytes.len()).step_by(PART_BYTES).map(move |start| {
        let _place = &place;
        Ok::<_, std::convert::Infallible>(bytes[start..bytes.len().min(start + PART_BYTES)].to_vec())
    });
    let body = axum::body::Body::from_stream(futures_util::stream::iter(parts));
    Ok(match format {
        CodeFormat::Json => ([(CONTENT_TYPE, "application/json")], body).into_response(),
        CodeFormat::Zip => {
            // The name has been found, so it holds only what a bot's name may.
            let version = query.version.map(|number| format!("-{number}")).unwrap_or_default();
            let attachment = format!("attachment; filename=\"{}{version}.zip\"", bot.name.trim());
            ([(CONTENT_TYPE, "application/zip".to_owned()), (CONTENT_DISPOSITION, attachment)], body).into_response()
        }
    })
}
