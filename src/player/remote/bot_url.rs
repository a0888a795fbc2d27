//! A bot's URL, checked once. It may hold a secret, so it has neither `Display` nor `Debug`.

use std::str::FromStr;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_TYPE, HOST, USER_AGENT};
use http::{HeaderMap, HeaderValue, Method, Uri};
use http_body_util::Full;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use url::{Host, Url};

pub type Request = http::Request<Full<Bytes>>;

const MAX_URL_BYTES: usize = 2_048;
/// What cannot stand in a request line. Everything else is sent as typed.
const UNSENDABLE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');
/// Shorter pieces of a URL or a header are ordinary words, not secrets.
pub(super) const SHORTEST_SECRET: usize = 6;

#[derive(Clone)]
pub struct BotUrl(Arc<Parts>);

struct Parts {
    text: String,
    origin: Origin,
    target: Uri,
    headers: HeaderMap,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Origin {
    pub tls: bool,
    pub host: Host,
    pub port: u16,
}

impl BotUrl {
    /// Whether a player's text is an attempt at a URL, with or without its scheme.
    pub fn is_meant_by(text: &str) -> bool {
        let text = text.trim().to_ascii_lowercase();
        !text.starts_with("uci:") && (text.contains(['.', '/', ':']) || text == "localhost")
    }

    /// The whole URL, for its owner and the database only.
    pub fn expose(&self) -> &str {
        &self.0.text
    }

    pub fn origin(&self) -> &Origin {
        &self.0.origin
    }

    pub fn uses_tls(&self) -> bool {
        self.0.origin.tls
    }

    pub fn is_loopback(&self) -> bool {
        match &self.0.origin.host {
            Host::Domain(name) => name == "localhost",
            Host::Ipv4(address) => address.is_loopback(),
            Host::Ipv6(address) => address.to_canonical().is_loopback(),
        }
    }

    pub(super) fn post(&self, body: Bytes) -> Request {
        let mut request = Request::new(body.into());
        *request.method_mut() = Method::POST;
        *request.uri_mut() = self.0.target.clone();
        *request.headers_mut() = self.0.headers.clone();
        request
    }

    /// `text` without any piece of this URL that could be a secret. Error pages often echo them. An ordinary word in
    /// the path is left out only where the whole path is quoted, since a bot's own messages use such words too.
    pub fn redact(&self, text: &str) -> String {
        self.redact_pieces(text, self.is_loopback())
    }

    /// For a redirect's target, which would say nothing without its host.
    pub fn redact_all_but_host(&self, text: &str) -> String {
        self.redact_pieces(text, true)
    }

    fn redact_pieces(&self, text: &str, keep_host: bool) -> String {
        let address = self.0.text.split_once("://").map_or("", |(_, rest)| rest);
        let (before_query, query) = address.split_at(address.find(['?', '#']).unwrap_or(address.len()));
        let (authority, path) = before_query.split_at(before_query.find('/').unwrap_or(before_query.len()));
        let host = self.0.origin.host.to_string();
        let secrets = long_pieces(authority)
            .filter(|piece| !(keep_host && *piece == host))
            .chain(long_pieces(path).filter(|piece| !is_ordinary_words(piece)))
            .chain(long_pieces(query));
        let hidden_path = long_pieces(path).fold(path.to_owned(), |hidden, piece| hidden.replace(piece, "…"));
        let text = spellings(path).iter().fold(text.to_owned(), |text, path| replace_path(&text, path, &hidden_path));
        secrets.flat_map(spellings).fold(text, |text, piece| text.replace(&piece, "…"))
    }
}

fn long_pieces(part: &str) -> impl Iterator<Item = &str> {
    part.split(['/', '?', '&', '=', '@', ':', '#', ';']).filter(|piece| piece.len() >= SHORTEST_SECRET)
}

fn spellings(piece: &str) -> [String; 3] {
    [
        piece.to_owned(),
        percent_decode_str(piece).decode_utf8_lossy().into_owned(),
        utf8_percent_encode(piece, UNSENDABLE).to_string(),
    ]
}

/// As `handler`, `choose_move` and `chooseMove` are. A key is longer, or has digits, runs of capitals or no vowel.
fn is_ordinary_words(piece: &str) -> bool {
    const MOST_WORDS: usize = 3;
    const LONGEST_WORD: usize = 14;
    let is_word = |word: &str| {
        let capitals = word.chars().skip(1).filter(char::is_ascii_uppercase).count();
        word.len() <= LONGEST_WORD
            && word.chars().all(|letter| letter.is_ascii_alphabetic())
            && capitals <= word.len() / 6
    };
    let words: Vec<_> = piece.split(['-', '_', '.']).collect();
    words.len() <= MOST_WORDS && words.into_iter().all(is_word) && piece.contains(['a', 'e', 'i', 'o', 'u', 'y'])
}

/// Replaces `path` wherever it is not the start of a file's name, as `/handler` is in `/var/task/handler.py`.
fn replace_path(text: &str, path: &str, replacement: &str) -> String {
    if path.len() < SHORTEST_SECRET {
        return text.to_owned();
    }
    let mut parts = text.split(path);
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |done, rest| {
        let goes_on = rest.trim_start_matches(['.', '/', '_', '-']).starts_with(char::is_alphanumeric);
        done + if goes_on { path } else { replacement } + rest
    })
}

