//! botyard: a competition platform for serverless bots. `docs/architecture.md` maps the code.

mod cli;
mod engine;
mod game;
mod pairing;
mod player;
mod protocol;
mod rating;
mod referee;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
