//! Why a sign-in failed, in words for the person who tried.

use std::error::Error;

use openidconnect::ClaimsVerificationError;

use crate::protocol::text::excerpt;

#[derive(Debug)]
pub enum Failure {
    /// The provider is down, or does not answer as one should.
    Unavailable(String),
    /// It answered, but the answer does not prove who the person is.
    Refused(String),
}

/// The messages of an error and of its causes.
pub fn causes(error: &dyn Error) -> String {
    let mut messages: Vec<_> =
        std::iter::successors(Some(error), |&error| error.source()).map(ToString::to_string).collect();
    messages.dedup();
    excerpt(&messages.join(": "), 400)
}

impl From<ClaimsVerificationError> for Failure {
    fn from(error: ClaimsVerificationError) -> Self {
        let what = match &error {
            ClaimsVerificationError::Expired(_) => "has expired, or a clock is wrong",
            ClaimsVerificationError::InvalidAudience(_) => "has the wrong audience: it was meant for another site",
            ClaimsVerificationError::InvalidIssuer(_) => "has the wrong issuer: it comes from another provider",
            ClaimsVerificationError::InvalidNonce(_) => "has the wrong nonce: it belongs to another sign-in",
            ClaimsVerificationError::SignatureVerification(_) => "lacks a valid signature",
            _ => "is not valid",
        };
        tracing::warn!(cause = causes(&error), "an ID token was refused");
        Self::Refused(format!("the provider's ID token {what}"))
    }
}
