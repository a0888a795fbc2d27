//! Reads a PostgreSQL URL as libpq does, where the driver alone would be less strict.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::Url;

/// The driver ignores any other parameter without a word.
const UNDERSTOOD: &str = "sslmode ssl-mode sslrootcert ssl-root-cert ssl-ca sslcert ssl-cert sslkey ssl-key host hostaddr \
                          port dbname user password application_name options statement-cache-capacity";
/// More than botyard has statements, since preparing one again costs a round trip.
const PREPARED_STATEMENTS: usize = 500;

pub fn connect_options(url: &str) -> Result<PgConnectOptions> {
    let url = Url::parse(url)?;
    for (name, value) in url.query_pairs() {
        ensure!(
            name != "sslmode" || value.parse::<PgSslMode>().is_ok(),
            "sslmode cannot be {value:?}: give disable, allow, prefer, require, verify-ca or verify-full"
        );
        if !UNDERSTOOD.split(' ').any(|understood| understood == name) && !name.starts_with("options[") {
            tracing::warn!("the database URL's parameter {name} is not supported, and has no effect");
        }
    }
    let options = with_root_certificate(PgConnectOptions::from_url(&url)?, root_certificate(&url))?;
    // PgBouncer refuses start-up parameters that it does not know, and `extra_float_digits` is one.
    let options = options.application_name("botyard").extra_float_digits(None);
    Ok(options.statement_cache_capacity(PREPARED_STATEMENTS).disable_statement_logging())
}

/// The places where libpq looks, in its order.
fn root_certificate(url: &Url) -> Option<PathBuf> {
    let in_url = url.query_pairs().filter(|(name, _)| ["sslrootcert", "ssl-root-cert", "ssl-ca"].contains(&&**name));
    let in_home = || dirs::home_dir().map(|home| home.join(".postgresql/root.crt")).filter(|file| file.exists());
    let given = in_url.last().map(|(_, file)| file.into_owned().into());
    given.or_else(|| std::env::var_os("PGSSLROOTCERT").map(PathBuf::from)).or_else(in_home)
}

/// With a root certificate, `sslmode=require` checks the server's certificate against it.
fn with_root_certificate(options: PgConnectOptions, file: Option<PathBuf>) -> Result<PgConnectOptions> {
    let Some(file) = file else { return Ok(options) };
    if file.as_os_str() == "system" {
        return Ok(options.ssl_root_cert_from_pem(Vec::new()).ssl_mode(PgSslMode::VerifyFull));
    }
    let mode = match options.get_ssl_mode() {
        PgSslMode::Disable | PgSslMode::Allow | PgSslMode::Prefer => {
            tracing::warn!("sslrootcert has no effect unless sslmode is require, verify-ca or verify-full");
            return Ok(options);
        }
        PgSslMode::Require | PgSslMode::VerifyCa => PgSslMode::VerifyCa,
        PgSslMode::VerifyFull => PgSslMode::VerifyFull,
    };
    let pem = std::fs::read(&file).with_context(|| format!("cannot read sslrootcert {}", file.display()))?;
    CertificateDer::from_pem_slice(&pem)
        .with_context(|| format!("sslrootcert {} holds no certificate in PEM format", file.display()))?;
    Ok(options.ssl_root_cert_from_pem(pem).ssl_mode(mode))
}
