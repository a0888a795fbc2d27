//! Uploaded code on its way in and out: unpacking, checking, storing and downloading it.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use tokio::sync::SemaphorePermit;
use utoipa::ToSchema;

use super::sight::Sight;
use crate::code::{Code, File, Language};
use crate::game::GameId;
use crate::player::SandboxedPlayer;
use crate::player::check::{Depth, Plan, Report, check};
use crate::protocol::FaultKind;
use crate::protocol::text::excerpt;
use crate::sandbox::Program;
use crate::service::lookup::version_id;
use crate::service::state::Payer;
use crate::service::{App, Error, Place, Result, now};
use crate::store::{Bot, BotKind, CallBudget, Transaction, User, VersionId};

/// An owner whose day's CPU time is spent may still have this much checked, so that they can hand in a cure.
const GRACE_FOR_UPLOADS: Duration = Duration::from_secs(120);

/// A bot's own files, or one zip of them.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CodeForm {
    pub files: Vec<CodeFile>,
}

/// It has either `text` or `base64`.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CodeFile {
    /// Its path from the bot's folder, such as `bot.py`.
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base64: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct CodeView {
    pub language: Language,
    /// The name of the file that is run.
    pub entry_point: String,
    pub sha256: String,
    pub files: Vec<CodeFile>,
}

/// Code from a request. While it lives, it counts against the limits on such requests.
pub(super) struct Upload<'a> {
    pub code: Arc<Code>,
    _place: Place,
    _memory: Option<SemaphorePermit<'a>>,
}

impl CodeFile {
    pub fn of(File { path, content }: &File) -> Self {
        let text = str::from_utf8(content).ok().filter(|text| !text.contains('\0')).map(str::to_owned);
        Self { name: path.clone(), base64: text.is_none().then(|| BASE64_STANDARD.encode(content)), text }
    }

    pub fn into_file(self) -> std::result::Result<File, String> {
        let name = excerpt(&self.name, 200);
        let content = match (self.text, self.base64) {
            (Some(text), None) => text.into_bytes(),
            (None, Some(mut encoded)) => {
                // The base64 command breaks its lines.
                encoded.retain(|letter| !letter.is_ascii_whitespace());
                BASE64_STANDARD
                    .decode(encoded)
                    .map_err(|error| format!("the base64 of {name} is not valid: {error}"))?
            }
            _ => return Err(format!("{name} needs either text or base64")),
        };
        Ok(File { path: self.name, content })
    }
}

impl CodeForm {
    pub fn into_files(self) -> std::result::Result<Vec<File>, String> {
        self.files.into_iter().map(CodeFile::into_file).collect()
    }
}

impl From<&Code> for CodeView {
    fn from(code: &Code) -> Self {
        let files = code.files().iter().map(CodeFile::of).collect();
        Self { language: code.language(), entry_point: code.entry().to_owned(), sha256: code.sha256(), files }
    }
}

impl App {
    /// Lets a request of `user`'s run code outside a match, unless they have used their CPU time and `grace` too.
    pub(super) async fn admit_run(&self, user: &User, grace: Duration) -> Result<Place> {
        self.uploads.ensure_runs(None)?;
        let place = self.open_requests.runs.take(None, Some(user))?;
        let cpu = self.store.read().await?.cpu_use(now().day(), vec![user.id]).await?;
        if !user.admin && cpu.spent_of_limit() >= cpu.daily_limit + grace {
            let cause =
                format!("your bots have used their {} s of CPU time until 00:00 UTC", cpu.daily_limit.as_secs());
            let retry_after = Duration::from_millis((now().next_midnight().0 - now().0) as u64);
            return Err(Error::TooMany { cause, retry_after });
        }
        Ok(place)
    }

    /// As `admit_run`, if `bot` is uploaded.
    pub(super) async fn admit_run_of(&self, user: &User, bot: &Bot) -> Result<Option<Place>> {
        if bot.kind == BotKind::Upload { self.admit_run(user, Duration::ZERO).await.map(Some) } else { Ok(None) }
    }

