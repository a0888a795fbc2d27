//! Deleting an account. Its matches and results stay, under placeholders.

mod redact;
mod steps;

pub use steps::{Deletion, DeletionForm};
