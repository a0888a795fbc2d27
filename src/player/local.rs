//! Turns the text that names a player on the command line into the player.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::remote::{Availability, BotUrl, CallLimiters, CallLimits, Caller, Credentials};
use super::uci::{Spec, UciEngine};
use super::{BuiltInPlayer, CommandPlayer, Player, Remote, SandboxedPlayer};
use crate::code::Code;
use crate::engine::BuiltIn;
use crate::game::GameId;
use crate::platform::Pool;
use crate::platform::unpack::read_unpacked;
use crate::sandbox::{Program, Sandbox, Share};

/// Calls per second to a bot off loopback, unless the user says otherwise.
const POLITE_RATE: f64 = 10.0;
/// Several times the size of a full opening book.
const MAX_FILE_BYTES: usize = 1 << 30;

pub struct LocalPlayers {
    caller: Arc<Caller>,
    pool: Pool,
    limiters: CallLimiters,
    sandbox: Arc<Sandbox>,
    /// By path, so that code which plays several games is read once.
    programs: Mutex<HashMap<String, Arc<Program>>>,
    pub credentials: Credentials,
    pub rate: Option<f64>,
    pub after: bool,
}

impl LocalPlayers {
    pub fn new(caller: Arc<Caller>, sandbox: Arc<Sandbox>) -> Self {
        Self {
            caller,
            pool: Pool::new(Pool::cores()),
            limiters: CallLimiters::sole(),
            sandbox,
            programs: Mutex::default(),
            credentials: Credentials::default(),
            rate: None,
            after: false,
        }
    }

    pub fn player(&self, game: GameId, text: &str) -> Result<Box<dyn Player>, String> {
        if BuiltIn::is_named_by(text) {
            let built_in = BuiltIn::parse(game, text, &load)?;
            return Ok(Box::new(BuiltInPlayer { built_in, pool: self.pool.clone(), longest: None }));
        }
        if Spec::is_meant_by(text) {
            return Ok(Box::new(UciEngine::new(game, text.parse()?)?));
        }
        if CommandPlayer::is_meant_by(text) {
            return Ok(Box::new(CommandPlayer::new(text, self.after, self.sandbox.config.log_bytes())?));
        }
        if Code::is_meant_by(text) {
            let bot = self.sandbox.bot(self.program(text)?, Share::default());
            return Ok(Box::new(SandboxedPlayer { bot, after: self.after }));
        }
        if BotUrl::is_meant_by(text) {
            return Ok(Box::new(self.remote(text.parse()?)));
        }
        Err(format!(
            "unknown player {text:?}: give {}, the path of a bot's code, a URL, cmd:COMMAND or uci:COMMAND; \
             registered bots play on a server only",
            BuiltIn::NAMES.join(", ")
        ))
    }

    /// As `player`, but text that names nothing else is explained as a faulty URL.
    pub fn player_or_url(&self, game: GameId, text: &str) -> Result<Box<dyn Player>, String> {
        if BuiltIn::is_named_by(text)
            || Spec::is_meant_by(text)
            || CommandPlayer::is_meant_by(text)
            || Code::is_meant_by(text)
        {
            return self.player(game, text);
        }
        Ok(Box::new(self.remote(text.parse()?)))
    }

    fn program(&self, path: &str) -> Result<Arc<Program>, String> {
        let mut programs = self.programs.lock();
        if let Some(program) = programs.get(path) {
            return Ok(program.clone());
        }
        let code = Code::read(Path::new(path), self.sandbox.config.code_limits())?;
        Ok(programs.entry(path.to_owned()).or_insert(Arc::new(Program::new(Arc::new(code)))).clone())
    }

    fn remote(&self, url: BotUrl) -> Remote {
        let rate = self.rate.or((!url.is_loopback()).then_some(POLITE_RATE));
        let limiter = self.limiters.get(url.expose(), CallLimits { rate, concurrency: None });
        Remote {
            caller: self.caller.clone(),
            credentials: self.credentials.clone().into(),
            availability: Arc::new(Availability::local(&url)),
            url,
            limiter,
            host_queue: None,
            after: self.after,
        }
    }
}

/// Reads a file that a built-in player's settings name, such as its book.
fn load(path: &str) -> Result<Vec<u8>, String> {
    match read_unpacked(Path::new(path), &["book"], MAX_FILE_BYTES) {
        Ok(bytes) if bytes.len() > MAX_FILE_BYTES => Err(format!("{path} is over {} GiB", MAX_FILE_BYTES >> 30)),
        read => read.map_err(|error| format!("cannot read {path}: {error}")),
    }
}
