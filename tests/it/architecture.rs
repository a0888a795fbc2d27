//! Holds the code to `docs/architecture.md`.

use std::path::{Path, PathBuf};

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| if path.is_dir() { rust_files(&path) } else { vec![path] })
        .filter(|path| path.extension() == Some("rs".as_ref()))
        .collect()
}

#[test]
fn imports_point_down_and_the_core_is_pure() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = std::fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let layers: Vec<_> = page.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    let place = |folder: &str| {
        layers.iter().position(|layer| *layer == folder).unwrap_or_else(|| panic!("{folder} is not on the page"))
    };
    for file in rust_files(&root.join("src"))
        .iter()
        .filter(|file| !["main.rs", "tests.rs", "testing.rs"].iter().any(|name| file.ends_with(name)))
    {
        let folder = file.strip_prefix(root.join("src")).unwrap().iter().next().unwrap().to_str().unwrap();
        let text = std::fs::read_to_string(file).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for used in code
            .split("crate::")
            .skip(1)
            .map(|rest| rest.split(|letter: char| !letter.is_ascii_lowercase()).next().unwrap())
        {
            assert!(used.is_empty() || place(used) >= place(folder), "{} imports {used}", file.display());
        }
        let banned: &[&str] = if place(folder) >= place("engine") {
            &["tokio::", "std::fs", "Instant", "SystemTime::now"]
        } else {
            &["GameId::Nardy", "GameId::Chess", "Position::Nardy", "Position::Chess"]
        };
        assert_eq!(banned.iter().find(|word| code.contains(**word)), None, "in {}", file.display());
        assert!(folder == "store" || !code.contains("sqlx::"), "{} holds SQL", file.display());
    }
}
