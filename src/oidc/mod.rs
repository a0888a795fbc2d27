//! Sign-in through an OpenID Connect provider: the authorisation code flow, with PKCE. It knows nothing of accounts.

mod failure;
mod provider;
mod transport;

pub use failure::Failure;
pub use provider::{Attempt, Callback, Identity, Provider, ProviderConfig};
