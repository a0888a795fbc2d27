//! Schemas for the OpenAPI document that cannot be derived.

use utoipa::openapi::schema::AnyOfBuilder;
use utoipa::openapi::{ObjectBuilder, Ref, RefOr, Schema};

/// For a flattened `Option`: an object that has all the keys of the schema `name`, or none of them. The derived schema
/// would ask for the whole object to be `null`.
pub fn optional_keys(name: &str, description: &str) -> RefOr<Schema> {
    let either = AnyOfBuilder::new().item(Ref::from_schema_name(name)).item(ObjectBuilder::new());
    either.description(Some(description)).into()
}
