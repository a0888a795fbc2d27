//! The names that a bot's files may have.

use crate::protocol::text::excerpt;

const MAX_PATH_BYTES: usize = 200;
/// What systems and tools leave in a folder, besides names that begin with a dot.
const CLUTTER: [&str; 5] = ["__MACOSX", "__pycache__", "node_modules", "Thumbs.db", "desktop.ini"];

/// The path with `/` between its parts. One that could lead out of the bot's folder is refused.
pub fn normalised(path: &str) -> Result<String, String> {
    let shown = excerpt(path, MAX_PATH_BYTES);
    // Some zip programs on Windows write backslashes.
    let parts: Vec<_> = path.split(['/', '\\']).filter(|part| !["", "."].contains(part)).collect();
    if path.starts_with(['/', '\\']) || parts.contains(&"..") || parts.first().is_some_and(|part| part.ends_with(':')) {
        return Err(format!("the path {shown} leaves the bot's folder"));
    }
    if parts.is_empty() || path.len() > MAX_PATH_BYTES || path.contains(char::is_control) {
        return Err(format!("the path {shown:?} must have 1 to {MAX_PATH_BYTES} bytes, and no control characters"));
    }
    Ok(parts.join("/"))
}

/// Hidden files count as clutter too, which keeps `.git` and the secrets in `.env` from being uploaded.
pub fn is_clutter(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with('.') || CLUTTER.contains(&part))
}

pub fn link_refused(path: &str) -> String {
    format!("{path} is a link: put the file itself in its place")
}
