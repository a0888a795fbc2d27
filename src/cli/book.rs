//! `botyard book build`

use std::io::{self, BufRead};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cozy_chess::Color;
use serde::Serialize;

use super::{Outcome, output};
use crate::engine::chess::book::{Book, MAX_POSITIONS};
use crate::game::chess::pgn::Reader;
use crate::game::chess::text::Text;
use crate::game::{MAX_OPENING_REPORTS, OPENING_EXTENSIONS};
use crate::platform::unpack::{Member, for_each_member};

/// How many skipped games `--json` lists. Standard error has them all.
const MAX_LISTED: usize = 1000;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Turn the main lines of PGN games into a book for engine:book=FILE
    Build(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// Files of PGN games or of lines of moves, which may be .gz, .zst or .zip; - is standard input
    #[arg(required = true, value_name = "PGN")]
    files: Vec<PathBuf>,
    /// Where to write the book; without it the games are only read and counted
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Keep only this side's moves, so that the book sets traps without falling into them
    #[arg(long, ignore_case = true)]
    side: Option<Side>,
    /// How far into each game the book goes
    #[arg(long, default_value_t = 40, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    max_plies: u16,
    /// Leave out moves that were played fewer times
    #[arg(long, default_value_t = 1, value_name = "N")]
    min_games: u32,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Side {
    White,
    Black,
}

#[derive(Default, Serialize)]
struct Summary {
    games: u64,
    plies: usize,
    skipped: u64,
    positions: usize,
    /// Whether positions were left out because the book was full.
    full: bool,
    problems: Vec<Problem>,
    #[serde(skip)]
    without_moves: u64,
    #[serde(skip)]
    other_texts: usize,
}

#[derive(Serialize)]
struct Problem {
    file: String,
    line: usize,
    cause: String,
}

pub fn run(Command::Build(args): &Command) -> Outcome {
    output::ensure_apart("-o", args.output.as_ref(), &args.files)?;
    let (mut book, mut summary) = (Book::default(), Summary::default());
    for file in &args.files {
        read(file, args, &mut book, &mut summary).with_context(|| format!("cannot read {}", file.display()))?;
    }
    book.drop_lighter_than(args.min_games);
    summary.positions = book.positions();
    if summary.other_texts > MAX_OPENING_REPORTS {
        eprintln!("Left out: {} more lines without moves", summary.other_texts - MAX_OPENING_REPORTS);
    }
    if summary.without_moves > 0 {
        let games = output::count(summary.without_moves, "game or position has", "games or positions have");
        eprintln!("{games} no moves for the book. --openings starts matches from positions.");
    }
    if summary.full {
        eprintln!("The book is full at {MAX_POSITIONS} positions: lower --max-plies to let every game count.");
    }
    if let Some(path) = args.output.as_ref().filter(|_| summary.positions > 0) {
        std::fs::write(path, book.to_text()).with_context(|| format!("cannot write {}", path.display()))?;
    }
    if args.json {
        output::print_json(&summary)?;
    } else {
        let Summary { games, plies, skipped, positions, .. } = summary;
        let fate = match &args.output {
            _ if positions == 0 => String::new(),
            Some(path) => format!(" in {}", path.display()),
            None => "; -o FILE writes them".to_owned(),
        };
        let games = output::count(games, "game", "games");
        output::print(format!("{games} and {plies} plies read, {skipped} skipped: {positions} positions{fate}"))?;
    }
    if summary.games == 0 {
        bail!("no game could be read, so there is no book: give games in PGN");
    }
    if summary.plies == 0 && args.output.is_some() {
        bail!("there are no moves, so no book was written: give games, or positions with moves after them");
    }
    if summary.positions == 0 && args.output.is_some() {
        bail!("no move is left, so no book was written: lower --min-games, or give more games");
    }
    Ok(true)
}

fn read(path: &Path, args: &Args, book: &mut Book, summary: &mut Summary) -> Result<()> {
    let mut read_member = |Member { name, content }: Member| {
        let Some(content) = content else {
            eprintln!("Left out: {name}, which is not named as PGN or EPD");
            return ControlFlow::Continue(());
        };
        add_games(&name, content, args, book, summary).map_or(ControlFlow::Continue(()), ControlFlow::Break)
    };
    let read = if path == Path::new("-") {
        read_member(Member { name: "-".to_owned(), content: Some(&mut io::stdin().lock()) })
    } else {
        for_each_member(path, &OPENING_EXTENSIONS, read_member)?
    };
    read.break_value().map_or(Ok(()), |cause| bail!(cause))
}

/// Returns why the file ended early, if it did.
fn add_games(file: &str, content: impl BufRead, args: &Args, book: &mut Book, summary: &mut Summary) -> Option<String> {
    let side = args.side.map(|side| Color::index(side as usize));
    let mut text = Text::new(content);
    for game in Reader::new(&mut text, cozy_chess::Board::startpos()) {
        match game {
            Ok(game) => {
                summary.games += 1;
                summary.plies += game.moves.len();
                summary.without_moves += u64::from(game.moves.is_empty());
                summary.full |= !book.add(&game, side, args.max_plies.into());
            }
            Err(skipped) if skipped.is_game => {
                eprintln!("Skipped a game: {file}, {skipped}");
                summary.skipped += 1;
                let problem = Problem { file: file.to_owned(), line: skipped.line, cause: skipped.cause };
                summary.problems.extend((summary.problems.len() < MAX_LISTED).then_some(problem));
            }
            Err(other_text) => {
                summary.other_texts += 1;
                if summary.other_texts <= MAX_OPENING_REPORTS {
                    eprintln!("Left out: {file}, {other_text}");
                }
            }
        }
    }
    text.failure()
}
