//! The two halves of a sign-in: sending the browser to the provider, and checking what it comes back with.

use openidconnect::core::{
    CoreAuthPrompt, CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreIdTokenClaims, CoreProviderMetadata,
    CoreTokenResponse, CoreUserInfoClaims,
};
use openidconnect::{
    AuthType, AuthorizationCode, ClaimsVerificationError, ClientId, ClientSecret, CsrfToken, EndUserEmail,
    EndpointMaybeSet, EndpointNotSet, EndpointSet, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge,
    PkceCodeVerifier, RedirectUrl, RequestTokenError, Scope, TokenResponse,
};
use serde::{Deserialize, Serialize};
use url::Url;

use super::failure::{Failure, causes};
use super::transport::Transport;
use crate::player::remote::BotUrl;
use crate::protocol::text::excerpt;

/// The longest that the standard allows.
const MAX_SUBJECT_BYTES: usize = 255;

type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;

pub struct ProviderConfig<'a> {
    pub issuer: &'a str,
    pub client_id: &'a str,
    pub client_secret: Option<&'a str>,
    /// What the site calls the provider. By default it is the issuer's host.
    pub name: Option<&'a str>,
    pub redirect_url: String,
    pub extra_roots_pem: Option<&'a [u8]>,
}

pub struct Provider {
    pub name: String,
    issuer: IssuerUrl,
    client_id: ClientId,
    client_secret: Option<ClientSecret>,
    redirect_url: RedirectUrl,
    transport: Transport,
}

/// What the browser keeps while it is at the provider.
#[derive(Serialize, Deserialize)]
pub struct Attempt {
    pub state: String,
    nonce: String,
    verifier: String,
}

/// The query that the provider sends the browser back with.
#[derive(Deserialize)]
pub struct Callback {
    pub state: Option<String>,
    code: Option<String>,
    iss: Option<String>,
    error: Option<String>,
    error_description: Option<String>,
}

pub struct Identity {
    pub issuer: String,
    pub subject: String,
    pub verified_email: Option<String>,
}

fn verified(address: Option<&EndUserEmail>, is_verified: Option<bool>) -> Option<String> {
    address.filter(|_| is_verified == Some(true)).map(|address| address.trim().to_owned())
}

impl Provider {
    pub fn new(config: ProviderConfig) -> Result<Self, String> {
        let parsed: BotUrl = config.issuer.parse()?;
        if !parsed.uses_tls() && !parsed.is_loopback() {
            return Err("it must start with https://, unless it is on this machine".to_owned());
        }
        Ok(Self {
            name: config.name.map_or_else(|| parsed.origin().host.to_string(), str::to_owned),
            issuer: IssuerUrl::new(parsed.expose().trim_end_matches("/.well-known/openid-configuration").to_owned())
                .map_err(|error| error.to_string())?,
            client_id: ClientId::new(config.client_id.to_owned()),
            client_secret: config.client_secret.map(|secret| ClientSecret::new(secret.to_owned())),
            redirect_url: RedirectUrl::new(config.redirect_url).map_err(|error| error.to_string())?,
            transport: Transport::new(config.extra_roots_pem, parsed.is_loopback())?,
        })
    }

    pub fn issuer(&self) -> &str {
        &self.issuer
    }

    fn unavailable(&self, cause: String) -> Failure {
        tracing::warn!(cause, "the OpenID provider failed");
        Failure::Unavailable(format!("{} is down, or this site is not set up rightly for it ({cause})", self.name))
    }

    /// The provider's settings and keys are fetched for every step. So a new key works at once, and nobody is sent to a
    /// provider that is down.
    async fn discover(&self) -> Result<Client, Failure> {
        let metadata = CoreProviderMetadata::discover_async(self.issuer.clone(), &self.transport).await;
        let metadata = metadata.map_err(|error| self.unavailable(causes(&error)))?;
        let takes_header = (metadata.token_endpoint_auth_methods_supported())
            .is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
        Ok(CoreClient::from_provider_metadata(metadata, self.client_id.clone(), self.client_secret.clone())
            .set_auth_type(if takes_header { AuthType::BasicAuth } else { AuthType::RequestBody })
            .set_redirect_uri(self.redirect_url.clone()))
    }

    /// Tells the operator in the log if the provider cannot be used, before the first person finds out.
    pub async fn check(&self) {
        if self.discover().await.is_err() {
            tracing::warn!("nobody can sign in through the provider until it answers: check --oidc-issuer");
        }
    }

