//! botyard: a competition platform for serverless bots. `docs/architecture.md` maps the code.

mod api;
mod cli;
mod client;
mod code;
mod engine;
mod events;
mod game;
mod jobs;
mod oidc;
mod pairing;
mod platform;
mod player;
mod protocol;
mod rating;
mod referee;
mod roster;
mod sandbox;
mod server;
mod service;
mod store;
mod web;
mod worker;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
