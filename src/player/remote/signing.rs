//! Signs requests as Standard Webhooks does.

use std::str::FromStr;
use std::time::SystemTime;

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use http::{HeaderName, HeaderValue};
use sha2::Sha256;
use uuid::Uuid;

const PREFIX: &str = "whsec_";

#[derive(Clone)]
pub struct Secret(Hmac<Sha256>);

impl Secret {
    /// The text of the secret whose key is `bytes`.
    pub fn encode(bytes: &[u8; 32]) -> String {
        format!("{PREFIX}{}", BASE64_STANDARD.encode(bytes))
    }

    pub fn random_text() -> String {
        Self::encode(&crate::platform::os_random())
    }

    /// The text of a secret that its owner chose, if the key has a length that Standard Webhooks allows.
    pub fn checked_text(text: &str) -> Result<String, String> {
        let text = text.trim();
        let key = text.strip_prefix(PREFIX).and_then(|key| BASE64_STANDARD.decode(key).ok());
        key.filter(|key| (24..=64).contains(&key.len())).map(|_| text.to_owned()).ok_or_else(|| {
            format!("give {PREFIX} followed by 24 to 64 random bytes in base64; `botyard bot secret` prints one")
        })
    }
}

impl FromStr for Secret {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let key = BASE64_STANDARD.decode(text.strip_prefix(PREFIX).unwrap_or(text)).ok().filter(|key| !key.is_empty());
        let keyed = key.and_then(|key| Hmac::new_from_slice(&key).ok());
        keyed
            .map(Self)
            .ok_or_else(|| format!("a secret is {PREFIX} followed by base64, as given when the bot was registered"))
    }
}

/// The current secret and those that it replaced within the last day.
#[derive(Clone)]
pub struct Signer(pub Vec<Secret>);

impl Signer {
    pub fn headers(&self, match_id: Uuid, turn: u32, body: &[u8]) -> [(HeaderName, HeaderValue); 3] {
        self.headers_of_message(format!("msg_{}_{turn}", match_id.simple()), body)
    }

    /// `id` must be ASCII.
    pub fn headers_of_message(&self, id: String, body: &[u8]) -> [(HeaderName, HeaderValue); 3] {
        let timestamp = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs().to_string();
        let signature = self.signature(&id, &timestamp, body);
        const ID: HeaderName = HeaderName::from_static("webhook-id");
        const TIMESTAMP: HeaderName = HeaderName::from_static("webhook-timestamp");
        const SIGNATURE: HeaderName = HeaderName::from_static("webhook-signature");
        [(ID, id), (TIMESTAMP, timestamp), (SIGNATURE, signature)]
            .map(|(name, value)| (name, value.try_into().expect("plain ASCII")))
    }

    fn signature(&self, id: &str, timestamp: &str, body: &[u8]) -> String {
        let mut header = String::with_capacity(48 * self.0.len());
        for Secret(keyed) in &self.0 {
            let mac = keyed
                .clone()
                .chain_update(id)
                .chain_update(".")
                .chain_update(timestamp)
                .chain_update(".")
                .chain_update(body);
            header.push_str(if header.is_empty() { "v1," } else { " v1," });
            BASE64_STANDARD.encode_string(mac.finalize().into_bytes(), &mut header);
        }
        header
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected values come from Python's hmac.
    #[test]
    fn a_rotation_sends_both_signatures() {
        let signer = Signer([[1; 32], [2; 32]].map(|key| Secret::encode(&key).parse().unwrap()).into());
        assert_eq!(
            signer.signature("msg_1", "1800000000", b"{}"),
            "v1,3Gfzw1tO2IZxZxjKPa6GQsld/huqaK1NQzZdfT3gVrY= v1,2pW3FwWY2SHHbxJgKlBWyQ4QSd6VxP4JccrPPw5uNIg="
        );
    }
}
