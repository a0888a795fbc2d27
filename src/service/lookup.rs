//! Finds the user, bot, match, tournament, contest or member that a request names, if the one who asks may see it.

use super::{Error, Result, names, player_lookup};
use crate::engine::BuiltIn;
use crate::game::GameId;
use crate::store::{
    Bot, BotId, Conn, Contest, Joining, Match, Member, Source, Store, Tournament, Transaction, User, VersionId, Window,
};

/// Who is asking; `None` is someone who is not logged in.
pub type Viewer<'a> = Option<&'a User>;

pub fn require_admin(user: &User) -> Result<()> {
    if user.admin { Ok(()) } else { Err(Error::Forbidden("only an administrator may do this".to_owned())) }
}

pub fn unless_banned(user: User) -> Result<User> {
    if user.banned {
        Err(Error::Forbidden("this account is banned: ask the server's administrator".to_owned()))
    } else {
        Ok(user)
    }
}

/// Begins a transaction that adds to what a user has. Their row is locked, so their limits can be checked, and a ban
/// either refuses the request or finds what it added.
pub async fn write_as(store: &Store, user: &User) -> Result<Transaction> {
    let mut tx = store.write_for(user.id).await?;
    unless_banned(tx.lock_user(user.id).await?)?;
    Ok(tx)
}

fn no_user(name: &str) -> Error {
    Error::NotFound(format!("there is no user {}", names::quoted(name)))
}

pub async fn find_user(db: &mut Conn, name: &str) -> Result<User> {
    db.user_named(name).await?.filter(|user| !user.deleted).ok_or_else(|| no_user(name))
}

/// For the filter of a list, which may also be a deleted account's placeholder.
pub async fn find_user_or_placeholder(db: &mut Conn, name: &str) -> Result<User> {
    db.user_named(name).await?.ok_or_else(|| no_user(name))
}

/// Finds and locks an account that an administrator wants to change.
pub async fn lock_other_account(tx: &mut Transaction, name: &str) -> Result<User> {
    let id = find_user(tx, name).await?.id;
    let user = tx.lock_users(vec![id]).await?.pop().filter(|user| !user.deleted).ok_or_else(|| no_user(name))?;
    if user.is_operator() {
        return Err(Error::Conflict(format!(
            "{} is the account behind BOTYARD_ADMIN_TOKEN, and cannot be changed",
            user.name
        )));
    }
    Ok(user)
}

/// A bot named in a path. Built-in players exist once in each game, the first by default.
pub async fn find_bot(db: &mut Conn, name: &str, game: Option<GameId>) -> Result<Bot> {
    db.bot_with_key(&bot_key(name, game.unwrap_or_default())).await?.ok_or_else(|| no_bot(name))
}

/// For what anyone may read of a bot, which a removed one's placeholder finds too.
pub async fn find_bot_or_placeholder(db: &mut Conn, name: &str, game: Option<GameId>) -> Result<Bot> {
    match BotId::of_placeholder(name) {
        Some(id) => db.removed_bot(id).await?.ok_or_else(|| no_bot(name)),
        None => find_bot(db, name, game).await,
    }
}

/// As `find_bot_or_placeholder`, but a built-in player's name gives its row in every version of `game`, or of all games.
pub async fn find_bot_in_any_game(db: &mut Conn, name: &str, game: Option<GameId>) -> Result<Vec<Bot>> {
    if !BuiltIn::is_named_by(name) {
        return Ok(vec![find_bot_or_placeholder(db, name, game).await?]);
    }
    let games = game.map_or_else(|| GameId::all().collect(), |game| vec![game]);
    let keys: Vec<_> = games.into_iter().flat_map(GameId::all_versions).map(|game| bot_key(name, game)).collect();
    Some(db.bots_with_keys(&keys).await?).filter(|bots| !bots.is_empty()).ok_or_else(|| no_bot(name))
}

/// The id of the bot's version `number`, or of its current one.
pub async fn version_id(db: &mut Conn, bot: &Bot, number: Option<u32>) -> Result<VersionId> {
    let Some(number) = number else { return Ok(bot.version.id) };
    let window = Window { after: Some(i64::from(number) + 1), limit: 1 };
    let found = db.versions_of(bot.id, window).await?.pop().filter(|version| version.number == number);
    found.map(|version| version.id).ok_or_else(|| Error::NotFound(format!("{} has no version {number}", bot.name)))
}

pub async fn lock_bot(tx: &mut Transaction, name: &str) -> Result<Bot> {
    tx.lock_bot_with_key(&bot_key(name, GameId::default())).await?.ok_or_else(|| no_bot(name))
}

fn bot_key(name: &str, game: GameId) -> String {
    let key = if BuiltIn::is_named_by(name) {
        player_lookup::parse_built_in(game, name).ok().map(|built_in| Source::built_in_key(game, built_in.name()))
    } else {
        names::name(name).ok().map(str::to_lowercase)
    };
    key.unwrap_or_default()
}

