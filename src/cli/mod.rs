//! The command line: arguments, tables and progress bars, one file a command. May use everything.

mod analyze;
mod bench;
mod book;
mod calibrate;
mod check;
mod client;
mod compare;
mod database;
mod demo;
mod game;
mod games;
mod help;
mod host;
mod init;
mod input;
mod luck;
mod moves;
mod outcome;
mod output;
mod play;
mod positions;
mod records;
mod replay;
mod sandbox_args;
mod series;
mod serve;
mod signals;
mod suite;
mod test;
mod train;
mod train_chess;
mod tune;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use futures_util::FutureExt;
use outcome::{Outcome, Usage};
use sandbox_args::SandboxArgs;
use signals::interrupted;

/// A competition platform for serverless bots.
#[derive(Parser)]
#[command(name = "botyard", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// See it all working: a server, sample bots, tournaments and leaderboards, with no set-up
    Demo(demo::Args),
    /// Write a starter bot
    Init(init::Args),
    /// Try a bot on ordinary and extreme positions, and explain what is wrong
    Check(check::Args),
    /// Play matches between two players, with no server
    Play(play::Args),
    /// Is A stronger than B? Play until a sequential test decides; exit with 0 only if it is
    Compare(compare::Args),
    /// Ask a bot the positions in a file; exit with 1 if it faults or loses too much on them
    Test(test::Args),
    /// Serve any local player as an HTTP bot
    Host(host::Args),
    /// Read positions from standard input and print the request that a bot would get for each
    Moves(moves::Args),
    /// Replay match records and check their moves, dice and results
    Verify(verify::Args),
    /// Play a recorded match again with its own dice; exit with 1 if it takes another course
    Replay(replay::Args),
    /// Judge every roll and move of match records, and list each player's worst decisions
    Analyze(analyze::Args),
    /// Turn match records into training data, a decision a line
    Positions(positions::Args),
    /// Build an opening book for the chess engine
    #[command(subcommand)]
    Book(book::Command),
    /// Write and check a game of your own, and add it to a server
    #[command(subcommand)]
    Game(game::Command),
    /// Log in to a server, or sign up
    Login(client::login::Args),
    /// Revoke and forget the saved login
    Logout(client::ServerArgs),
    /// Register and manage your bots on a server, and read their call logs
    Bot(client::bot::Args),
    /// Play on a server from this machine, with no public URL
    Connect(client::connect::Args),
    /// Show a game's ratings on a server
    Leaderboard(client::leaderboard::Args),
    /// Organise, enter and follow tournaments on a server
    Tournament(client::tournament::Args),
    /// Run or take part in a contest on a server: a roster, entries, a deadline, a final and grades
    Contest(client::contest::Args),
    /// Have results and pauses sent to a chat channel or a program
    Webhook(client::webhook::Args),
    /// Manage a server's users, as its administrator
    User(client::user::Args),
    /// Download ended matches from a server
    Export(client::export::Args),
    /// Run the server: the API, the site, the ladder and a worker
    Serve(crate::server::ServeConfig),
    /// Play a server's matches from its PostgreSQL database
    Worker(crate::server::WorkerConfig),
    /// Back up or move a server's database, or appoint an administrator
    Database(database::Args),
    /// Train the nardy engine's network by self-play
    Train(train::Args),
    /// Tune the nardy heuristic's weights by self-play
    Tune(tune::Args),
    /// Measure the ratings of a game's built-in players
    Calibrate(calibrate::Args),
    /// Measure how fast nardy moves are listed and evaluated
    Bench(bench::Args),
    /// Train the chess engine's network, for src/engine/chess/weights.bin
    #[command(hide = true)]
    TrainChess(train_chess::Args),
}

impl Command {
    async fn run(self) -> Outcome {
        match self {
            Self::Demo(args) => demo::run(args).await,
            Self::Init(args) => init::run(&args),
            Self::Check(args) => check::run(args).await,
            Self::Play(args) => play::run(args).await,
            Self::Compare(args) => compare::run(args).await,
            Self::Test(args) => test::run(args).await,
            Self::Host(args) => host::run(args).await,
            Self::Moves(args) => moves::run(&args),
            Self::Game(command) => game::run(command).await,
            Self::Login(args) => client::login::log_in(args).await,
            Self::Logout(args) => client::login::log_out(args).await,
            Self::Bot(args) => client::bot::run(args).await,
            Self::Connect(args) => client::connect::run(args).await,
            Self::Leaderboard(args) => client::leaderboard::run(args).await,
            Self::Tournament(args) => client::tournament::run(args).await,
            Self::Contest(args) => client::contest::run(args).await,
            Self::Webhook(args) => client::webhook::run(args).await,
            Self::User(args) => client::user::run(args).await,
            Self::Replay(args) => replay::run(args).await,
            Self::Export(args) => client::export::run(args).await,
            Self::Serve(config) => serve::serve(config).await,
            Self::Worker(config) => serve::work(config).await,
            Self::Database(args) => database::run(args).await,
            Self::Verify(args) => verify::run(&args),
            Self::Analyze(args) => analyze::run(&args),
            Self::Positions(args) => positions::run(&args),
            Self::Train(args) => train::run(args).await,
            Self::Tune(args) => tune::run(&args),
            Self::Calibrate(args) => calibrate::run(&args),
            Self::Bench(args) => bench::run(&args),
            Self::Book(command) => book::run(&command),
            Self::TrainChess(args) => train_chess::run(args).await,
        }
    }
}

pub fn main() -> ExitCode {
    // A launcher forks, so it must start before there are any threads.
    if let [_, command, scratch] = &std::env::args_os().collect::<Vec<_>>()[..]
        && command == crate::sandbox::child::COMMAND
    {
        crate::sandbox::child::run(scratch.as_ref());
    }
    crate::game::script::set_long_work_hook(|work| tokio::task::block_in_place(work));
    let arguments = help::with_groups(Cli::command()).get_matches();
    let Cli { command } = Cli::from_arg_matches(&arguments).unwrap_or_else(|error| error.exit());
    raise_open_file_limit();
    let outcome = tokio::runtime::Runtime::new().map_err(anyhow::Error::from).and_then(|runtime| {
        // Boxed, so that the commands are not compiled once for each kind of runtime.
        let outcome = runtime.block_on(command.run().boxed_local());
        // Tasks are dropped, which ends child processes; a blocked read of standard input is not waited for.
        runtime.shutdown_timeout(std::time::Duration::from_secs(1));
        outcome
    });
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) if error.is::<output::Closed>() => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}

/// Every running match may hold a connection, and the usual soft limit is about a thousand.
fn raise_open_file_limit() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let limit = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum.or(Some(10_240)), ..limit });
}