impl FromStr for BotUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.len() > MAX_URL_BYTES {
            return Err(format!("the URL is longer than {MAX_URL_BYTES} bytes"));
        }
        if text.contains(|letter: char| letter.is_control() || letter == '\\') {
            return Err("the URL holds a line break, control character or backslash".to_owned());
        }
        let Some((scheme, rest)) =
            text.split_once("://").filter(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphabetic()))
        else {
            let scheme = if text.starts_with("localhost") || text.starts_with("127.") { "http" } else { "https" };
            return Err(format!("the URL has no scheme: did you mean {scheme}://{text}?"));
        };
        let scheme = scheme.to_ascii_lowercase();
        if scheme != "http" && scheme != "https" {
            return Err(format!("the URL must start with https:// or http://, not {scheme}://"));
        }
        if rest.starts_with('/') {
            return Err("the URL has no host".to_owned());
        }
        let malformed = |cause: &dyn std::fmt::Display| format!("the URL is malformed: {cause}");
        let url = Url::parse(text).map_err(|error| malformed(&error))?;
        let (Some(host), Some(port)) = (url.host(), url.port_or_known_default()) else {
            return Err("the URL has no host".to_owned());
        };

        // `Url` would tidy the path and the query; a bot gets them as its author typed them.
        let rest_of_url = rest.split('#').next().unwrap_or_default();
        let typed = rest_of_url.find(['/', '?']).map_or("", |at| &rest_of_url[at..]);
        let slash = if typed.starts_with('/') { "" } else { "/" };
        let target =
            format!("{slash}{}", utf8_percent_encode(typed, UNSENDABLE)).parse().map_err(|error| malformed(&error))?;

        let header = |value: String| HeaderValue::try_from(value).map_err(|error| malformed(&error));
        let mut headers = HeaderMap::with_capacity(12);
        headers.insert(HOST, header(url.port().map_or(host.to_string(), |port| format!("{host}:{port}")))?);
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        // With this header, hosts that support it send their own errors as JSON and not as a page.
        headers.insert(ACCEPT, HeaderValue::from_static("application/json"));
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        headers.insert(USER_AGENT, HeaderValue::from_static(concat!("botyard/", env!("CARGO_PKG_VERSION"))));
        if !url.username().is_empty() || url.password().is_some() {
            let login: Vec<u8> =
                percent_decode_str(&format!("{}:{}", url.username(), url.password().unwrap_or_default())).collect();
            headers.insert(AUTHORIZATION, header(format!("Basic {}", BASE64_STANDARD.encode(login)))?);
        }
        let origin = Origin { tls: scheme == "https", host: host.to_owned(), port };
        Ok(Self(Arc::new(Parts { text: format!("{scheme}://{rest}"), origin, target, headers })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(text: &str) -> BotUrl {
        text.parse().unwrap()
    }

    #[test]
    fn the_path_and_query_go_out_as_typed() {
        for (typed, sent) in [
            ("  HTTPS://bot.example/a/../b/?k='x'&y=%2F+#top ", "/a/../b/?k='x'&y=%2F+"),
            ("http://bot.example?key=1", "/?key=1"),
            ("http://bot.example/my bot", "/my%20bot"),
        ] {
            assert_eq!(url(typed).post(Bytes::new()).uri().to_string(), sent);
        }
    }

    #[test]
    fn every_spelling_of_an_address_becomes_the_address() {
        for host in ["127.0.0.1", "2130706433", "0x7f000001", "0177.0.0.1", "127.1", "[::ffff:7f00:1]", "[::1]"] {
            assert!(url(&format!("http://{host}/")).is_loopback(), "{host}");
        }
    }

    #[test]
    fn a_bad_url_is_explained() {
        for (typed, cause) in [
            ("ada.workers.dev/bot", "https://ada.workers.dev/bot"),
            ("localhost:8787", "http://localhost:8787"),
            ("ftp://x/", "not ftp://"),
            ("http:///x", "no host"),
            ("http://x:99999/", "malformed"),
            ("http://x/a\r\nb: c", "line break"),
        ] {
            assert!(typed.parse::<BotUrl>().err().unwrap().contains(cause), "{typed}");
        }
    }

    #[test]
    fn an_echo_of_the_url_is_redacted() {
        let url = url("https://bot.example/hunter2-path?key=s3cret%2Bvalue");
        assert_eq!(url.redact("Cannot POST /hunter2-path?key=s3cret+value"), "Cannot POST /…?key=…");
    }

    #[test]
    fn ordinary_words_of_the_path_stay_in_a_bots_own_message() {
        let url = url("https://bot.example/default/choose_move");
        let own = r#"File "/var/task/default/choose_move.py": choose_move() has no default"#;
        assert_eq!(url.redact(own), own);
        assert_eq!(url.redact("Cannot POST /default/choose_move."), "Cannot POST /…/….");
    }

    #[test]
    fn a_key_in_the_path_is_redacted_wherever_it_stands() {
        for key in ["hunter2", "xKqPzRwaLm", "correct-horse-battery-staple", "qzvkxwtmbhdgsnrpe", "bcdfgh"] {
            assert_eq!(url(&format!("https://bot.example/bot/{key}")).redact(&format!("no key {key}!")), "no key …!");
        }
    }
}
