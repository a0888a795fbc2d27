//! Reads a class list, as a spreadsheet saves it, into people. It uses nothing else in the crate.

mod headings;
mod people;
mod sheets;

pub use people::{MOST_PEOPLE, Person, Roster, is_address};

/// The error says what is wrong, and names the rows as a spreadsheet numbers them.
pub fn read(file: &[u8]) -> Result<Roster, String> {
    let sheets = sheets::read(file)?;
    // The first sheet with a heading is the roster. Each separator that a text file could have counts as a sheet.
    match sheets.iter().find_map(|sheet| Some((sheet, headings::find(sheet)?))) {
        Some((sheet, heading)) => people::read(sheet, &heading),
        None => Err(headings::why_none(&sheets)),
    }
}

#[cfg(test)]
mod tests;
