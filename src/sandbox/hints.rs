//! Advice for the errors that code meets only because it runs in the sandbox.

const REFUSED: &str = "A bot can read its own files, but cannot write any, or use the network, threads or processes";
const MISSING_FILE: &str =
    "If the file is one of the bot's own, give the whole folder, with bot.js or bot.py at its top";

/// A part of the error's text, and the advice.
const HINTS: [(&str, &str); 13] = [
    ("[Errno 38]", REFUSED),
    ("[Errno 13]", REFUSED),
    ("can't start new thread", REFUSED),
    ("FileNotFoundError", MISSING_FILE),
    ("the bot has no such file", MISSING_FILE),
    (
        "No module named",
        "A bot can import Python's standard library, and the packages that are installed for the Python that runs \
         it. To import its own files, give the whole folder, with bot.py at its top",
    ),
    ("KeyError: 'after'", "A request has `after` only if the bot asks for it: give --after, or tick it on the site"),
    ("exports neither", "Write `export function chooseMove(request)`, with the word export and in just that spelling"),
    ("defines no function", "Write `def choose_move(request):` in just that spelling, and outside any class"),
    ("EOFError", "A bot has no standard input: the request is the argument of choose_move"),
    ("require is not defined", "A bot is an ES module: use import and export"),
    ("module is not defined", "A bot is an ES module: write `export function chooseMove(request)`"),
    ("fetch is not defined", REFUSED),
];

pub fn hint(detail: &str) -> Option<String> {
    HINTS.iter().find(|(sign, _)| detail.contains(sign)).map(|(_, advice)| (*advice).to_owned())
}
