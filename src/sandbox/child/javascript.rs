//! Runs a JavaScript bot on QuickJS. `prelude.js` gives it the parts of the web's API that bots use.

use std::convert::Infallible;

use anyhow::{Result, anyhow};
use rquickjs::context::EvalOptions;
use rquickjs::{
    CatchResultExt, Coerced, Context, Ctx, Error, Function, Module, Object, Persistent, Promise, Runtime, TypedArray,
    Value,
};
use rustix::process::{Resource, getrlimit};

use super::channel::{Channel, cpu_time, log};
use super::modules::BotFiles;
use crate::protocol::FaultKind;
use crate::protocol::text::excerpt;
use crate::sandbox::messages::{Failure, Job};

const PRELUDE: &str = include_str!("prelude.js");
/// The prelude's name in stack traces, from which its frames are left out.
const PRELUDE_NAME: &str = "<botyard>";
const MOST_STACK_BYTES: u64 = 4 << 20;
const MAX_REPORT_CHARS: usize = 4_000;

/// Made once by the launcher, so that each child starts with the prelude evaluated.
pub struct JavaScript {
    runtime: Runtime,
    context: Context,
    /// Takes the bot's module and the name of its file, and gives the function from a request to a line for botyard.
    adapt: Persistent<Function<'static>>,
}

impl JavaScript {
    pub fn new() -> Result<Self> {
        let runtime = Runtime::new()?;
        runtime.set_loader(BotFiles, BotFiles);
        // A limit above the real stack would turn endless recursion from an exception into a crash.
        let stack_bytes =
            getrlimit(Resource::Stack).current.map_or(MOST_STACK_BYTES, |real| MOST_STACK_BYTES.min(real / 2));
        runtime.set_max_stack_size(stack_bytes as usize);
        let context = Context::full(&runtime)?;
        let adapt = context.with(|ctx| match install_prelude(&ctx).catch(&ctx) {
            Ok(adapt) => Ok(Persistent::save(&ctx, adapt)),
            Err(error) => Err(anyhow!("the prelude failed: {error}")),
        })?;
        Ok(Self { runtime, context, adapt })
    }

    pub fn play(&self, job: &Job, mut channel: Channel) {
        self.runtime.set_memory_limit(job.memory_bytes as usize);
        self.context.with(|ctx| {
            let Err(error) = self.answer_requests(&ctx, &job.entry, &mut channel);
            channel.fail(&match error {
                Error::Exception => failure_of(ctx.catch()),
                Error::Allocation => Failure::new(FaultKind::OutOfMemory, ""),
                Error::WouldBlock => {
                    Failure::new(FaultKind::Crashed, "the bot awaits a promise that nothing will settle")
                }
                other => Failure::new(FaultKind::Crashed, other.to_string()),
            });
        });
    }

    fn answer_requests(&self, ctx: &Ctx, entry: &str, channel: &mut Channel) -> rquickjs::Result<Infallible> {
        let (module, evaluated) = Module::declare(ctx.clone(), entry, std::fs::read(entry)?)?.eval()?;
        evaluated.finish::<()>()?;
        let answer: Function = self.adapt.clone().restore(ctx)?.call((module.namespace()?, entry))?;
        channel.say(b"loaded");
        loop {
            let line: String = answer.call::<_, Promise>((channel.next_request(),))?.finish()?;
            channel.say(line.as_bytes());
        }
    }
}

fn install_prelude<'js>(ctx: &Ctx<'js>) -> rquickjs::Result<Function<'js>> {
    let host = Object::new(ctx.clone())?;
    host.set("print", Function::new(ctx.clone(), |text: String| log(text.as_bytes())))?;
    host.set("random", Function::new(ctx.clone(), fastrand::f64))?;
    host.set("cpuMs", Function::new(ctx.clone(), || cpu_time().as_secs_f64() * 1e3))?;
    let encode = |ctx: Ctx<'js>, text: String| TypedArray::<u8>::new_copy(ctx, text);
    host.set("encode", Function::new(ctx.clone(), encode))?;
    let decode = |bytes: Vec<u8>| crate::protocol::text::decode(&bytes).into_owned();
    host.set("decode", Function::new(ctx.clone(), decode))?;
    let mut options = EvalOptions::default();
    options.filename = Some(PRELUDE_NAME.to_owned());
    ctx.eval_with_options::<Function, _>(PRELUDE, options)?.call((host,))
}

fn failure_of(thrown: Value) -> Failure {
    // QuickJS throws null when there is no memory left even for an error.
    let summary = thrown.get::<Coerced<String>>().ok().filter(|_| !thrown.is_null());
    let Some(Coerced(summary)) = summary else { return Failure::new(FaultKind::OutOfMemory, "") };
    let kind = if summary == "InternalError: out of memory" { FaultKind::OutOfMemory } else { FaultKind::Crashed };
    let stack: String = thrown.as_object().and_then(|error| error.get("stack").ok()).unwrap_or_default();
    let frames: Vec<_> = stack.lines().filter(|frame| !frame.contains(PRELUDE_NAME)).collect();
    let place = frames.iter().find_map(|frame| place_in(frame));
    let source = place.and_then(|(file, line)| {
        let source = std::fs::read_to_string(file).ok()?;
        Some(format!("\n  {line} | {}", excerpt(source.lines().nth(line.checked_sub(1)? as usize)?.trim(), 200)))
    });
    let summary = excerpt(&summary, MAX_REPORT_CHARS / 4);
    let traceback = format!("{summary}{}\n{}", source.unwrap_or_default(), frames.join("\n"));
    Failure {
        file: place.map(|(file, _)| file.to_owned()),
        line: place.map(|(_, line)| line),
        traceback: place.map(|_| excerpt(&traceback, MAX_REPORT_CHARS)),
        ..Failure::new(kind, summary)
    }
}

/// The file and line of a frame, which is `at NAME (FILE:LINE:COLUMN)` or `at FILE:LINE:COLUMN`.
fn place_in(frame: &str) -> Option<(&str, u32)> {
    let frame = frame.trim().strip_prefix("at ")?;
    let place = frame.strip_suffix(')').and_then(|named| named.split_once(" (")).map_or(frame, |(_, place)| place);
    let (file, line) = place.rsplit_once(':')?.0.rsplit_once(':')?;
    Some((file, line.parse().ok()?))
}
