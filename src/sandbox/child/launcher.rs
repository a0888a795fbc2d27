//! The launcher for JavaScript and WebAssembly. It has one thread, which makes it safe to fork.
#![allow(unsafe_code, reason = "no safe interface forks, or applies a Landlock ruleset from another process")]

use std::collections::HashMap;
use std::convert::Infallible;
use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rustix::io::Errno;
use rustix::net::sockopt::{Timeout, set_socket_timeout};
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use rustix::process::{
    Pid, Signal, WaitOptions, getpid, getppid, kill_process, set_parent_process_death_signal, waitpid,
};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout, stdin};

use super::channel::Channel;
use super::javascript::JavaScript;
use super::{game_check, probe, webassembly};
use crate::code::Language;
use crate::sandbox::confinement::read_filter;
use crate::sandbox::messages::{DESCRIPTORS, END, Job, ORDER_BYTES, START};

const REAP_EVERY: Duration = Duration::from_millis(200);

/// Serves orders until botyard ends, and then removes `scratch`.
pub fn run(scratch: &Path) -> ! {
    let outcome = serve();
    if outcome.is_ok() {
        let _ = std::fs::remove_dir_all(scratch);
    }
    exit(outcome)
}

fn exit<T>(outcome: Result<T>) -> ! {
    std::process::exit(outcome.inspect_err(|error| eprintln!("{error:#}")).is_err().into())
}

fn serve() -> Result<()> {
    // SAFETY: nothing in this process owns a descriptor yet. Any that are open came from whoever started botyard.
    ensure!(unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) } == 0, "cannot close inherited files");
    // Never dropped, since a child goes on using it.
    let javascript = Box::leak(Box::new(JavaScript::new()?));
    let (mut children, mut dying, launcher) = (HashMap::new(), Vec::new(), getpid());
    set_socket_timeout(stdin(), Timeout::Recv, Some(REAP_EVERY))?;
    rustix::io::write(stdin(), b"R")?;
    loop {
        dying.retain(|&pid| matches!(waitpid(Some(pid), WaitOptions::NOHANG), Ok(None)));
        let ([letter, number @ ..], descriptors) = match receive() {
            Ok(order) => order,
            Err(Errno::AGAIN | Errno::INTR) => continue,
            Err(error) => return Err(error.into()),
        };
        match (letter, descriptors.try_into()) {
            // SAFETY: this process has one thread, so the child finds no lock held and no data half changed.
            (START, Ok(descriptors)) => match unsafe { libc::fork() } {
                0 => exit(become_bot(launcher, descriptors, javascript)),
                pid => children.extend(Pid::from_raw(pid.max(0)).map(|pid| (number, pid))),
            },
            (START, Err(_)) => {}
            (END, _) => dying.extend(children.remove(&number).inspect(|&pid| _ = kill_process(pid, Signal::KILL))),
            _ => return Ok(()),
        }
    }
}

/// The order is all zeros once botyard has closed the socket.
fn receive() -> rustix::io::Result<([u8; ORDER_BYTES], Vec<OwnedFd>)> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(DESCRIPTORS))];
    let (mut order, mut control) = ([0; ORDER_BYTES], RecvAncillaryBuffer::new(&mut space));
    recvmsg(stdin(), &mut [IoSliceMut::new(&mut order)], &mut control, RecvFlags::empty())?;
    let descriptors = control.drain().flat_map(|message| match message {
        RecvAncillaryMessage::ScmRights(descriptors) => descriptors.collect(),
        _ => Vec::new(),
    });
    Ok((order, descriptors.collect()))
}

fn become_bot(launcher: Pid, descriptors: [OwnedFd; DESCRIPTORS], javascript: &JavaScript) -> Result<Infallible> {
    let [requests, replies, log, ruleset] = descriptors;
    dup2_stdin(std::fs::File::open("/dev/null")?)?;
    dup2_stdout(&log)?;
    dup2_stderr(log)?;
    set_parent_process_death_signal(Some(Signal::KILL))?;
    ensure!(getppid() == Some(launcher), "the launcher has ended");

    let mut channel = Channel::new(requests, replies);
    channel.say(format!("pid {}", getpid().as_raw_pid()).as_bytes());
    let job: Job = serde_json::from_str(&channel.read_line())?;
    std::env::set_current_dir(&job.folder)?;
    if let Some(filter) = &job.filter {
        confine(&ruleset, filter)?;
    }
    drop(ruleset);
    channel.say(b"confined");

    fastrand::seed(job.seed);
    match (job.language, job.game_check) {
        (_, Some(plan)) => game_check::run(&job.entry, plan, channel)?,
        (Some(Language::JavaScript), _) => javascript.play(&job, channel),
        (Some(Language::WebAssembly), _) => webassembly::play(&job, channel),
        (Some(Language::Python) | None, _) => probe::run(channel),
    }
    std::process::exit(0)
}

fn confine(ruleset: &OwnedFd, filter: &str) -> Result<()> {
    rustix::thread::set_no_new_privs(true)?;
    // SAFETY: the call takes an open descriptor and flags, and touches no memory.
    let restricted = unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) };
    ensure!(restricted == 0, "Landlock refused: {}", io::Error::last_os_error());
    seccompiler::apply_filter(&read_filter(filter)?).context("seccomp refused")
}
