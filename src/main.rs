//! botyard: a competition platform for serverless bots. `docs/architecture.md` maps the code.

mod protocol;

mod engine;
mod game;
mod pairing;
mod rating;

fn main() {}
