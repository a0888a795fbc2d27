//! Where people find an opponent: offers that anyone can join, and each game's duty bot.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::capacity::CONNECTED_MS;
use super::games::{appointed_duty_bot, require_offered};
use super::lookup::{find_own_bot, write_as};
use super::matches::{CreatedMatch, Participant};
use super::{App, Error, Page, Paging, Result, names, now, player_lookup};
use crate::engine::BuiltIn;
use crate::game::{GameId, Options, Perspective, Seat, Setup};
use crate::protocol::{Settings, Timestamp};
use crate::store::{Bot, BotKind, CallBudget, Conn, Json, Offer, User};

const MOST_OFFERS_PER_USER: usize = 20;
const FIRST_DUTY_LEVEL: u32 = 3;
/// The level at which a remote duty bot has the game's usual move time.
const USUAL_DUTY_LEVEL: u32 = 5;

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewOffer {
    pub game: GameId,
    #[schema(value_type = Option<Object>)]
    pub options: Option<Options>,
    /// A bot of yours that plays instead of you.
    pub bot: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct OfferView {
    #[schema(value_type = String)]
    pub id: Uuid,
    pub game: GameId,
    #[schema(value_type = Object)]
    pub options: Options,
    /// The names of secret options that are set, and left out of `options`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hidden_options: Vec<String>,
    pub owner: String,
    pub bot: Option<String>,
    pub created_at: Timestamp,
    /// The match, once someone has joined.
    #[serde(rename = "match")]
    #[schema(value_type = Option<String>)]
    pub match_id: Option<Uuid>,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Joining {
    /// A bot of yours that plays instead of you.
    pub bot: Option<String>,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DutyChallenge {
    /// Your seat; by default, either.
    #[schema(value_type = Option<u8>, maximum = 1)]
    pub seat: Option<Seat>,
    #[schema(value_type = Option<Object>)]
    pub options: Option<Options>,
}

impl From<Offer> for OfferView {
    fn from(offer: Offer) -> Self {
        let setup = Setup { game: offer.game, options: offer.options.0, start: None };
        Self {
            id: offer.uuid,
            game: offer.game,
            options: setup.options_for(Perspective::Spectator),
            hidden_options: setup.options_hidden_from(Perspective::Spectator),
            owner: offer.user_name,
            bot: offer.bot_name,
            created_at: offer.created_at,
            match_id: offer.match_uuid,
        }
    }
}

async fn find(db: &mut Conn, id: &str) -> Result<Offer> {
    let missing = || Error::NotFound(format!("there is no offer {}: it may have been withdrawn", names::quoted(id)));
    db.offer(id.trim().parse().map_err(|_| missing())?).await?.ok_or_else(missing)
}

async fn own_bot(db: &mut Conn, user: &User, game: GameId, name: Option<&str>) -> Result<Option<Bot>> {
    let Some(name) = name else { return Ok(None) };
    let bot = find_own_bot(db, user, name).await?;
    if bot.game.name() == game.name() {
        Ok(Some(bot))
    } else {
        Err(Error::invalid("bot", format!("{} plays {}, not {game}", bot.name, bot.game)))
    }
}

fn seated<'a>(first: Participant<'a>, second: Participant<'a>, first_seat: Option<Seat>) -> [Participant<'a>; 2] {
    if first_seat.map_or_else(fastrand::bool, |seat| seat == Seat::FIRST) { [first, second] } else { [second, first] }
}

impl App {
    /// Those that can be joined, oldest first.
    pub async fn offers(&self, game: Option<GameId>, paging: &Paging) -> Result<Page<OfferView>> {
        let window = paging.window()?;
        let offers = self.store.read().await?.open_offers(game, now().plus_ms(-CONNECTED_MS), window).await?;
        Ok(Page::of(offers, window, |offer| offer.id.0).map(OfferView::from))
    }

    pub async fn offer(&self, id: &str) -> Result<OfferView> {
        Ok(find(&mut self.store.read().await?, id).await?.into())
    }

    pub async fn make_offer(&self, user: &User, form: NewOffer) -> Result<OfferView> {
        require_offered(form.game)?;
        let setup =
            Setup::new(form.game, &form.options.unwrap_or_default(), None).map_err(Error::in_field("options"))?;
        self.request_limits.create(user)?;
        let mut tx = write_as(&self.store, user).await?;
        let bot = own_bot(&mut tx, user, form.game, form.bot.as_deref()).await?;
        if tx.count_open_offers_by(user.id).await? >= MOST_OFFERS_PER_USER {
            return Err(Error::Conflict(format!(
                "you have {MOST_OFFERS_PER_USER} open offers, the most allowed: withdraw one first"
            )));
        }
        let offer = Offer {
            id: Default::default(),
            uuid: Uuid::now_v7(),
            game: form.game,
            options: Json(setup.options),
            user_id: user.id,
            user_name: user.name.clone(),
            bot_id: bot.as_ref().map(|bot| bot.id),
            bot_name: bot.map(|bot| bot.name),
            created_at: now(),
            match_uuid: None,
        };
        tx.insert_offer(&offer).await?;
        tx.commit().await?;
        Ok(offer.into())
    }

    pub async fn withdraw_offer(&self, user: &User, id: &str) -> Result<()> {
        let mut tx = self.store.write_for(user.id).await?;
        let offer = find(&mut tx, id).await?;
        if offer.user_id != user.id && !user.admin {
            return Err(Error::Forbidden(format!("only {} may withdraw this offer", offer.user_name)));
        }
        if !tx.delete_offer(offer.id).await?
            && let Some(started) = find(&mut tx, id).await?.match_uuid
        {
            return Err(Error::Conflict(format!("someone has joined: the match is {started}")));
        }
        Ok(tx.commit().await?)
    }

    /// Seats are drawn at random.
    pub async fn join_offer(&self, user: &User, id: &str, form: Joining) -> Result<CreatedMatch> {
        let taken = || Error::Conflict("someone else has joined this offer: choose another".to_owned());
        let mut tx = write_as(&self.store, user).await?;
        let offer = find(&mut tx, id).await?;
        let guest_bot = own_bot(&mut tx, user, offer.game, form.bot.as_deref()).await?;
        if offer.match_uuid.is_some() {
            return Err(taken());
        }
        if offer.user_id == user.id && offer.bot_id == guest_bot.as_ref().map(|bot| bot.id) {
            return Err(Error::Conflict("this is your own offer: wait for someone to join it".to_owned()));
        }
        let host_bot = tx.bots_with_ids(offer.bot_id.into_iter().collect()).await?.pop();
        let host = host_bot.as_ref().map_or(Participant::Person { id: offer.user_id, name: &offer.user_name }, |bot| {
            Participant::bot(bot, CallBudget::Own)
        });
        let guest = guest_bot.as_ref().map_or(Participant::Person { id: user.id, name: &user.name }, |bot| {
            Participant::bot(bot, CallBudget::Own)
        });
        let setup = Setup { game: offer.game, options: offer.options.0.clone(), start: None };
        let created = self
            .start_single(&mut tx, user, setup, Settings::usual(offer.game), seated(host, guest, None), None)
            .await?;
        if !tx.take_offer(offer.id, created.record.id).await? {
            // This says so if it was withdrawn instead.
            find(&mut tx, id).await?;
            return Err(taken());
        }
        tx.commit().await?;
        Ok(created)
    }

    /// The level at which the duty bot will next play `user`.
    pub async fn duty_level(&self, user: &User, game: GameId) -> Result<u32> {
        Ok(self.store.read().await?.duty_level(user.id, game).await?.unwrap_or(FIRST_DUTY_LEVEL))
    }

    /// Starts at once: if the duty bot cannot play, the built-in engine stands in.
    pub async fn play_duty_bot(&self, user: &User, game: GameId, form: DutyChallenge) -> Result<CreatedMatch> {
        let setup = Setup::new(game, &form.options.unwrap_or_default(), None).map_err(Error::in_field("options"))?;
        let level = self.duty_level(user, game).await?;
        let mut tx = write_as(&self.store, user).await?;
        let bot = match appointed_duty_bot(&mut tx, game).await?.filter(|appointed| appointed.cannot_play.is_none()) {
            Some(appointed) => appointed.bot,
            None => {
                let engine = BuiltIn::level(game, level).unwrap_or_else(|| BuiltIn::heuristic(game));
                player_lookup::built_in_row(&mut tx, game, engine).await?
            }
        };
        let mut settings = Settings::usual(game);
        if bot.kind != BotKind::BuiltIn {
            // The time is advice on how hard to think: the large bank spares a bot that ignores it.
            let scale = f64::from(level) / f64::from(USUAL_DUTY_LEVEL) * (0.9 + 0.2 * fastrand::f64());
            (settings.move_ms, settings.bank_ms) = ((f64::from(settings.move_ms) * scale) as u32, 120_000);
        }
        let sides = seated(
            Participant::Person { id: user.id, name: &user.name },
            Participant::bot(&bot, CallBudget::Guest),
            form.seat,
        );
        let created = self.start_single(&mut tx, user, setup, settings, sides, Some(level)).await?;
        tx.commit().await?;
        Ok(created)
    }
}
