//! One QuickJS instance with a script loaded, and its limits on steps, stack and memory.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rquickjs::context::EvalOptions;
use rquickjs::{Coerced, Context, Ctx, Error, Function, Module, Object, Persistent, Runtime};

use super::error::{Result, ScriptError, shortened};
use super::limits;

/// The script's name in stack traces.
const FILE: &str = "game.js";
/// QuickJS asks whether to go on once in this many steps.
const STEPS_PER_POLL: u64 = 10_000;
const MOST_PRINTED_BYTES: usize = 2_000;

/// The fields are dropped in this order, which QuickJS needs.
pub struct Interpreter {
    pub exports: Persistent<Object<'static>>,
    /// What `prelude.js` returns.
    pub helpers: Persistent<Object<'static>>,
    pub context: Context,
    pub meter: Rc<Meter>,
}

/// Counts the script's steps, and holds what it prints.
#[derive(Default)]
pub struct Meter {
    steps: Cell<u64>,
    call_ends_at: Cell<u64>,
    /// A limit over several calls.
    work_ends_at: Cell<Option<u64>>,
    printed: RefCell<String>,
}

impl Meter {
    pub fn steps(&self) -> u64 {
        self.steps.get()
    }

    pub fn begin_work(&self, most_steps: Option<u64>) {
        self.work_ends_at.set(most_steps.map(|most| self.steps() + most));
    }

    pub fn begin_call(&self) {
        self.call_ends_at.set(self.steps() + limits::STEPS);
        self.printed.borrow_mut().clear();
    }

    fn is_over_limit(&self) -> bool {
        self.steps() > self.call_ends_at.get() || self.work_ends_at.get().is_some_and(|end| self.steps() > end)
    }

    fn print(&self, line: &str) {
        let mut printed = self.printed.borrow_mut();
        if printed.len() < MOST_PRINTED_BYTES {
            *printed += &shortened(line, MOST_PRINTED_BYTES);
            printed.push('\n');
        }
    }

    pub fn printed(&self) -> Option<String> {
        Some(self.printed.borrow().clone()).filter(|printed| !printed.is_empty())
    }

    /// What a call that failed has thrown, and from which line of the script.
    pub fn explain(&self, ctx: &Ctx, error: &Error) -> Box<ScriptError> {
        let (thrown, ran_too_long) = (ctx.catch(), self.is_over_limit());
        let printed = self.printed();
        // Reading what was thrown can run more of the script.
        self.begin_call();
        let stack: String = thrown.as_object().and_then(|error| error.get("stack").ok()).unwrap_or_default();
        let line = stack.lines().find_map(|frame| frame.split_once(FILE)?.1.split(':').nth(1)?.parse().ok());
        let words = thrown.get::<Coerced<String>>().map_or_else(|_| "it throws".to_owned(), |words| words.0);
        let message = match error {
            _ if ran_too_long => format!("it runs for more than {} steps; does a loop never end?", limits::STEPS),
            Error::WouldBlock => "it awaits a promise that nothing will settle".to_owned(),
            // QuickJS throws null when there is no memory left even for an error.
            Error::Exception | Error::Allocation if thrown.is_null() || words == "InternalError: out of memory" => {
                format!("it wants more than {} MiB of memory", limits::MEMORY_BYTES >> 20)
            }
            _ if words.contains("could not load module") => "a game is one file, and imports nothing".to_owned(),
            Error::Exception => shortened(&words, 500),
            other => other.to_string(),
        };
        Box::new(ScriptError { line, message, printed, ..ScriptError::default() })
    }
}

impl Interpreter {
    /// Runs the script's top level, in at most `most_steps` if that is given.
    pub fn load(source: &str, most_steps: Option<u64>) -> Result<Self> {
        let unavailable = |error: Error| ScriptError::of_script(format!("QuickJS cannot start: {error}"));
        let (runtime, meter) = (Runtime::new().map_err(unavailable)?, Rc::new(Meter::default()));
        runtime.set_memory_limit(limits::MEMORY_BYTES);
        runtime.set_max_stack_size(limits::STACK_BYTES);
        let counter = meter.clone();
        runtime.set_interrupt_handler(Some(Box::new(move || {
            counter.steps.set(counter.steps() + STEPS_PER_POLL);
            counter.is_over_limit()
        })));
        meter.begin_work(most_steps);
        meter.begin_call();
        let context = Context::full(&runtime).map_err(unavailable)?;
        let (exports, helpers) = context.with(|ctx| match evaluate(&ctx, source, meter.clone()) {
            Ok((exports, helpers)) => Ok((Persistent::save(&ctx, exports), Persistent::save(&ctx, helpers))),
            Err(error) => Err(meter.explain(&ctx, &error)),
        })?;
        Ok(Self { exports, helpers, context, meter })
    }
}

fn evaluate<'js>(ctx: &Ctx<'js>, source: &str, meter: Rc<Meter>) -> rquickjs::Result<(Object<'js>, Object<'js>)> {
    let mut options = EvalOptions::default();
    options.filename = Some("<botyard>".to_owned());
    let print = Function::new(ctx.clone(), move |line: String| meter.print(&line))?;
    let helpers = ctx.eval_with_options::<Function, _>(include_str!("prelude.js"), options)?.call((print,))?;
    let (module, evaluated) = Module::declare(ctx.clone(), FILE, source)?.eval()?;
    evaluated.finish::<()>()?;
    Ok((module.namespace()?, helpers))
}
