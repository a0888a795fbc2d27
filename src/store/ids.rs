//! The ids of rows. Each table has its own type, so that one kind of id cannot be passed for another.

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, sqlx::Type)]
        #[sqlx(transparent)]
        pub struct $name(pub i64);

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }

        super::arguments::encoded_by_sqlx!($name);
    )*};
}

impl From<UserId> for crate::platform::Requester {
    fn from(id: UserId) -> Self {
        Self::User(id.0)
    }
}

ids! {
    BotId,
    ContestId,
    DeliveryId,
    MatchId,
    MeetingId,
    MemberId,
    OfferId,
    /// Stands for one process in leases. It is drawn at random when the process starts.
    ProcessId,
    RulingId,
    TokenId,
    TournamentId,
    UserId,
    VersionId,
    WebhookId,
    WorkerId,
}

/// No name may hold a `~`, so nobody can take a placeholder.
const BOT_PLACEHOLDER: &str = "removed~";

impl BotId {
    /// The name that always finds this bot once it has been removed.
    pub fn placeholder(self) -> String {
        format!("{BOT_PLACEHOLDER}{self}")
    }

    pub fn of_placeholder(name: &str) -> Option<Self> {
        name.trim().strip_prefix(BOT_PLACEHOLDER)?.parse().ok().map(Self)
    }
}

impl UserId {
    /// The name that the account gets when it is deleted.
    pub fn placeholder(self) -> String {
        format!("deleted~{self}")
    }
}