fn no_bot(name: &str) -> Error {
    Error::NotFound(format!("there is no bot {}", names::quoted(name)))
}

pub async fn find_own_bot(db: &mut Conn, user: &User, name: &str) -> Result<Bot> {
    owned_by(user, find_bot(db, name, None).await?)
}

pub fn owned_by(user: &User, bot: Bot) -> Result<Bot> {
    if bot.owner_id == Some(user.id) { Ok(bot) } else { Err(not_yours(&bot)) }
}

pub fn not_yours(bot: &Bot) -> Error {
    Error::Forbidden(format!("{} is not your bot: only its owner may do this", bot.name))
}

/// A match of a hidden tournament or contest does not exist for those who cannot see that.
pub async fn find_match(db: &mut Conn, viewer: Viewer<'_>, id: &str) -> Result<Match> {
    let missing = || Error::NotFound(format!("there is no match {}", names::quoted(id)));
    let stored = db.match_with_uuid(id.trim().parse().map_err(|_| missing())?).await?.ok_or_else(missing)?;
    if let (Some(true), Some(tournament)) = (stored.tournament_hidden, stored.tournament_uuid) {
        db.visible_tournament(tournament, viewer).await?.ok_or_else(missing)?;
    }
    if let (Some(true), Some(contest)) = (stored.contest_hidden, stored.contest_uuid) {
        db.visible_contest(contest, viewer).await?.ok_or_else(missing)?;
    }
    Ok(stored)
}

pub async fn find_tournament(db: &mut Conn, viewer: Viewer<'_>, id: &str) -> Result<Tournament> {
    // The advice is given for every id, so that it does not reveal which hidden tournaments exist.
    let advice = if viewer.is_none() { "; if it is a hidden one, log in first" } else { "" };
    let missing = || Error::NotFound(format!("there is no tournament {}{advice}", names::quoted(id)));
    db.visible_tournament(id.trim().parse().map_err(|_| missing())?, viewer).await?.ok_or_else(missing)
}

pub fn organises(user: &User, tournament: &Tournament) -> bool {
    user.admin || user.id == tournament.owner_id
}

pub async fn find_own_tournament(db: &mut Conn, user: &User, id: &str) -> Result<Tournament> {
    let tournament = find_tournament(db, Some(user), id).await?;
    if organises(user, &tournament) {
        Ok(tournament)
    } else {
        Err(Error::Forbidden(format!("only its organiser, {}, may do this", tournament.owner)))
    }
}

pub async fn find_contest(db: &mut Conn, viewer: Viewer<'_>, id: &str) -> Result<Contest> {
    let advice = if viewer.is_none() { "; if it is a hidden one, log in first" } else { "" };
    let missing = || Error::NotFound(format!("there is no contest {}{advice}", names::quoted(id)));
    db.visible_contest(id.trim().parse().map_err(|_| missing())?, viewer).await?.ok_or_else(missing)
}

pub fn organises_contest(user: &User, contest: &Contest) -> bool {
    user.admin || user.id == contest.owner_id
}

pub async fn find_own_contest(db: &mut Conn, user: &User, id: &str) -> Result<Contest> {
    let contest = find_contest(db, Some(user), id).await?;
    if organises_contest(user, &contest) {
        Ok(contest)
    } else {
        Err(Error::Forbidden(format!("only its organiser, {}, may do this", contest.owner)))
    }
}

pub async fn lock_own_contest(tx: &mut Transaction, user: &User, id: &str) -> Result<Contest> {
    let row = find_own_contest(tx, user, id).await?.id;
    Ok(tx.lock_contest(row).await?)
}

/// Only the organiser and the member may look a member up, so that nobody else learns who is one.
pub async fn find_member(db: &mut Conn, user: &User, contest: &Contest, name: &str) -> Result<Member> {
    let name = if name == "me" { &user.name } else { name };
    if !organises_contest(user, contest) && !user.name.eq_ignore_ascii_case(name.trim()) {
        return Err(Error::Forbidden(format!("only its organiser, {}, may do this for another member", contest.owner)));
    }
    let missing = || Error::NotFound(format!("no member of this contest has the user name {}", names::quoted(name)));
    let found = db.user_named(name).await?.ok_or_else(missing)?;
    db.member(contest.id, found.id).await?.ok_or_else(missing)
}

/// As `find_contest`, but the code to join with also shows a hidden contest.
pub async fn find_contest_with_code(
    db: &mut Conn,
    viewer: Viewer<'_>,
    id: &str,
    code: Option<&str>,
) -> Result<Contest> {
    if let (Some(code), Ok(uuid)) = (code, id.trim().parse())
        && let Some(contest) = db.contest_with_uuid(uuid).await?
        && contest.rules.joining != Joining::Roster
        && contest.join_code == code.trim()
    {
        return Ok(contest);
    }
    find_contest(db, viewer, id).await
}