    /// Where to send the browser. With `ask_again`, the provider is told not to rely on its own session.
    pub async fn begin(&self, ask_again: bool) -> Result<(Url, Attempt), Failure> {
        let (client, (challenge, verifier)) = (self.discover().await?, PkceCodeChallenge::new_random_sha256());
        let request = client
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, CsrfToken::new_random, Nonce::new_random)
            .add_scope(Scope::new("email".to_owned()))
            .set_pkce_challenge(challenge);
        let (url, state, nonce) = if ask_again { request.add_prompt(CoreAuthPrompt::Login) } else { request }.url();
        Ok((
            url,
            Attempt { state: state.into_secret(), nonce: nonce.secret().clone(), verifier: verifier.into_secret() },
        ))
    }

    pub async fn finish(&self, attempt: &Attempt, callback: Callback) -> Result<Identity, Failure> {
        let code = self.code_of(attempt, callback)?;
        let client = self.discover().await?;
        let request = client.exchange_code(code).map_err(|error| self.unavailable(causes(&error)))?;
        let request = request.set_pkce_verifier(PkceCodeVerifier::new(attempt.verifier.clone()));
        let tokens = request.request_async(&self.transport).await.map_err(|error| match error {
            RequestTokenError::ServerResponse(refusal) => {
                let cause = excerpt(&refusal.to_string(), 200);
                tracing::warn!(
                    cause,
                    "the OpenID provider refused a code: check the client id and secret if this goes on"
                );
                Failure::Refused(format!("{} did not confirm the sign-in ({cause})", self.name))
            }
            other => self.unavailable(causes(&other)),
        })?;
        let claims = self.checked_claims(&client, &tokens, attempt)?;
        let mut verified_email = verified(claims.email(), claims.email_verified());
        // Some providers give the address only when they are asked for it.
        if claims.email().is_none()
            && let Ok(request) = client.user_info(tokens.access_token().clone(), Some(claims.subject().clone()))
        {
            let info: Result<CoreUserInfoClaims, _> = request.request_async(&self.transport).await;
            let info = info.map_err(|error| self.unavailable(causes(&error)))?;
            verified_email = verified(info.email(), info.email_verified());
        }
        Ok(Identity { issuer: self.issuer().to_owned(), subject: claims.subject().to_string(), verified_email })
    }

    fn code_of(&self, attempt: &Attempt, callback: Callback) -> Result<AuthorizationCode, Failure> {
        let refuse = |cause: String| Err(Failure::Refused(cause));
        if callback.state.as_ref() != Some(&attempt.state) {
            return refuse("the answer has the wrong state: it belongs to another sign-in".to_owned());
        }
        if callback.iss.is_some_and(|issuer| issuer != self.issuer()) {
            return refuse("the answer has the wrong issuer: it comes from another provider".to_owned());
        }
        match (callback.error_description.or(callback.error), callback.code) {
            (Some(cause), _) => refuse(format!("{} did not sign you in ({})", self.name, excerpt(&cause, 200))),
            (None, None) => refuse(format!("{} sent you back without a code", self.name)),
            (None, Some(code)) => Ok(AuthorizationCode::new(code)),
        }
    }

    fn checked_claims<'a>(
        &self,
        client: &Client,
        tokens: &'a CoreTokenResponse,
        attempt: &Attempt,
    ) -> Result<&'a CoreIdTokenClaims, Failure> {
        let id_token = tokens.id_token().ok_or_else(|| self.unavailable("it sent no ID token".to_owned()))?;
        let verifier = client.id_token_verifier().set_other_audience_verifier_fn(|_| true);
        let claims = id_token.claims(&verifier, &Nonce::new(attempt.nonce.clone()))?;
        // A token may have further audiences only if it names this site as the one that asked for it.
        if !claims.authorized_party().map_or(claims.audiences().len() == 1, |party| *party == self.client_id) {
            return Err(ClaimsVerificationError::InvalidAudience("it was given to another client".to_owned()).into());
        }
        let subject = claims.subject();
        if !(1..=MAX_SUBJECT_BYTES).contains(&subject.len()) || subject.contains(char::is_control) {
            return Err(ClaimsVerificationError::InvalidSubject("it is empty, too long or not text".to_owned()).into());
        }
        Ok(claims)
    }
}
