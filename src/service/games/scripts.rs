//! Checks and adds the scripts of games, and shows their source and their errors.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use super::catalog::GameView;
use crate::game::GameId;
use crate::game::script::check::{Findings, Plan};
use crate::game::script::{Script, ScriptError, samples};
use crate::protocol::text::excerpt;
use crate::protocol::{Record, Status};
use crate::sandbox::check_game;
use crate::service::schemas::optional_keys;
use crate::service::{App, Error, Page, Paging, Result, now, require_admin};
use crate::store::{GameError, User};

const LONGEST_CHECK: Duration = Duration::from_secs(60);
/// Every process keeps every version in memory.
const MOST_SCRIPTS: usize = 1_000;

/// It has either `source` or `sample`.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ScriptForm {
    /// The text of the script.
    pub source: Option<String>,
    /// The name of a sample game, such as `connect-four`.
    pub sample: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct GameReport {
    pub ok: bool,
    /// Where the script breaks its contract; `null` if it was not seen to.
    pub problem: Option<Box<ScriptError>>,
    #[serde(flatten)]
    #[schema(value_type = FindingsIfOk)]
    pub findings: Option<Findings>,
}

struct FindingsIfOk;

impl ToSchema for FindingsIfOk {}

impl PartialSchema for FindingsIfOk {
    fn schema() -> RefOr<Schema> {
        optional_keys("Findings", "The keys of `Findings` are there only if the script is `ok`.")
    }
}

#[derive(Serialize, ToSchema)]
pub struct AddedGame {
    #[serde(flatten)]
    pub game: GameView,
    /// `false` if the script is the same as the game's newest version, which then stays.
    pub is_new: bool,
    /// A retired game is on offer again once it is added.
    pub was_retired: bool,
    pub check: Findings,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ScriptView {
    pub name: String,
    pub version: u32,
    pub sha256: String,
    pub source: String,
}

impl ScriptForm {
    fn into_source(self) -> Result<String> {
        match (self.source, self.sample) {
            (Some(source), None) => Ok(source),
            (None, Some(name)) => samples::named(&name).map(|sample| sample.source.to_owned()).ok_or_else(|| {
                Error::invalid(
                    "sample",
                    format!("there is no {:?}; choose one of {}", excerpt(&name, 40), samples::names()),
                )
            }),
            _ => Err(Error::invalid("source", "give either the script's text, or the name of a sample")),
        }
    }
}

impl From<std::result::Result<Findings, Box<ScriptError>>> for GameReport {
    fn from(checked: std::result::Result<Findings, Box<ScriptError>>) -> Self {
        Self { ok: checked.is_ok(), problem: checked.as_ref().err().cloned(), findings: checked.ok() }
    }
}

impl App {
    async fn check_source(
        &self,
        admin: &User,
        source: &str,
    ) -> Result<std::result::Result<Findings, Box<ScriptError>>> {
        let _place = self.open_requests.runs.take(None, Some(admin))?;
        Ok(check_game(source, Plan::default(), LONGEST_CHECK).await?)
    }

    pub async fn check_game(&self, admin: &User, form: ScriptForm) -> Result<GameReport> {
        require_admin(admin)?;
        Ok(self.check_source(admin, &form.into_source()?).await?.into())
    }

    /// Adds a game, or a new version of the one with its name. A retired game is offered again.
    pub async fn add_game(&self, admin: &User, form: ScriptForm) -> Result<AddedGame> {
        require_admin(admin)?;
        let (source, refused) =
            (form.into_source()?, |error| Error::Invalid(format!("the script is refused. {error}")));
        let check = self.check_source(admin, &source).await?.map_err(refused)?;
        // It has now run in the sandbox, so it may run here.
        let script = self.computations.share_of(admin.id.into()).run(None, move |_| Script::read(&source)).await?;
        let script = script.map_err(refused)?;
        let name = script.description.name.clone();

        self.follow_games().await?;
        let newest = name.parse::<GameId>().ok();
        let was_retired = newest.is_some_and(GameId::is_retired);
        let is_new = newest.and_then(GameId::script).is_none_or(|newest| newest.sha256 != script.sha256);
        let version = newest.and_then(GameId::version).unwrap_or(0) + u32::from(is_new);
        if is_new {
            let mut tx = self.store.write_for(admin.id).await?;
            if tx.count_scripts().await? >= MOST_SCRIPTS {
                return Err(Error::Conflict(format!(
                    "this server has {MOST_SCRIPTS} versions of games, the most that it keeps"
                )));
            }
            if !tx.insert_script(&script, version, now()).await? {
                return Err(Error::Conflict(format!(
                    "another version of {name} was added at the same moment: try again"
                )));
            }
            tx.commit().await?;
            self.follow_games().await?;
        }
        let game = GameId::with_key(&format!("{name}@{version}"))
            .ok_or_else(|| Error::Internal("a game vanished".to_owned()))?;
        let mut tx = self.store.write_for(admin.id).await?;
        tx.set_retired(game, false).await?;
        if is_new {
            tx.carry_over_duty_bot(game).await?;
        }
        tx.commit().await?;
        self.open_game(game).await?;
        self.follow_games().await?;
        Ok(AddedGame { game: self.game(game).await?, is_new, was_retired, check })
    }

    /// Of the newest version, or of the one with this number. Anyone may have it.
    pub async fn script(&self, newest: GameId, version: Option<u32>) -> Result<ScriptView> {
        let Some(last) = newest.version() else {
            return Err(Error::NotFound(format!("{newest} is built in, so it has no script")));
        };
        let version = version.unwrap_or(last);
        let found = GameId::with_key(&format!("{newest}@{version}")).and_then(|game| Some((game, game.script()?)));
        let (game, script) =
            found.ok_or_else(|| Error::NotFound(format!("{newest} has no version {version}: it has 1 to {last}")))?;
        let source = self.store.read().await?.script_source(game).await?;
        Ok(ScriptView { name: game.to_string(), version, sha256: script.sha256.clone(), source })
    }

    /// Newest first.
    pub async fn game_errors(&self, admin: &User, game: GameId, paging: &Paging) -> Result<Page<GameError>> {
        require_admin(admin)?;
        let window = paging.window()?;
        Ok(Page::of(self.store.read().await?.game_errors(game, window).await?, window, |error| error.id))
    }

    /// The script's error that cancelled a match, for as long as it is kept.
    pub async fn error_of_match(&self, record: &Record) -> Result<Option<GameError>> {
        if record.status != Status::Cancelled || record.script.is_none() {
            return Ok(None);
        }
        Ok(self.store.read().await?.error_of_match(record.game, record.id).await?)
    }
}
