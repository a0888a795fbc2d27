//! A browser that keeps cookies, but follows no redirect and runs no script.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::{Api, Reply, TestServer};

const SESSION: &str = "botyard_session";

pub struct Visitor {
    pub client: reqwest::Client,
    api: Api,
    pub cookies: Mutex<BTreeMap<String, String>>,
}

impl Reply {
    /// Empty if there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

impl Visitor {
    pub fn stranger(server: &TestServer) -> Self {
        let api = server.stranger();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0);
        Self {
            api,
            client: client.redirect(reqwest::redirect::Policy::none()).build().unwrap(),
            cookies: Mutex::default(),
        }
    }

    pub fn holding(server: &TestServer, token: &str) -> Self {
        Self { cookies: Mutex::new([(SESSION.to_owned(), token.to_owned())].into()), ..Self::stranger(server) }
    }

    /// The API with this browser's session, if it has one.
    pub fn session(&self) -> Option<Api> {
        Some(Api { token: Some(self.cookies.lock().unwrap().get(SESSION)?.clone()), ..self.api.clone() })
    }

    async fn send(&self, request: reqwest::RequestBuilder) -> Reply {
        let cookies: Vec<_> =
            self.cookies.lock().unwrap().iter().map(|(name, value)| format!("{name}={value}")).collect();
        let reply = Reply::to(request.header("cookie", cookies.join("; "))).await;
        let mut cookies = self.cookies.lock().unwrap();
        for set in reply.headers.get_all("set-cookie") {
            match set.to_str().unwrap().split(';').next().unwrap().split_once('=').unwrap() {
                (name, "") => cookies.remove(name),
                (name, value) => cookies.insert(name.to_owned(), value.to_owned()),
            };
        }
        reply
    }

    pub async fn get(&self, path: &str) -> Reply {
        self.send(self.client.get(format!("{}{path}", self.api.server))).await
    }

    pub async fn post(&self, path: &str, headers: &[(&str, &str)], name: &str, password: &str) -> Reply {
        let body = serde_urlencoded::to_string([("name", name), ("password", password), ("again", password)]).unwrap();
        let request = self.client.post(format!("{}{path}", self.api.server)).body(body);
        self.send(headers.iter().fold(request, |request, (name, value)| request.header(*name, *value))).await
    }

    /// A page with this status, which must allow and hold no inline code.
    pub async fn page_with(&self, status: u16, path: &str) -> String {
        let reply = self.get(path).await;
        assert_eq!(reply.status, status, "{path}: {}", reply.text);
        assert!(reply.header("content-type").starts_with("text/html"), "{path}");
        let policy = reply.header("content-security-policy");
        assert!(policy.starts_with("default-src 'self';") && !policy.contains("unsafe"), "{path}: {policy}");
        let scripts: Vec<&str> = reply.text.split("<script").skip(1).flat_map(|rest| rest.split('>').next()).collect();
        let own_scripts = [
            r#" src="/assets/js/early.js""#,
            r#" type="module" async blocking="render" src="/assets/js/times.js""#,
            r#" type="module" src="/assets/js/site.js""#,
        ];
        assert_eq!(scripts, own_scripts, "{path}");
        assert!(!reply.text.contains(" style="), "{path}");
        reply.text
    }

    pub async fn page(&self, path: &str) -> String {
        self.page_with(200, path).await
    }

    /// Where the page's links lead, of those that begin with `start`.
    pub async fn links(&self, path: &str, start: &str) -> Vec<String> {
        let page = self.page(path).await;
        let targets = page.split(" href=\"").skip(1).map(|rest| rest.split('"').next().unwrap().replace("&amp;", "&"));
        targets.filter(|target| target.starts_with(start)).collect()
    }
}
