//! The part of WASI preview 1 that a bot needs. Standard input carries requests, and standard output replies.

use std::collections::VecDeque;
use std::io::Read;
use std::time::SystemTime;

use wasmi::errors::LimiterError;
use wasmi::errors::LinkerError;
use wasmi::{Caller, Error, Extern, Linker, ResourceLimiter};

use super::channel::{Channel, cpu_time, log};
use crate::protocol::MAX_REPLY_BYTES;

pub const MODULE: &str = "wasi_snapshot_preview1";
pub const FUNCTIONS: [&str; 16] = [
    "args_get",
    "args_sizes_get",
    "clock_res_get",
    "clock_time_get",
    "environ_get",
    "environ_sizes_get",
    "fd_close",
    "fd_fdstat_get",
    "fd_prestat_dir_name",
    "fd_prestat_get",
    "fd_read",
    "fd_seek",
    "fd_write",
    "proc_exit",
    "random_get",
    "sched_yield",
];

const SUCCESS: u32 = 0;
const BAD_DESCRIPTOR: u32 = 8;
const BAD_ADDRESS: u32 = 21;
const NOT_SEEKABLE: u32 = 70;
const REAL_TIME_CLOCK: u32 = 0;
/// A character device without the right to seek is a terminal to libc, which then writes each line at once.
const TERMINAL_STATUS: [u8; 24] = {
    let mut status = [0; 24];
    status[0] = 2;
    status
};
const MOST_TABLE_ELEMENTS: usize = 1 << 20;

pub struct Wasi {
    pub channel: Channel,
    pub memory: MemoryLimit,
    is_loaded: bool,
    unread: VecDeque<u8>,
    /// The reply so far. `None` if none is due, and what is written then goes to the log.
    reply: Option<Vec<u8>>,
}

pub struct MemoryLimit {
    most_bytes: usize,
    pub was_exceeded: bool,
}

impl Wasi {
    pub fn new(channel: Channel, most_bytes: usize) -> Self {
        let memory = MemoryLimit { most_bytes, was_exceeded: false };
        Self { channel, memory, is_loaded: false, unread: VecDeque::new(), reply: None }
    }

    fn read_input(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
        if self.unread.is_empty() {
            if !std::mem::replace(&mut self.is_loaded, true) {
                self.channel.say(b"loaded");
            }
            if self.reply.is_some() {
                return Err(Error::new(
                    "it reads on without having answered: end the reply with a line break, and flush it",
                ));
            }
            (self.unread, self.reply) = (self.channel.next_request().into_bytes().into(), Some(Vec::new()));
        }
        Ok(self.unread.read(buffer).unwrap_or(0))
    }

    fn write_output(&mut self, bytes: &[u8]) {
        let Some(reply) = &mut self.reply else { return log(bytes) };
        let line_end = bytes.iter().position(|&byte| byte == b'\n');
        reply.extend(bytes[..line_end.unwrap_or(bytes.len())].iter().take(MAX_REPLY_BYTES));
        // botyard refuses a reply that is too long, so its end need not be waited for.
        if line_end.is_some() || reply.len() >= MAX_REPLY_BYTES {
            self.channel.reply(reply);
            self.reply = None;
            log(&bytes[line_end.map_or(bytes.len(), |end| end + 1)..]);
        }
    }
}

/// A module's memory. Its methods give `None` for an address outside it.
struct Memory<'a>(&'a mut [u8]);

impl Memory<'_> {
    fn slice(&mut self, address: u32, length: u32) -> Option<&mut [u8]> {
        self.0.get_mut(address as usize..)?.get_mut(..length as usize)
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Option<u32> {
        self.slice(address, bytes.len() as u32)?.copy_from_slice(bytes);
        Some(SUCCESS)
    }

    /// The buffers that an array of `iovec` describes, without the empty ones.
    fn buffers(&mut self, address: u32, count: u32) -> Option<Vec<(u32, u32)>> {
        let words =
            self.slice(address, count.min(1_024) * 8)?.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let words: Vec<_> = words.collect();
        Some(
            words
                .as_chunks()
                .0
                .iter()
                .map(|&[address, length]| (address, length))
                .filter(|buffer| buffer.1 > 0)
                .collect(),
        )
    }
}

/// Runs `function` on the caller's memory, and gives WASI's error number.
fn with_memory(mut caller: Caller<Wasi>, function: impl FnOnce(Memory, &mut Wasi) -> Option<u32>) -> u32 {
    let Some(Extern::Memory(memory)) = caller.get_export("memory") else { return BAD_ADDRESS };
    let (bytes, wasi) = memory.data_and_store_mut(&mut caller);
    function(Memory(bytes), wasi).unwrap_or(BAD_ADDRESS)
}

