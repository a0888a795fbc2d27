//! Advice for the errors that code meets only because it runs in the sandbox.

const REFUSED: &str = "A bot can read its own files, but cannot write any, or use the network, threads or processes";
const MISSING_FILE: &str =
    "If the file is one of the bot's own, give the whole folder, with bot.js or bot.py at its top";

/// A part of the error's text, and the advice.
const HINTS: [(&str, &str); 10] = [
    ("[Errno 38]", REFUSED),
    ("[Errno 13]", REFUSED),
    ("can't start new thread", REFUSED),
    ("FileNotFoundError", MISSING_FILE),
    ("the bot has no such file", MISSING_FILE),
    (
        "No module named",
        "A bot can import Python's standard library, the packages that are installed where it runs, and its own \
         files. For those, give the whole folder, with bot.py at its top",
    ),
    ("EOFError", "A bot has no standard input: the request is the argument of choose_move"),
    ("require is not defined", "A bot is an ES module: use import and export"),
    ("module is not defined", "A bot is an ES module: write `export function chooseMove(request)`"),
    ("fetch is not defined", REFUSED),
];

pub fn hint(detail: &str) -> Option<String> {
    HINTS.iter().find(|(sign, _)| detail.contains(sign)).map(|(_, advice)| (*advice).to_owned())
}
