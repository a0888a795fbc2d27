//! What a call carries to show that it may be made: signatures, and the owner's own headers.

use std::sync::Arc;

use http::HeaderMap;
use parking_lot::RwLock;

use super::{CustomHeaders, Signer};

use crate::protocol::BotRequest;

#[derive(Clone, Default)]
pub struct Credentials {
    pub signer: Option<Signer>,
    pub headers: CustomHeaders,
}

impl Credentials {
    pub fn add_to(&self, headers: &mut HeaderMap, request: &BotRequest) {
        self.headers.add_to(headers);
        if let Some(signer) = &self.signer {
            headers.extend(signer.headers(request.match_id, request.turn, &request.body));
        }
    }
}

/// Credentials that can be replaced while matches use them. Clones see the same ones.
#[derive(Clone, Default)]
pub struct SharedCredentials(Arc<RwLock<Arc<Credentials>>>);

impl SharedCredentials {
    pub fn get(&self) -> Arc<Credentials> {
        self.0.read().clone()
    }

    pub fn set(&self, credentials: Credentials) {
        *self.0.write() = Arc::new(credentials);
    }

    pub fn has_other_holders(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

impl From<Credentials> for SharedCredentials {
    fn from(credentials: Credentials) -> Self {
        Self(Arc::new(RwLock::new(Arc::new(credentials))))
    }
}