fn fd_read(caller: Caller<Wasi>, descriptor: u32, buffers: u32, count: u32, result: u32) -> Result<u32, Error> {
    if descriptor != 0 {
        return Ok(BAD_DESCRIPTOR);
    }
    let mut failure = None;
    let status = with_memory(caller, |mut memory, wasi| {
        let mut total = 0;
        for (address, length) in memory.buffers(buffers, count)? {
            total += wasi.read_input(memory.slice(address, length)?).map_err(|error| failure = Some(error)).ok()?;
            if wasi.unread.is_empty() {
                break;
            }
        }
        memory.write(result, &(total as u32).to_le_bytes())
    });
    failure.map_or(Ok(status), Err)
}

fn fd_write(caller: Caller<Wasi>, descriptor: u32, buffers: u32, count: u32, result: u32) -> u32 {
    with_memory(caller, |mut memory, wasi| {
        let mut total = 0_u32;
        for (address, length) in memory.buffers(buffers, count)? {
            match descriptor {
                1 => wasi.write_output(memory.slice(address, length)?),
                2 => log(memory.slice(address, length)?),
                _ => return Some(BAD_DESCRIPTOR),
            }
            total = total.saturating_add(length);
        }
        memory.write(result, &total.to_le_bytes())
    })
}

/// Every clock but the calendar's is the one that moves are timed by.
fn clock_time_get(caller: Caller<Wasi>, clock: u32, _precision: u64, result: u32) -> u32 {
    let time = if clock == REAL_TIME_CLOCK { SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default() } else { cpu_time() };
    with_memory(caller, |mut memory, _| memory.write(result, &(time.as_nanos() as u64).to_le_bytes()))
}

fn random_get(caller: Caller<Wasi>, address: u32, length: u32) -> u32 {
    with_memory(caller, |mut memory, _| {
        memory.slice(address, length)?.fill_with(|| fastrand::u8(..));
        Some(SUCCESS)
    })
}

/// There are no arguments and no environment.
fn empty_list_sizes(caller: Caller<Wasi>, count: u32, bytes: u32) -> u32 {
    with_memory(caller, |mut memory, _| memory.write(count, &[0; 4]).and(memory.write(bytes, &[0; 4])))
}

pub fn define(linker: &mut Linker<Wasi>) -> Result<(), LinkerError> {
    let clock_res_get = |caller: Caller<Wasi>, _clock: u32, result: u32| {
        with_memory(caller, |mut memory, _| memory.write(result, &1_u64.to_le_bytes()))
    };
    let fd_fdstat_get = |caller: Caller<Wasi>, descriptor: u32, result: u32| {
        if descriptor > 2 {
            BAD_DESCRIPTOR
        } else {
            with_memory(caller, |mut memory, _| memory.write(result, &TERMINAL_STATUS))
        }
    };
    linker
        .func_wrap(MODULE, "args_get", |_: u32, _: u32| SUCCESS)?
        .func_wrap(MODULE, "args_sizes_get", empty_list_sizes)?
        .func_wrap(MODULE, "clock_res_get", clock_res_get)?
        .func_wrap(MODULE, "clock_time_get", clock_time_get)?
        .func_wrap(MODULE, "environ_get", |_: u32, _: u32| SUCCESS)?
        .func_wrap(MODULE, "environ_sizes_get", empty_list_sizes)?
        .func_wrap(MODULE, "fd_close", |_: u32| SUCCESS)?
        .func_wrap(MODULE, "fd_fdstat_get", fd_fdstat_get)?
        .func_wrap(MODULE, "fd_prestat_dir_name", |_: u32, _: u32, _: u32| BAD_DESCRIPTOR)?
        .func_wrap(MODULE, "fd_prestat_get", |_: u32, _: u32| BAD_DESCRIPTOR)?
        .func_wrap(MODULE, "fd_read", fd_read)?
        .func_wrap(MODULE, "fd_seek", |_: u32, _: i64, _: u32, _: u32| NOT_SEEKABLE)?
        .func_wrap(MODULE, "fd_write", fd_write)?
        .func_wrap(MODULE, "proc_exit", |status: i32| Err::<(), _>(Error::i32_exit(status)))?
        .func_wrap(MODULE, "random_get", random_get)?
        .func_wrap(MODULE, "sched_yield", || SUCCESS)?;
    Ok(())
}

/// Growing past the limit traps. If it only failed, a C program would go on with a null pointer, which is a valid address.
impl ResourceLimiter for MemoryLimit {
    fn memory_growing(
        &mut self,
        _current: usize,
        desired: usize,
        _maximum: Option<usize>,
    ) -> Result<bool, LimiterError> {
        self.was_exceeded |= desired > self.most_bytes;
        if self.was_exceeded { Err(LimiterError::ResourceLimiterDeniedAllocation) } else { Ok(true) }
    }

    fn table_growing(
        &mut self,
        _current: usize,
        desired: usize,
        _maximum: Option<usize>,
    ) -> Result<bool, LimiterError> {
        Ok(desired <= MOST_TABLE_ELEMENTS)
    }

    fn instances(&self) -> usize {
        1
    }

    fn tables(&self) -> usize {
        4
    }

    fn memories(&self) -> usize {
        1
    }
}
