//! Talks in lines to a bot's process, and gathers what it prints meanwhile.

use std::convert::Infallible;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe::{Receiver, Sender};

use crate::protocol::{MAX_REPLY_BYTES, text};

/// What a pipe holds on Linux.
const PIPE_BYTES: usize = 64 * 1024;

pub struct Pipes {
    requests: Sender,
    replies: BufReader<Receiver>,
    log: Log,
}

pub enum Heard {
    /// Without its line break.
    Line(Vec<u8>),
    TooLong,
    /// The process has ended, or closed its end.
    Closed,
}

struct Log {
    pipe: Receiver,
    kept: Vec<u8>,
    most_bytes: usize,
    is_cut: bool,
}

impl Pipes {
    pub fn new(requests: Sender, replies: Receiver, log: Receiver, log_bytes: usize) -> Self {
        let log = Log { pipe: log, kept: Vec::new(), most_bytes: log_bytes, is_cut: false };
        Self { requests, replies: BufReader::new(replies), log }
    }

    /// Writes `message`, which may be empty, and reads a line. Once this is cancelled, only the log is of use.
    pub async fn exchange(&mut self, message: &[u8]) -> Heard {
        let talk = async {
            // A process that has stopped reading may still have said why.
            let _ = self.requests.write_all(message).await;
            let mut line = Vec::new();
            let _ = (&mut self.replies).take(MAX_REPLY_BYTES as u64 + 1).read_until(b'\n', &mut line).await;
            match line.pop_if(|last| *last == b'\n') {
                Some(_) => Heard::Line(line),
                None if line.len() > MAX_REPLY_BYTES => Heard::TooLong,
                None => Heard::Closed,
            }
        };
        tokio::select! {
            biased;
            heard = talk => heard,
            never = self.log.gather() => match never {},
        }
    }

    /// Drops what came after the last reply, so that it is not taken for the next.
    pub fn discard_unread(&mut self) {
        self.replies.consume(self.replies.buffer().len());
        let _ = rustix::io::read(self.replies.get_ref(), &mut [0; 4096]);
    }

    /// What the process has printed since this was last called.
    pub fn take_log(&mut self) -> Option<String> {
        let log = &mut self.log;
        // This reads past tokio, which may not have heard yet of what was printed just before the reply.
        let _ = log.read(|pipe, buffer| Ok(rustix::io::read(pipe, buffer)?));
        let mut printed = text::excerpt(String::from_utf8_lossy(&std::mem::take(&mut log.kept)).trim_end(), usize::MAX);
        if std::mem::take(&mut log.is_cut) {
            printed += &format!("\n[cut after {} KiB]", log.most_bytes >> 10);
        }
        Some(printed).filter(|printed| !printed.is_empty())
    }
}

impl Log {
    fn read(&mut self, read: impl FnOnce(&Receiver, &mut [u8]) -> std::io::Result<usize>) -> std::io::Result<usize> {
        thread_local!(static BUFFER: std::cell::RefCell<Vec<u8>> = vec![0; PIPE_BYTES].into());
        BUFFER.with_borrow_mut(|buffer| {
            let length = read(&self.pipe, buffer)?;
            let room = self.most_bytes - self.kept.len();
            self.kept.extend(&buffer[..length.min(room)]);
            self.is_cut |= length > room;
            Ok(length)
        })
    }

    /// Keeps the pipe from filling up, which would stop the process.
    async fn gather(&mut self) -> Infallible {
        while self.pipe.readable().await.is_ok() && !matches!(self.read(Receiver::try_read), Ok(0)) {
            // A flood must not keep this task from watching the bot's clock.
            tokio::task::yield_now().await;
        }
        std::future::pending().await
    }
}
