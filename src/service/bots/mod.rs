//! Registering bots, changing them, and what their owners and everyone else can see of them.

mod calls;
mod code;
mod credentials;
mod curl;
mod forms;
mod manage;
mod not_playing;
mod probes;
mod register;
mod sight;
mod trials;
mod views;

pub use calls::{Call, CallFilter, Resent};
pub use code::{CodeFile, CodeForm, CodeView};
pub use credentials::{FOLLOW_SETTINGS_EVERY, Rotated};
pub use forms::{BotPatch, HeadersPatch, NewVersion, Registration};
pub(super) use manage::{Retirement, retire};
pub use not_playing::{Cause, NotPlaying};
pub use register::Registered;
pub use trials::{TrialForm, Tried};
pub use views::{BotFilter, BotView, Private, Rival, VersionView};
