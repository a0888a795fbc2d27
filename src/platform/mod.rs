//! What the layers above need from the machine: threads for long computations, random bytes, and compressed files.

mod error;
mod fair_queue;
mod pool;
mod random;
pub mod unpack;

pub use error::PlatformError;
pub use fair_queue::Requester;
pub use pool::{Permit, Pool};
pub use random::os_random;
