//! A script's source, and the interpreters that run it: one on each thread that needs it.

use std::cell::RefCell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::calls::Calls;
use super::error::{Result, ScriptError, shortened};
use super::interpreter::Interpreter;
use crate::game::{GameId, ScriptInfo};

/// A few milliseconds. Longer work must not hold up a thread that also keeps bots' clocks.
const SHORT_WORK_STEPS: u64 = 200_000;
/// What reading and writing its JSON adds to a turn, as steps.
const STEPS_AROUND_A_TURN: u64 = 1_000;
const INTERPRETERS_PER_THREAD: usize = 8;

static LONG_WORK_HOOK: OnceLock<fn(&mut dyn FnMut())> = OnceLock::new();

thread_local! {
    /// By their programs' ids, the most recently used last.
    static INTERPRETERS: RefCell<Vec<(u64, Interpreter)>> = const { RefCell::new(Vec::new()) };
}

/// `hook` runs the work that it is given, once it has told the async runtime that this thread will be busy.
pub fn set_long_work_hook(hook: fn(&mut dyn FnMut())) {
    let _ = LONG_WORK_HOOK.set(hook);
}

/// Runs `work`, which plays about this many turns of `game`, as long work if that is what it will be.
pub fn for_turns<T>(game: GameId, turns: usize, work: impl FnOnce() -> T) -> T {
    let per_turn =
        |script: &ScriptInfo| STEPS_AROUND_A_TURN + script.steps_per_match / u64::from(2 * game.info().expected_calls);
    let is_long = game.info().script.is_some_and(|script| per_turn(script) * turns as u64 > SHORT_WORK_STEPS);
    if is_long { run_long_work(work) } else { work() }
}

fn run_long_work<T>(work: impl FnOnce() -> T) -> T {
    let Some(hook) = LONG_WORK_HOOK.get() else { return work() };
    let (mut work, mut result) = (Some(work), None);
    hook(&mut || result = work.take().map(|work| work()));
    result.expect("the hook runs its work")
}

pub struct Program {
    pub source: String,
    id: u64,
    is_careful: bool,
    /// Set once some work was too long to be short, after which none is tried as short.
    is_slow: AtomicBool,
    steps: AtomicU64,
}

impl Program {
    /// It shares no interpreter with another program, even of the same source.
    pub fn new(source: String, is_careful: bool) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self { source, id, is_careful, is_slow: AtomicBool::new(false), steps: AtomicU64::new(0) }
    }

    /// How many steps it has run on all threads.
    pub fn steps(&self) -> u64 {
        self.steps.load(Ordering::Relaxed)
    }

    /// For work that is usually short. If it turns out not to be, it is begun again as long work.
    pub fn run<T>(&self, work: impl Fn(&Calls) -> Result<T>) -> Result<T> {
        if self.is_careful {
            return self.attempt(None, &work);
        }
        if !self.is_slow.load(Ordering::Relaxed)
            && let Ok(done) = self.attempt(Some(SHORT_WORK_STEPS), &work)
        {
            return Ok(done);
        }
        run_long_work(|| self.run_long(work)).inspect(|_| self.is_slow.store(true, Ordering::Relaxed))
    }

    /// For a caller that has a thread of its own.
    pub fn run_long<T>(&self, work: impl Fn(&Calls) -> Result<T>) -> Result<T> {
        // Only a failure in a new interpreter counts, so that a script's full cache cannot fail a match.
        let is_used = INTERPRETERS.with_borrow(|kept| kept.iter().any(|(id, _)| *id == self.id));
        self.attempt(None, &work).or_else(|error| if is_used { self.attempt(None, &work) } else { Err(error) })
    }

    /// An interpreter is thrown away after a failure, which may have left the script's own variables half changed.
    fn attempt<T>(&self, most_steps: Option<u64>, work: &impl Fn(&Calls) -> Result<T>) -> Result<T> {
        let kept =
            INTERPRETERS.with_borrow_mut(|kept| Some(kept.remove(kept.iter().position(|(id, _)| *id == self.id)?)));
        let interpreter = match kept {
            Some((_, interpreter)) => interpreter,
            None => Interpreter::load(&self.source, most_steps).map_err(|error| self.with_source(error))?,
        };
        let steps_before = interpreter.meter.steps();
        interpreter.meter.begin_work(most_steps);
        interpreter.meter.begin_call();
        let outcome = interpreter.context.with(|ctx| work(&Calls::new(ctx, &interpreter, self.is_careful)));
        self.steps.fetch_add(interpreter.meter.steps() - steps_before, Ordering::Relaxed);
        let done = outcome.map_err(|error| self.with_source(error))?;
        INTERPRETERS.with_borrow_mut(|kept| {
            kept.drain(..(kept.len() + 1).saturating_sub(INTERPRETERS_PER_THREAD));
            kept.push((self.id, interpreter));
        });
        Ok(done)
    }

    fn with_source(&self, mut error: Box<ScriptError>) -> Box<ScriptError> {
        let line = error.line.and_then(|line| self.source.lines().nth(line.checked_sub(1)? as usize));
        error.source = line.map(|line| shortened(line.trim(), 200));
        error
    }
}
