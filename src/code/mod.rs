//! A bot's code as its author hands it over: one file, a folder or a zip. Nothing here runs it.

mod archive;
mod bundle;
mod disk;
mod files;
mod language;
mod paths;
mod templates;

pub use bundle::Code;
pub use files::{CodeLimits, File};
pub use language::Language;
pub use templates::Template;

#[cfg(test)]
mod tests;
