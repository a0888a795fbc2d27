//! Lists that the address filters. A filter with a typo gets a message in place of the list, and not an error page.

use maud::Markup;
use serde::de::DeserializeOwned;

use super::refusal;
use crate::service::{Error, Page, Result};
use crate::web::Visit;

pub struct Filtered<F, T> {
    /// The default one if the address could not be read.
    pub filter: F,
    pub page: Page<T>,
    /// What is wrong with the filter, to show in place of the list.
    pub problem: Option<Markup>,
}

pub async fn filtered<F: Clone + Default + DeserializeOwned, T, Found: Future<Output = Result<Page<T>>>>(
    visit: &Visit,
    find: impl FnOnce(F) -> Found,
) -> Result<Filtered<F, T>> {
    // Nobody types a cursor, so a wrong one is an error as usual.
    visit.paging()?.window()?;
    let (filter, found) = match visit.query::<F>() {
        Ok(filter) => (filter.clone(), find(filter).await),
        Err(error) => (F::default(), Err(error)),
    };
    match found {
        Ok(page) => Ok(Filtered { filter, page, problem: None }),
        Err(Error::NotFound(cause) | Error::Invalid(cause)) => {
            Ok(Filtered { filter, page: Page::whole(Vec::new()), problem: Some(refusal(&cause)) })
        }
        Err(error) => Err(error),
    }
}
