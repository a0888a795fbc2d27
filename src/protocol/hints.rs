//! Recognises the error replies of well-known hosts. Hints are advice: no result depends on one.

use super::FaultKind;

/// What is known about a reply that was no answer.
pub struct Evidence<'a> {
    pub kind: FaultKind,
    pub status: u16,
    pub body: &'a str,
    pub location: Option<&'a str>,
    pub over_tls: bool,
    /// The reply has the request id that AWS adds.
    pub from_lambda: bool,
}

/// Cloudflare's code for an account that has used up its requests for the day.
pub const CLOUDFLARE_OVER_QUOTA: u32 = 1027;

/// The code in Cloudflare's plain, JSON or HTML error body.
pub fn cloudflare_code(body: &str) -> Option<u32> {
    let body = body.to_ascii_lowercase();
    ["error code", "error_code", "cf-error-code", "errorcode", "error"].iter().find_map(|label| {
        body.match_indices(label).find_map(|(at, _)| {
            let rest = body[at + label.len()..].trim_start_matches([':', ' ', '"', '>']);
            let digits = rest.split(|letter: char| !letter.is_ascii_digit()).next()?;
            digits.parse().ok().filter(|code| (1000..1300).contains(code))
        })
    })
}

pub fn hint(reply: &Evidence) -> Option<&'static str> {
    let from_cloudflare = cloudflare_code(reply.body).filter(|_| reply.status >= 400).and_then(cloudflare_hint);
    from_cloudflare.or_else(|| match reply.kind {
        FaultKind::Redirect => Some(redirect_hint(reply)),
        FaultKind::HttpStatus | FaultKind::Throttled => status_hint(reply),
        _ => body_hint(reply),
    })
}

fn cloudflare_hint(code: u32) -> Option<&'static str> {
    Some(match code {
        CLOUDFLARE_OVER_QUOTA => {
            "Cloudflare error 1027: the account has used its free requests for today. They return at 00:00 UTC; lower the bot's daily_calls"
        }
        1015 => "Cloudflare error 1015: a rate-limiting rule blocks the calls. Raise it, or lower the bot's rate",
        1101 => "Cloudflare error 1101: the Worker threw an exception. `wrangler tail` shows it",
        1102 => {
            "Cloudflare error 1102: the Worker went over its CPU or memory limit. The free plan allows 10 ms of CPU a request"
        }
        1010 => "Cloudflare error 1010: the browser integrity check blocks botyard. Turn it off for the bot's route",
        _ => return None,
    })
}

fn redirect_hint(reply: &Evidence) -> &'static str {
    let location = reply.location.unwrap_or_default().to_ascii_lowercase();
    if ["login", "signin", "sign-in", "auth", "sso", "cloudflareaccess"].iter().any(|word| location.contains(word)) {
        "The URL redirects to a login page. Make it public, and check botyard's signature instead"
    } else if !reply.over_tls && location.starts_with("https://") {
        "The URL redirects to https. Give the https:// URL instead"
    } else if location.contains("googleusercontent.com") {
        "Google Apps Script redirects every POST, so it cannot host a bot"
    } else {
        "Redirects are never followed. Give the final URL, and mind a trailing slash"
    }
}

fn status_hint(reply: &Evidence) -> Option<&'static str> {
    Some(match (reply.status, reply.from_lambda) {
        (502, true) => {
            "AWS Lambda answers 502 when the function throws or runs past its timeout. Its CloudWatch log says which"
        }
        (502, false) => {
            "A gateway could not get an answer from the bot. On AWS Lambda, the function threw or ran past its timeout"
        }
        (403, true) => {
            "AWS Lambda answers 403 unless the function URL has auth type NONE and a policy that allows public calls"
        }
        (403, false) => {
            "The host refuses the call. Make the URL public (on AWS Lambda, auth type NONE), and if the bot checks signatures, give it its current secret"
        }
        (401, _) => "The bot refuses the call. If it checks signatures, give it its current secret",
        (404, _) => "Nothing is deployed at this path. Check the URL",
        (405 | 501, _) => "The bot must accept POST",
        (400, _) => "The bot rejected the request. On DigitalOcean, the function threw or ran past its timeout",
        (413, _) => "The request is larger than the bot accepts. Raise its body limit to 1 MB, or turn `after` off",
        (429, _) => "The host is throttling the bot. Lower its rate or concurrency",
        (500, _) => "The bot's code failed. Send it this request again and read its log",
        (503 | 504, _) => "The host is down, overloaded or still starting the bot",
        _ => return None,
    })
}

fn body_hint(reply: &Evidence) -> Option<&'static str> {
    let body = reply.body.trim_start();
    Some(match reply.kind {
        FaultKind::NotJson if reply.status == 204 => {
            r#"A DigitalOcean function must return {"body": {"index": n}}; a bare {"index": n} becomes an empty 204"#
        }
        _ if reply.status == 202 => "A 202 from DigitalOcean means that its gateway stopped waiting for the function",
        _ if body.starts_with('<') => {
            "The reply is an HTML page. The URL probably leads to a site or a login, not to the function"
        }
        FaultKind::NoIndex if body.contains("\"statusCode\"") || body.contains("\"body\"") => {
            r#"This is a Lambda envelope that nothing unpacked. Return {"index": n} itself, or call the function through its function URL"#
        }
        FaultKind::NoIndex if body.starts_with("\"{") => "The JSON was encoded twice. Stringify the answer only once",
        FaultKind::NotJson if body.starts_with("{'") || body.starts_with("[object") => {
            "The answer was printed, not encoded. Use json.dumps or JSON.stringify"
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_known_reply_gets_its_hint() {
        use FaultKind::*;
        let cases = [
            (Throttled, 429, "error code: 1027", None, "00:00 UTC"),
            (Throttled, 429, r#"{"error_code": 1015}"#, None, "rate-limiting rule"),
            (HttpStatus, 500, r#"<html><span class="cf-error-code">1101</span>"#, None, "threw an exception"),
            (HttpStatus, 503, "<title>Error 1102</title>", None, "CPU"),
            (HttpStatus, 403, "error code: 1010", None, "browser integrity"),
            (HttpStatus, 502, "Internal Server Error", None, "Lambda"),
            (HttpStatus, 403, r#"{"Message":"Forbidden"}"#, None, "auth type NONE"),
            (NoIndex, 200, r#"{"statusCode":200,"body":"{\"index\":0}"}"#, None, "envelope"),
            (NotJson, 204, "", None, "DigitalOcean"),
            (NotJson, 200, "<!doctype html>", None, "HTML page"),
            (Redirect, 301, "", Some("https://bot.example/"), "https://"),
            (Redirect, 302, "", Some("https://team.example/login?next=/"), "login"),
        ];
        for (kind, status, body, location, expected) in cases {
            let found = hint(&Evidence { kind, status, body, location, over_tls: false, from_lambda: false });
            assert!(found.is_some_and(|hint| hint.contains(expected)), "{status} {body}: {found:?}");
        }
    }
}
