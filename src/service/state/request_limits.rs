//! Limits on how often one client may try something. They are kept per process.

use std::net::{IpAddr, Ipv6Addr};
use std::num::NonZeroU32;
use std::time::Duration;

use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

use crate::service::{Error, Result};
use crate::store::User;

pub struct RequestLimits {
    sign_ups: Limiter,
    logins_by_address: Limiter,
    logins_by_name: Limiter,
    guesses: Limiter,
    sign_in_steps: Limiter,
    probes: Limiter,
    creations: Limiter,
}

struct Limiter {
    what: &'static str,
    by_key: DefaultKeyedRateLimiter<String>,
}

impl Limiter {
    /// `burst` at once, and then one every `seconds`.
    fn new(what: &'static str, burst: u32, seconds: f64) -> Self {
        let quota = Quota::with_period(Duration::from_secs_f64(seconds)).zip(NonZeroU32::new(burst));
        let (quota, burst) = quota.expect("limits are positive");
        Self { what, by_key: RateLimiter::keyed(quota.allow_burst(burst)) }
    }

    fn take(&self, key: String) -> Result<()> {
        if fastrand::u16(..1_000) == 0 {
            self.by_key.retain_recent();
        }
        self.by_key.check_key(&key).map_err(|not_until| {
            let retry_after = Duration::from_secs(not_until.wait_time_from(self.by_key.clock().now()).as_secs() + 1);
            Error::TooMany {
                cause: format!("too many {}: try again in {} s", self.what, retry_after.as_secs()),
                retry_after,
            }
        })
    }
}

impl Default for RequestLimits {
    fn default() -> Self {
        Self {
            // A whole class may sit behind one address.
            sign_ups: Limiter::new("sign-ups from this address", 100, 36.0),
            logins_by_address: Limiter::new("logins from this address", 200, 1.0),
            logins_by_name: Limiter::new("logins to this account", 100, 3.0),
            guesses: Limiter::new("logins to this account from this address", 10, 15.0),
            // A sign-in has two steps.
            sign_in_steps: Limiter::new("sign-ins from this address", 400, 0.5),
            probes: Limiter::new("test calls to bots and webhooks", 100, 1.0),
            creations: Limiter::new("new matches, tournaments and versions", 300, 0.5),
        }
    }
}

/// IPv6 addresses are grouped by their /64 network, since one customer usually has a whole one.
pub(super) fn client(address: IpAddr) -> String {
    match address.to_canonical() {
        IpAddr::V6(address) => format!("{}/64", Ipv6Addr::from_bits(address.to_bits() >> 64 << 64)),
        address => address.to_string(),
    }
}

impl RequestLimits {
    pub fn sign_up(&self, address: IpAddr) -> Result<()> {
        self.sign_ups.take(client(address))
    }

    pub fn login(&self, address: IpAddr, name: &str) -> Result<()> {
        let name: String = name.trim().to_lowercase().chars().take(64).collect();
        self.logins_by_address.take(client(address))?;
        self.guesses.take(format!("{} {name}", client(address)))?;
        self.logins_by_name.take(name)
    }

    pub fn sign_in_step(&self, address: IpAddr) -> Result<()> {
        self.sign_in_steps.take(client(address))
    }

    pub fn probe(&self, user: &User) -> Result<()> {
        if user.admin { Ok(()) } else { self.probes.take(user.id.to_string()) }
    }

    pub fn create(&self, user: &User) -> Result<()> {
        if user.admin { Ok(()) } else { self.creations.take(user.id.to_string()) }
    }
}
