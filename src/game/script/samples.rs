//! The games in `sample-games`, which are part of the program.

pub struct SampleGame {
    pub name: &'static str,
    pub source: &'static str,
}

macro_rules! sample {
    ($name:literal) => {
        SampleGame { name: $name, source: include_str!(concat!("../../../sample-games/", $name, ".js")) }
    };
}

pub const ALL: [SampleGame; 5] =
    [sample!("connect-four"), sample!("reversi"), sample!("russian-draughts"), sample!("pig"), sample!("leduc-poker")];

pub fn named(name: &str) -> Option<&'static SampleGame> {
    ALL.iter().find(|sample| sample.name.eq_ignore_ascii_case(name.trim()))
}

/// With commas between.
pub fn names() -> String {
    ALL.map(|sample| sample.name).join(", ")
}
