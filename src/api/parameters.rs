//! Refuses a query parameter that the OpenAPI document does not give the route. Ignoring a
//! misspelt filter would answer another question than the one asked.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{MatchedPath, Request, State};
use axum::http::Method;
use axum::middleware::Next;
use axum::response::Response;
use utoipa::openapi::path::ParameterIn;
use utoipa::openapi::{OpenApi, RefOr};

use crate::protocol::text::excerpt;
use crate::service::{Error, Result};

pub struct Known(HashMap<(Method, String), Vec<String>>);

impl Known {
    pub fn of(document: &OpenApi) -> Arc<Self> {
        let mut known = HashMap::new();
        for (path, item) in &document.paths.paths {
            let methods = [Method::GET, Method::POST, Method::PATCH, Method::DELETE];
            for (method, operation) in methods.into_iter().zip([&item.get, &item.post, &item.patch, &item.delete]) {
                let Some(operation) = operation else { continue };
                let names = operation.parameters.iter().flatten().filter_map(|each| match each {
                    RefOr::T(each) if each.parameter_in == ParameterIn::Query => Some(each.name.clone()),
                    _ => None,
                });
                known.insert((method, path.clone()), names.collect());
            }
        }
        Arc::new(Self(known))
    }
}

pub async fn check(
    State(known): State<Arc<Known>>,
    path: MatchedPath,
    request: Request,
    next: Next,
) -> Result<Response> {
    if let Some(query) = request.uri().query()
        && let Some(names) = known.0.get(&(request.method().clone(), path.as_str().to_owned()))
        && let Some((unknown, _)) =
            url::form_urlencoded::parse(query.as_bytes()).find(|(key, _)| !names.iter().any(|name| name == key))
    {
        let taken = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        return Err(Error::invalid(
            &excerpt(&unknown, 60),
            format!("unknown query parameter; this route takes {taken}"),
        ));
    }
    Ok(next.run(request).await)
}
