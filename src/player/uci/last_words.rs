//! What an engine last said outside the protocol's answers, which is often the only sign of why it exited.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::ChildStderr;

use crate::protocol::text;

/// Stockfish takes this many lines to say that its network is missing.
const MAX_LINES: usize = 5;
const MAX_CHARS: usize = 300;
const MAX_READ_BYTES: u64 = 64 << 10;

#[derive(Clone, Default)]
pub struct LastWords(Arc<Mutex<VecDeque<String>>>);

impl LastWords {
    pub fn hear_output(&self, line: &str) {
        match line.split(' ').next().unwrap_or_default() {
            // What came before an answer did not stop the engine, so only the last of it stays.
            "uciok" | "readyok" | "bestmove" => {
                let mut lines = self.0.lock();
                let stale = lines.len().saturating_sub(1);
                lines.drain(..stale);
            }
            "info" => line.strip_prefix("info string ").into_iter().for_each(|message| self.add(message)),
            "id" | "option" => {}
            _ => self.add(line),
        }
    }

    /// Passes the engine's standard error on to botyard's own, until it is closed.
    pub async fn hear_errors(self, errors: ChildStderr) {
        let (mut errors, mut own, mut line) = (BufReader::new(errors), tokio::io::stderr(), Vec::new());
        while let Ok(1..) = (&mut errors).take(MAX_READ_BYTES).read_until(b'\n', &mut line).await {
            self.add(&String::from_utf8_lossy(&line));
            let _ = own.write_all(&line).await.and(own.flush().await);
            line.clear();
        }
    }

    fn add(&self, line: &str) {
        let mut lines = self.0.lock();
        lines.extend(Some(text::excerpt(line.trim(), MAX_CHARS)).filter(|line| !line.is_empty()));
        if lines.len() > MAX_LINES {
            lines.pop_front();
        }
    }

    /// The end of a sentence about the engine. Empty if it said nothing.
    pub fn as_clause(&self) -> String {
        let lines: Vec<_> = self.0.lock().iter().cloned().collect();
        if lines.is_empty() { String::new() } else { format!("; it last said: {}", lines.join(" | ")) }
    }
}
