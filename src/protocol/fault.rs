//! The named ways in which a player can fail to answer.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const MAX_REPORTED_CHARS: usize = 2_000;

/// Stored turns hold these by number, so new kinds go at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    Timeout,
    Unreachable,
    Tls,
    Redirect,
    HttpStatus,
    Throttled,
    TooLarge,
    NotJson,
    NoIndex,
    BadIndex,
    BlockedAddress,
    Crashed,
    OutOfMemory,
}

impl FaultKind {
    pub const ALL: [Self; 13] = [
        Self::Timeout,
        Self::Unreachable,
        Self::Tls,
        Self::Redirect,
        Self::HttpStatus,
        Self::Throttled,
        Self::TooLarge,
        Self::NotJson,
        Self::NoIndex,
        Self::BadIndex,
        Self::BlockedAddress,
        Self::Crashed,
        Self::OutOfMemory,
    ];

    pub fn because(self, detail: impl Into<String>) -> Fault {
        Fault {
            kind: self,
            detail: detail.into(),
            status: None,
            body: None,
            hint: None,
            cloudflare_error: None,
            file: None,
            line: None,
        }
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A fault with what its author needs to mend it. Only the kind is public.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Fault {
    pub kind: FaultKind,
    pub detail: String,
    /// The HTTP status, if a reply came.
    pub status: Option<u16>,
    /// The start of the reply's body, or the traceback of a bot that crashed.
    pub body: Option<String>,
    /// The likely cause and what to do.
    pub hint: Option<String>,
    /// The code that Cloudflare's error page gave, such as 1027.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cloudflare_error: Option<u32>,
    /// The file of an uploaded bot in which it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line in that file, counted from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

impl Fault {
    /// Adds the line that a process gave as its reply.
    pub fn in_line(self, reply: &[u8]) -> Self {
        Self { body: Some(super::text::excerpt(&String::from_utf8_lossy(reply), MAX_REPORTED_CHARS)), ..self }
    }

    pub fn has_traceback(&self) -> bool {
        matches!(self.kind, FaultKind::Crashed | FaultKind::OutOfMemory)
    }

    /// With the start of the reply, in which a bot often says what is wrong. A page of HTML is left out.
    pub fn in_full(&self) -> String {
        match self.body.as_deref().map(str::trim).filter(|body| !body.is_empty() && !body.starts_with('<')) {
            Some(body) if self.has_traceback() => format!("{self}\n    {}", body.replace('\n', "\n    ")),
            // Several lines are probably a traceback, which ends with what matters most.
            Some(body) if body.contains('\n') => {
                format!("{self}. The reply was:\n    {}", body.replace('\n', "\n    "))
            }
            Some(body) => format!("{self}. The reply began: {}", super::text::excerpt(body, 200)),
            None => self.to_string(),
        }
    }

    /// A polling client's `{"fault": …}`, by which it passes on the fault of the player behind it.
    pub fn reported_in(body: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct Report {
            fault: Fault,
        }
        let Self { kind, detail, status, body, hint, .. } = serde_json::from_slice::<Report>(body).ok()?.fault;
        let cut = |text: String| super::text::excerpt(&text, MAX_REPORTED_CHARS);
        Some(Self { status, body: body.map(cut), hint: hint.map(cut), ..kind.because(cut(detail)) })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind, self.detail)?;
        self.hint.iter().try_for_each(|hint| write!(f, ". {hint}"))
    }
}
