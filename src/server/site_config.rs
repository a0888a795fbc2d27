//! The flags of `serve` that say what the site is called, and who may get in and how.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use clap::Args;
use clap::builder::BoolishValueParser;
use url::Url;

use crate::oidc::{Provider, ProviderConfig};
use crate::service::Policy;
use crate::service::site::MAX_ANNOUNCEMENT_CHARS;
use crate::web::SIGN_IN_CALLBACK;

#[derive(Args)]
pub struct SiteConfig {
    /// The site's address as people know it, for links and for sign-in [default: that of each request]
    #[arg(long, help_heading = "Site", env = "BOTYARD_PUBLIC_URL", value_name = "URL")]
    public_url: Option<String>,
    /// The name at the top of every page [default: botyard]
    #[arg(long, help_heading = "Site", env = "BOTYARD_SITE_NAME", value_name = "TEXT")]
    site_name: Option<String>,
    /// Markdown for the top of every page; an administrator can replace it on the admin page
    #[arg(long, help_heading = "Site", env = "BOTYARD_ANNOUNCEMENT", value_name = "TEXT")]
    announcement: Option<String>,
    /// Whom to ask, as for a forgotten password: an email address, a URL or any text
    #[arg(long, help_heading = "Site", env = "BOTYARD_CONTACT", value_name = "TEXT")]
    contact: Option<String>,
    /// Show nothing to anyone who is not logged in
    #[arg(long, help_heading = "Accounts", env = "BOTYARD_PRIVATE", value_parser = BoolishValueParser::new())]
    private: bool,
    /// Close sign-up: accounts come only from an administrator or a roster
    #[arg(long, help_heading = "Accounts", env = "BOTYARD_NO_SIGN_UP", value_parser = BoolishValueParser::new())]
    no_sign_up: bool,
    /// Let people sign in through this OpenID Connect provider; register PUBLIC_URL/login/oidc/callback with it
    #[arg(long, help_heading = "Accounts", env = "BOTYARD_OIDC_ISSUER", value_name = "URL")]
    oidc_issuer: Option<String>,
    /// This site's client id at the provider
    #[arg(long, help_heading = "Accounts", env = "BOTYARD_OIDC_CLIENT_ID", value_name = "ID")]
    oidc_client_id: Option<String>,
    /// Its secret, if it has one. Prefer the variable, since other users can see a process's arguments
    #[arg(
        long,
        help_heading = "Accounts",
        env = "BOTYARD_OIDC_CLIENT_SECRET",
        hide_env_values = true,
        allow_hyphen_values = true,
        value_name = "SECRET"
    )]
    oidc_client_secret: Option<String>,
    /// What the sign-in button calls the provider [default: its host]
    #[arg(long, help_heading = "Accounts", env = "BOTYARD_OIDC_NAME", value_name = "TEXT")]
    oidc_name: Option<String>,
    /// Make the provider the only way in
    #[arg(long, help_heading = "Accounts", env = "BOTYARD_NO_PASSWORDS", value_parser = BoolishValueParser::new())]
    no_passwords: bool,
}

/// An empty variable counts as unset, which is how Compose passes a missing one.
fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

fn short_text(flag: &str, text: &Option<String>, most_chars: usize) -> Result<Option<String>> {
    ensure!(
        given(text).is_none_or(|text| text.chars().count() <= most_chars),
        "{flag}: give at most {most_chars} characters"
    );
    Ok(given(text).map(str::to_owned))
}

fn origin(text: &str) -> Result<String> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| anyhow!("--public-url: give an address such as https://bots.example.org"))?;
    ensure!(
        url.path() == "/" && url.query().is_none(),
        "--public-url: the site needs a host of its own, so give no path"
    );
    Ok(url.origin().ascii_serialization())
}

impl SiteConfig {
    pub fn added_to(&self, policy: Policy, extra_roots_pem: Option<&[u8]>) -> Result<Policy> {
        let public_url = given(&self.public_url).map(origin).transpose()?;
        Ok(Policy {
            open_signup: !self.no_sign_up,
            passwords: !self.no_passwords,
            provider: self.provider(public_url.as_deref(), extra_roots_pem)?.map(Arc::new),
            private: self.private,
            public_url,
            site_name: short_text("--site-name", &self.site_name, 60)?,
            contact: short_text("--contact", &self.contact, 300)?,
            announcement: short_text("--announcement", &self.announcement, MAX_ANNOUNCEMENT_CHARS)?,
            ..policy
        })
    }

    fn provider(&self, public_url: Option<&str>, extra_roots_pem: Option<&[u8]>) -> Result<Option<Provider>> {
        let (issuer, client_id, public_url) = match (given(&self.oidc_issuer), given(&self.oidc_client_id), public_url)
        {
            (Some(issuer), Some(client_id), Some(public_url)) => (issuer, client_id, public_url),
            (None, None, _) if self.no_passwords => bail!("--no-passwords needs --oidc-issuer, or nobody could log in"),
            (None, None, _) => return Ok(None),
            _ => bail!("sign-in through a provider needs all of --oidc-issuer, --oidc-client-id and --public-url"),
        };
        let config = ProviderConfig {
            issuer,
            client_id,
            client_secret: given(&self.oidc_client_secret),
            name: given(&self.oidc_name),
            redirect_url: format!("{public_url}{SIGN_IN_CALLBACK}"),
            extra_roots_pem,
        };
        Provider::new(config).map(Some).map_err(|cause| anyhow!("--oidc-issuer: {cause}"))
    }
}
