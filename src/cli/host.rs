//! `botyard host`

use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::body::Bytes;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use serde_json::json;
use tokio::net::TcpListener;

use super::games::ScriptFiles;
use super::{Outcome, SandboxArgs, Usage, output};
use crate::game::GameId;
use crate::player::remote::Caller;
use crate::player::{LocalPlayers, ProtocolResponder};
use crate::protocol::{Pick, text};
use crate::sandbox::Sandbox;

#[derive(clap::Args)]
pub struct Args {
    /// A built-in player such as engine:level=5, the path of a bot's code, cmd:COMMAND or uci:COMMAND
    player: String,
    /// The address to listen on; port 0 takes a free one
    #[arg(long, default_value = "127.0.0.1:8787", value_name = "ADDR")]
    listen: String,
    #[command(flatten)]
    _games: ScriptFiles,
    #[command(flatten)]
    sandbox: SandboxArgs,
}

pub async fn run(args: Args) -> Outcome {
    GameId::know_samples();
    let bot = hosted(&args.player, args.sandbox.sandbox()).await?;
    let listener =
        TcpListener::bind(&args.listen).await.with_context(|| format!("cannot listen on {}", args.listen))?;
    output::print(format!("{} is a bot at http://{}/", args.player, listener.local_addr()?))?;
    tokio::select! {
        served = serve(listener, bot) => served?,
        () = super::interrupted() => {}
    }
    Ok(true)
}

pub async fn hosted(player: &str, sandbox: Arc<Sandbox>) -> Result<ProtocolResponder> {
    let local = LocalPlayers::new(Caller::new(None, None).map_err(Usage)?, sandbox);
    Ok(ProtocolResponder::new(local, player).await.map_err(Usage)?)
}

pub async fn serve(listener: TcpListener, bot: ProtocolResponder) -> std::io::Result<()> {
    let routes = Router::new().fallback(post(answer)).with_state(Arc::new(bot));
    axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), routes).await
}

async fn answer(State(bot): State<Arc<ProtocolResponder>>, body: Bytes) -> Response {
    match bot.answer(&text::decode(&body)).await {
        Ok(Pick { index, note: None }) => Json(json!({"index": index})).into_response(),
        Ok(Pick { index, note }) => Json(json!({"index": index, "note": note})).into_response(),
        Err(cause) => {
            let cause = cause.to_string();
            // A failed write must not take the bot down, as `eprintln!` would.
            let _ = writeln!(std::io::stderr(), "No move: {}", text::excerpt(&cause, 4_000));
            (StatusCode::UNPROCESSABLE_ENTITY, Json(json!({"error": cause}))).into_response()
        }
    }
}
