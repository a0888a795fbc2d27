//! An OpenID provider that says whatever a test wants, which a real one would not. The browser test has a real one.

use std::collections::HashMap;
use std::time::SystemTime;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Act, Api, Call, MockBot, Reply, TestServer, Visitor, with};

const SECRET: &str = "the-clients-secret";

pub struct MockProvider {
    pub host: MockBot,
    pub issuer: String,
}

pub fn seconds_from_now(seconds: i64) -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() as i64 + seconds
}

fn encoded(value: &Value) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(value.to_string())
}

/// The code holds the claims, so the provider remembers nothing. Its claims `key` and `alg` spoil the signature.
fn token_reply(call: &Call) -> Option<Value> {
    let form: HashMap<String, String> = serde_urlencoded::from_str(&call.text).ok()?;
    let claims: Value = serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(&form["code"]).ok()?).ok()?;
    let is_the_client =
        call.headers["authorization"] == format!("Basic {}", BASE64_STANDARD.encode(format!("yard:{SECRET}")));
    if !is_the_client || claims["challenge"] != BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&form["code_verifier"])) {
        return None;
    }
    let signed =
        format!("{}.{}", encoded(&json!({"alg": claims["alg"].as_str().unwrap_or("HS256")})), encoded(&claims));
    let key = Hmac::<Sha256>::new_from_slice(claims["key"].as_str().unwrap_or(SECRET).as_bytes()).unwrap();
    let signature = BASE64_URL_SAFE_NO_PAD.encode(key.chain_update(&signed).finalize().into_bytes());
    Some(json!({"access_token": "unused", "token_type": "Bearer", "id_token": format!("{signed}.{signature}")}))
}

fn answer(call: &Call) -> Act {
    let issuer = format!("http://{}", call.headers["host"]);
    let body = match call.request_line.split(' ').nth(1).unwrap() {
        "/.well-known/openid-configuration" => Some(json!({
            "issuer": issuer, "authorization_endpoint": format!("{issuer}/auth"), "token_endpoint": format!("{issuer}/token"),
            "jwks_uri": format!("{issuer}/keys"), "response_types_supported": ["code"], "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["HS256", "none"]
        })),
        "/keys" => Some(json!({"keys": []})),
        _ => token_reply(call),
    };
    let (status, body) = body.map_or((400, json!({"error": "invalid_grant"})), |body| (200, body));
    Act::reply(status, "content-type: application/json\r\n", body.to_string())
}

impl MockProvider {
    /// Starts one, and makes it the server's. The server gets `flags` too.
    pub async fn of(server: &mut TestServer, flags: &str) -> Self {
        let host = MockBot::new(answer);
        let (issuer, url) = (host.url.trim_end_matches('/').to_owned(), &server.url);
        let client =
            format!("--oidc-client-id yard --oidc-client-secret {SECRET} --oidc-name Campus --public-url {url}");
        server.add_flags(&format!("--oidc-issuer {issuer} {client} {flags}")).await;
        Self { host, issuer }
    }

    /// The path that a browser comes back to, when `left` has sent it here. `claims` replace the right ones.
    pub fn callback(&self, left: &Reply, claims: Value) -> String {
        let target = [left.header("location"), left.header("refresh").trim_start_matches("0; url=")].concat();
        let query = target.strip_prefix(&format!("{}/auth?", self.issuer)).unwrap_or_else(|| panic!("{}", left.text));
        let asked: HashMap<String, String> = serde_urlencoded::from_str(query).unwrap();
        assert_eq!(asked["code_challenge_method"], "S256");
        let right = json!({
            "iss": self.issuer, "aud": "yard", "nonce": asked["nonce"], "iat": seconds_from_now(0), "exp": seconds_from_now(600),
            "challenge": asked["code_challenge"]
        });
        format!("/login/oidc/callback?state={}&code={}", asked["state"], encoded(&with(right, claims)))
    }

    pub async fn attempt(&self, visitor: &Visitor, claims: Value) -> Reply {
        visitor.get(&self.callback(&visitor.get("/login/oidc").await, claims)).await
    }

    /// The API with the session of a sign-in that must work.
    pub async fn sign_in(&self, server: &TestServer, claims: Value) -> Api {
        let visitor = Visitor::stranger(server);
        let reply = self.attempt(&visitor, claims).await;
        visitor.session().unwrap_or_else(|| panic!("{}", reply.text))
    }
}
