//! Runs a WebAssembly bot on wasmi.

use wasmi::{Config, Engine, Error, Linker, Module, Store, TrapCode};

use super::channel::Channel;
use super::wasi::{self, Wasi};
use crate::protocol::FaultKind;
use crate::sandbox::messages::{Failure, Job};

const MOST_CALL_DEPTH: usize = 20_000;
const MOST_STACK_BYTES: usize = 8 << 20;

pub fn play(job: &Job, channel: Channel) {
    let mut config = Config::default();
    config.set_max_recursion_depth(MOST_CALL_DEPTH).set_max_stack_height(MOST_STACK_BYTES).ignore_custom_sections(true);
    let mut store = Store::new(&Engine::new(&config), Wasi::new(channel, job.memory_bytes as usize));
    store.limiter(|wasi| &mut wasi.memory);
    let ending = run(&mut store, &job.entry).err().unwrap_or_else(|| Error::i32_exit(0));
    let crashed = |detail: String| Failure::new(FaultKind::Crashed, detail);
    let failure = match (ending.i32_exit_status(), ending.as_trap_code()) {
        _ if store.data().memory.was_exceeded => Failure::new(FaultKind::OutOfMemory, ""),
        (Some(status), _) => crashed(format!(
            "the program exited with status {status}; it must answer one line after another until its input ends"
        )),
        (_, Some(TrapCode::UnreachableCodeReached)) => crashed("the program aborted or panicked".to_owned()),
        (_, Some(trap)) => crashed(format!("the program trapped: {trap}")),
        (None, None) => crashed(format!("{}: {ending}", job.entry)),
    };
    store.data_mut().channel.fail(&failure);
}

fn run(store: &mut Store<Wasi>, entry: &str) -> Result<(), Error> {
    let bytes = std::fs::read(entry).map_err(|error| Error::new(error.to_string()))?;
    let module =
        Module::new(store.engine(), bytes).map_err(|error| Error::new(format!("it is not a valid module: {error}")))?;
    let unknown =
        module.imports().filter(|import| import.module() != wasi::MODULE || !wasi::FUNCTIONS.contains(&import.name()));
    let unknown: Vec<_> = unknown.take(10).map(|import| format!("{}.{}", import.module(), import.name())).collect();
    if !unknown.is_empty() {
        let offered = "standard input, output and error, clocks and random numbers";
        return Err(Error::new(format!("it imports {}, but of WASI a bot has only {offered}", unknown.join(", "))));
    }
    if module.get_export("_start").is_none() {
        return Err(Error::new("it exports no _start: build it as a WASI command, with a main function"));
    }
    let mut linker = Linker::new(store.engine());
    wasi::define(&mut linker)?;
    let instance = linker.instantiate_and_start(&mut *store, &module)?;
    instance.get_typed_func::<(), ()>(&*store, "_start")?.call(store, ())
}