    pub(super) async fn unpack(&self, user: &User, form: CodeForm, place: Place) -> Result<Upload<'_>> {
        let (mut memory, limits) = (self.uploads.memory_for_an_upload().await, self.uploads.code_limits());
        let unpack = move |_: &_| Code::from_upload(form.into_files()?, limits);
        let code =
            self.computations.share_of(user.id.into()).run(None, unpack).await?.map_err(Error::in_field("code"))?;
        let bytes: usize = code.files().iter().map(|file| file.content.len()).sum();
        Ok(Upload { code: Arc::new(code), _place: place, _memory: memory.split(bytes >> 20) })
    }

    pub(super) fn player_of_upload(&self, user: &User, upload: &Upload, after: bool) -> Result<SandboxedPlayer> {
        let payer = Payer { owner_id: user.id, budget: CallBudget::Own, version_id: None };
        Ok(SandboxedPlayer { bot: self.uploads.bot(Arc::new(Program::new(upload.code.clone())), payer, true)?, after })
    }

    /// Unpacks the code and tries it on the sample positions, which it must pass to become a version.
    pub(super) async fn checked_upload(
        &self,
        user: &User,
        form: CodeForm,
        game: GameId,
        after: bool,
    ) -> Result<(Upload<'_>, Report)> {
        let upload = self.unpack(user, form, self.admit_run(user, GRACE_FOR_UPLOADS).await?).await?;
        let mut report = check(&self.player_of_upload(user, &upload, after)?, &Plan::new(game, Depth::Samples)).await?;
        let first_fault =
            report.checks.iter().enumerate().find_map(|(index, trial)| Some((index, trial, trial.fault.as_ref()?)));
        match first_fault {
            // A bot that looks ahead can be fast enough for every position that it will really meet.
            Some((1.., trial, fault)) if fault.kind == FaultKind::Timeout => {
                report.advice = vec![format!("it ran out of time on a position with {} moves", trial.moves)];
                report.ok = true;
            }
            Some((.., fault)) => {
                let cause = format!("as a bot for {game}, it failed its check with {}", fault.in_full());
                return Err(Error::Faulted { cause, fault: Box::new(fault.clone()) });
            }
            None => {}
        }
        Ok((upload, report))
    }

    /// Gives the code to the bot's new version. The bot must be locked.
    pub(super) async fn store_upload(
        &self,
        tx: &mut Transaction,
        user: &User,
        bot: &Bot,
        (upload, report): &(Upload<'_>, Report),
    ) -> Result<Bot> {
        let bot = tx.insert_code(bot, &upload.code).await?;
        let most = self.policy.code_bytes_per_user;
        if !user.admin && tx.stored_code_bytes(user.id).await? > most {
            return Err(Error::Conflict(format!(
                "code: your bots' versions would hold more than {} MiB, the most that this server keeps: remove a bot first",
                most >> 20
            )));
        }
        // Until the version has played, its first sample is the best sign of what a decision costs.
        let per_decision = Duration::from_secs_f64(report.cold_ms.unwrap_or_default().max(0.1) / 1e3);
        tx.add_first_decision(bot.version.id, per_decision).await?;
        Ok(bot)
    }

    /// Of the version with this number. Without one: of the version that is entered in `contest`, or else the current.
    pub async fn code(&self, user: &User, name: &str, version: Option<u32>, contest: Option<&str>) -> Result<Code> {
        let mut db = self.store.snapshot().await?;
        let sight = Sight::of(&mut db, user, name, contest).await?;
        let id = if version.is_some() { version_id(&mut db, &sight.bot, version).await? } else { sight.version_id };
        drop(db);
        sight.ensure_covers_version(id)?;
        let cause = if sight.bot.kind == BotKind::Upload { "has been removed" } else { "was not uploaded" };
        let missing = || Error::NotFound(format!("{} {cause}, so the server does not have its code", sight.bot.name));
        self.stored_code(user, id).await?.ok_or_else(missing)
    }

    /// `user` must be allowed to read it. `None` if the version has no files.
    pub(in crate::service) async fn stored_code(&self, user: &User, id: VersionId) -> Result<Option<Code>> {
        let _memory = self.uploads.memory_for_an_upload().await;
        let files = self.store.read().await?.files_of(id).await?;
        let build = |_: &_| (!files.is_empty()).then(|| Code::new(files)).transpose();
        self.computations.share_of(user.id.into()).run(None, build).await?.map_err(Error::Damaged)
    }
}
