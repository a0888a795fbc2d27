//! Holds the code to `docs/architecture.md`.

use std::path::Path;

use crate::support::modules::{Name, Source};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The layers that have no I/O, no async and no clock begin with this one.
const FIRST_PURE_LAYER: &str = "engine";
const IMPURE: [&str; 7] = ["tokio", "std::fs", "std::net", "std::process", "std::env", "Instant", "SystemTime::now"];

/// Outside a game's own folders, only these may use its code.
const MAY_KNOW_A_GAME: [&str; 9] = [
    "game::catalog",
    "engine::catalog",
    "player::uci",
    "cli::bench",
    "cli::book",
    "cli::demo",
    "cli::train",
    "cli::train_chess",
    "cli::tune",
];

fn real_source() -> Source {
    Source::parse(|file| std::fs::read_to_string(Path::new(ROOT).join("src").join(file)).ok())
}

/// From the top down, as the page's table of folders lists them.
fn layers() -> Vec<String> {
    let page = std::fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let table = page.split("\n## ").find(|section| section.starts_with("Layout")).unwrap();
    table.lines().filter_map(|line| Some(line.strip_prefix("| `")?.split('`').next()?.to_owned())).collect()
}

fn depth(layers: &[String], module: &Name) -> usize {
    let folder = &module[0];
    layers.iter().position(|layer| layer == folder).unwrap_or_else(|| panic!("{folder} is not on the page"))
}

fn describe((user, used): (Name, Name)) -> String {
    format!("{} uses {}", user.join("::"), used.join("::"))
}

fn upward_uses(source: &Source) -> Vec<String> {
    let layers = layers();
    let points_up = |(user, used): &(Name, Name)| {
        !user.is_empty() && (used.is_empty() || depth(&layers, used) < depth(&layers, user))
    };
    source.uses().into_iter().filter(points_up).map(describe).collect()
}

fn circles(source: &Source) -> Vec<String> {
    let in_folder = |folder: &Name| {
        let folder_name = folder.join("::");
        source.circles_in(folder).into_iter().map(move |(user, used)| format!("in {folder_name}, {user} uses {used}"))
    };
    let has_children =
        |folder: &&Name| source.0.keys().any(|other| other.len() > folder.len() && other.starts_with(folder));
    source.0.keys().filter(has_children).flat_map(in_folder).collect()
}

#[test]
fn a_layer_uses_only_those_below_it() {
    assert_eq!(upward_uses(&real_source()), [""; 0]);
}

#[test]
fn no_files_use_each_other_in_a_circle() {
    assert_eq!(circles(&real_source()), [""; 0]);
}

/// Of two types with one name, the document would silently describe only one.
#[test]
fn no_two_types_share_a_name_in_the_openapi_document() {
    let mut names: Vec<_> = real_source().0.into_values().flat_map(|module| module.schemas).collect();
    names.sort();
    assert!(names.contains(&"Joining".to_owned()) && names.contains(&"ContestJoining".to_owned()), "{names:?}");
    assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
}

#[test]
fn the_core_is_pure_and_only_the_store_holds_sql() {
    let layers = layers();
    let first_pure = depth(&layers, &vec![FIRST_PURE_LAYER.to_owned()]);
    for (name, module) in real_source().0.iter().filter(|(name, _)| !name.is_empty()) {
        for path in module.paths.iter().map(|path| path.join("::")) {
            let is_impure = IMPURE.iter().any(|word| path.contains(word));
            assert!(!is_impure || depth(&layers, name) < first_pure, "{} uses {path}", name.join("::"));
            assert!(!path.starts_with("sqlx") || name[0] == "store", "{} uses {path}", name.join("::"));
        }
    }
}

#[test]
fn only_a_games_own_modules_and_the_catalogs_know_it() {
    // Below `game` and `engine`, each of these folders is one family of games. `script` knows no particular game.
    let family = |name: &Name| {
        let is_a_game =
            |folder: &&String| *folder != "script" && Path::new(ROOT).join("src/game").join(folder).is_dir();
        name.get(1).filter(is_a_game).filter(|_| ["game", "engine"].contains(&name[0].as_str())).cloned()
    };
    let is_allowed = |user: &Name| MAY_KNOW_A_GAME.contains(&user[..user.len().min(2)].join("::").as_str());
    let mut uses = real_source().uses();
    uses.retain(|(user, used)| family(used).is_some() && family(used) != family(user) && !is_allowed(user));
    assert_eq!(uses.into_iter().map(describe).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_checks_see_every_way_of_naming_a_module() {
    let with_game = |game: &'static str| {
        Source::parse(move |file| match file.to_str()? {
            "main.rs" => Some("mod game; mod store;".to_owned()),
            "store/mod.rs" => Some("mod bots; pub use bots::Bot;".to_owned()),
            "store/bots.rs" => Some("use crate::game::Seat; pub struct Bot;".to_owned()),
            "game.rs" => Some(game.to_owned()),
            _ => None,
        })
    };
    for game in [
        "use crate::{store::{Bot as Player}};",
        "use super::store::Bot;",
        "fn bot() { let _ = crate::store::Bot; }",
        "fn bots() { vec![crate::store::Bot]; }",
    ] {
        assert_eq!(upward_uses(&with_game(game)), ["game uses store::bots"], "{game}");
        assert_eq!(circles(&with_game(game)).len(), 2, "{game}");
    }
    let only_in_tests = with_game("#[cfg(test)] mod tests { use crate::store::Bot; }");
    assert_eq!((upward_uses(&only_in_tests), circles(&only_in_tests)), (vec![], vec![]));
}
