//! Starts a launcher, and orders children from it.

use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use rustix::process::{Pid, Resource, Rlimit, getpriority_process, prlimit, setpriority_process};
use tokio::io::{AsyncReadExt, Interest};
use tokio::net::UnixStream;
use tokio::process::{Child, Command};
use tokio::sync::mpsc;

use super::messages::{DESCRIPTORS, END, START};
use crate::protocol::text;

const LONGEST_START: Duration = Duration::from_secs(60);
/// Bots give way to botyard's own work, which keeps other bots' clocks. Theirs count CPU time, so they lose nothing.
const NICENESS: i32 = 5;

pub struct Launcher {
    orders: mpsc::UnboundedSender<Order>,
    next_number: AtomicU64,
}

struct Order {
    letter: u8,
    number: u64,
    descriptors: Vec<OwnedFd>,
}

/// Dropping it ends the child. Until then the launcher does not reap it, so its id cannot pass to another process.
pub struct Launched {
    orders: mpsc::UnboundedSender<Order>,
    number: u64,
}

impl Drop for Launched {
    fn drop(&mut self) {
        let _ = self.orders.send(Order { letter: END, number: self.number, descriptors: Vec::new() });
    }
}

impl Launcher {
    /// The launcher exits when its socket closes, however botyard ends, and the kernel then kills its children.
    pub async fn start(mut command: Command) -> io::Result<Self> {
        let (mut socket, theirs) = UnixStream::pair()?;
        let theirs = theirs.into_std()?;
        theirs.set_nonblocking(false)?;
        // In a group of its own, Ctrl-C does not reach it before botyard has wound down.
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::piped()).process_group(0);
        let mut process = command.current_dir("/").spawn()?;
        drop(command);
        if !tokio::time::timeout(LONGEST_START, socket.read_u8()).await.is_ok_and(|ready| ready.is_ok()) {
            process.start_kill()?;
            let said = process.wait_with_output().await?.stderr;
            return Err(io::Error::other(format!("it did not start: {}", last_line(&said))));
        }
        set_inherited_limits(&process)?;
        let (orders, inbox) = mpsc::unbounded_channel();
        tokio::spawn(deliver(inbox, socket, process));
        Ok(Self { orders, next_number: AtomicU64::new(0) })
    }

    pub fn is_running(&self) -> bool {
        !self.orders.is_closed()
    }

    /// If the launcher has ended, the descriptors are closed, and whoever reads their other ends finds out.
    pub fn launch(&self, descriptors: [OwnedFd; DESCRIPTORS]) -> Launched {
        let number = self.next_number.fetch_add(1, Ordering::Relaxed);
        let _ = self.orders.send(Order { letter: START, number, descriptors: descriptors.into() });
        Launched { orders: self.orders.clone(), number }
    }
}

pub fn last_line(output: &[u8]) -> String {
    text::excerpt(text::decode(output).trim().lines().last().unwrap_or("it printed nothing"), 300)
}

fn set_inherited_limits(launcher: &Child) -> io::Result<()> {
    let pid = launcher.id().and_then(|id| Pid::from_raw(id as i32)).ok_or(io::ErrorKind::NotFound)?;
    prlimit(Some(pid), Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    setpriority_process(Some(pid), getpriority_process(None)? + NICENESS)?;
    // If the machine runs out of memory, the kernel should kill a bot and not the server. Some containers forbid this.
    let _ = std::fs::write(format!("/proc/{}/oom_score_adj", pid.as_raw_pid()), "1000");
    Ok(())
}

/// Runs until the launcher ends, or until nothing can send it orders.
async fn deliver(mut inbox: mpsc::UnboundedReceiver<Order>, socket: UnixStream, mut process: Child) {
    let send_all = async {
        while let Some(order) = inbox.recv().await {
            if socket.async_io(Interest::WRITABLE, || order.send(&socket)).await.is_err() {
                break;
            }
        }
    };
    tokio::select! {
        () = send_all => {}
        status = process.wait() => tracing::warn!(?status, "a sandbox's launcher ended; the next bot will start another"),
    }
}

impl Order {
    fn send(&self, socket: &UnixStream) -> io::Result<usize> {
        let descriptors: Vec<_> = self.descriptors.iter().map(AsFd::as_fd).collect();
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(DESCRIPTORS))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        if !descriptors.is_empty() {
            control.push(SendAncillaryMessage::ScmRights(&descriptors));
        }
        let message = [&[self.letter][..], &self.number.to_le_bytes()].concat();
        Ok(sendmsg(socket, &[IoSlice::new(&message)], &mut control, SendFlags::NOSIGNAL)?)
    }
}
