//! A bot over HTTP. From the top down: `player` applies a match's allowance for waiting, `wake` waits
//! for a bot that is asleep, `exchange` makes one timed request, `caller` speaks HTTP on a
//! connection, and `connect` opens one. `webhook` sends an event by the same way.

mod address;
mod availability;
mod blame;
mod bot_url;
mod caller;
mod connect;
mod credentials;
mod error;
mod exchange;
mod headers;
mod limiter;
mod player;
mod resolver;
mod response;
mod signing;
mod stalls;
mod wake;
mod webhook;

pub use address::AddressGuard;
pub use availability::{Availabilities, Availability};
pub use bot_url::BotUrl;
pub use caller::Caller;
pub use connect::tls_config;
pub use credentials::{Credentials, SharedCredentials};
pub use exchange::Remote;
pub use headers::{CustomHeaders, parse_header};
pub use limiter::{CallLimiter, CallLimiters, CallLimits, HostQueue, LANES, parse_rate};
pub use signing::{Secret, Signer};
pub use wake::LONGEST_WAKE;
pub use webhook::Receipt;
