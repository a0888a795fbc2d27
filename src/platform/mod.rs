//! What the layers above need from the machine: threads for long computations, and random bytes.

mod error;
mod fair_queue;
mod pool;
mod random;

pub use error::PlatformError;
pub use fair_queue::Requester;
pub use pool::{Permit, Pool};
pub use random::os_random;
