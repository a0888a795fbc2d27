//! Tables as CSV files, and the parameters that ask for one.

use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::service::csv::BYTE_ORDER_MARK;
use crate::service::{Error, Result};

#[derive(PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum TableFormat {
    Json,
    Csv,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FormatQuery {
    pub format: Option<TableFormat>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ExcelQuery {
    /// CSV that begins with a byte-order mark, without which Excel garbles all but Latin letters. A contest's files
    /// always have one.
    excel: Option<bool>,
}

impl ExcelQuery {
    /// The format to write: `csv` if the file is for Excel, or else the `given` one.
    pub fn format<F: PartialEq>(&self, given: Option<F>, csv: F) -> Result<Option<F>> {
        match given {
            _ if self.mark().is_none() => Ok(given),
            Some(other) if other != csv => Err(Error::invalid("excel", "it is only for the format csv")),
            _ => Ok(Some(csv)),
        }
    }

    /// What the file begins with.
    pub fn mark(&self) -> Option<&'static str> {
        (self.excel == Some(true)).then_some(BYTE_ORDER_MARK)
    }
}

pub fn csv_file(name: &str, text: String) -> Response {
    let attachment = format!("attachment; filename=\"{name}.csv\"");
    ([(CONTENT_TYPE, "text/csv; charset=utf-8"), (CONTENT_DISPOSITION, &attachment)], text).into_response()
}
