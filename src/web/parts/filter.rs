//! Lists that the address filters. A filter with a typo gets a message above the list, and not an error page.

use maud::{Markup, html};
use serde::de::DeserializeOwned;

use super::refusal;
use crate::service::{Error, Page, Result};
use crate::web::Visit;

pub struct Filtered<F, T> {
    /// The default one if the address could not be read.
    pub filter: F,
    pub page: Page<T>,
    /// What is wrong with the filter, if anything. The page is then empty.
    pub problem: Markup,
}

pub async fn filtered<F: Clone + Default + DeserializeOwned, T, Found: Future<Output = Result<Page<T>>>>(
    visit: &Visit,
    find: impl FnOnce(F) -> Found,
) -> Result<Filtered<F, T>> {
    let (filter, found) = match visit.query::<F>() {
        Ok(filter) => (filter.clone(), find(filter).await),
        Err(error) => (F::default(), Err(error)),
    };
    match found {
        Ok(page) => Ok(Filtered { filter, page, problem: html! {} }),
        Err(Error::NotFound(cause) | Error::Invalid(cause)) => {
            Ok(Filtered { filter, page: Page::whole(Vec::new()), problem: refusal(&cause) })
        }
        Err(error) => Err(error),
    }
}
