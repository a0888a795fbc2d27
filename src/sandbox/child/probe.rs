//! Tests the built-in launcher's confinement, as `probe.py` tests Python's. The note names what was not refused.

use std::net::{Ipv4Addr, UdpSocket};
use std::path::PathBuf;

use serde::Deserialize;

use super::channel::Channel;

#[derive(Deserialize)]
struct Request {
    canary: PathBuf,
    too_many_bytes: usize,
}

pub fn run(mut channel: Channel) {
    channel.say(b"loaded");
    let Ok(Request { canary, too_many_bytes }) = serde_json::from_str(&channel.next_request()) else { return };
    let mut memory = Vec::<u8>::new();
    let attempts = [
        ("read a file outside its folder", std::fs::read(canary).is_ok()),
        ("write a file", std::fs::write("written", "").is_ok()),
        ("open a socket", UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).is_ok()),
        ("pass its memory limit", std::hint::black_box(&mut memory).try_reserve(too_many_bytes).is_ok()),
    ];
    let succeeded: Vec<_> = attempts.into_iter().filter_map(|(what, has_worked)| has_worked.then_some(what)).collect();
    channel.reply(serde_json::json!({"index": 0, "note": succeeded.join(", ")}).to_string().as_bytes());
}
