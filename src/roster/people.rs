//! Reads and checks the rows under the heading.

use std::collections::HashMap;

use super::headings::Heading;
use super::sheets::{Row, Sheet};

pub const MOST_PEOPLE: usize = 5_000;
const MOST_NAME_CHARS: usize = 200;
const MOST_ID_CHARS: usize = 64;
const MOST_EMAIL_CHARS: usize = 254;
const MOST_PROBLEMS_NAMED: usize = 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Person {
    pub full_name: String,
    pub student_id: Option<String>,
    pub email: Option<String>,
}

impl Person {
    /// What tells this person from all others in a roster: the student id, and the address.
    pub fn keys(&self) -> impl Iterator<Item = (&'static str, String)> {
        [("student id", &self.student_id), ("email address", &self.email)]
            .into_iter()
            .filter_map(|(what, text)| Some((what, text.as_ref()?.to_lowercase())))
    }
}

pub struct Roster {
    /// Each with the number of their row.
    pub people: Vec<(usize, Person)>,
    /// The headings of the columns that were not read.
    pub ignored_columns: Vec<String>,
}

pub fn is_address(text: &str) -> bool {
    text.rsplit_once('@').is_some_and(|(local, domain)| !local.is_empty() && !domain.is_empty()) && !text.contains(' ')
}

/// Whether a spreadsheet has rounded it to something like 1.23E+11.
fn is_rounded(id: &str) -> bool {
    id.contains("E+") && id.replace(',', ".").parse::<f64>().is_ok()
}

fn is_spreadsheet_error(cell: &str) -> bool {
    cell == "#N/A" || (cell.starts_with('#') && cell.ends_with(['!', '?']))
}

fn person(row: &Row, heading: &Heading, is_text: bool) -> Result<Person, String> {
    if is_text && row.cells.iter().skip(heading.row.cells.len()).any(|cell| !cell.is_empty()) {
        return Err("it has more cells than the heading; a name with a comma in it needs quotes".to_owned());
    }
    let cell = |column: usize| row.cells.get(column).filter(|cell| !cell.is_empty()).cloned();
    let person = Person {
        full_name: heading.name_columns().into_iter().filter_map(cell).collect::<Vec<_>>().join(" "),
        // A leading apostrophe is how a spreadsheet is told to keep an id's zeros.
        student_id: heading
            .id_column()
            .and_then(cell)
            .map(|id| id.trim_start_matches('\'').to_owned())
            .filter(|id| !id.is_empty()),
        email: heading.email_column().and_then(cell),
    };
    let parts = [
        ("name", Some(&person.full_name), MOST_NAME_CHARS),
        ("student id", person.student_id.as_ref(), MOST_ID_CHARS),
        ("email address", person.email.as_ref(), MOST_EMAIL_CHARS),
    ];
    for (what, text, most) in parts.into_iter().filter_map(|(what, text, most)| Some((what, text?, most))) {
        if text.chars().count() > most || text.contains(char::is_control) {
            return Err(format!("the {what} must be plain text of at most {most} characters"));
        }
        if is_spreadsheet_error(text) {
            return Err(format!("the {what} is a date or an error ({text}), not text"));
        }
    }
    match &person {
        Person { full_name, .. } if full_name.is_empty() => Err("it has no name".to_owned()),
        Person { full_name, student_id: None, email: None } => {
            Err(format!("{full_name:?} has neither an email address nor a student id"))
        }
        Person { email: Some(email), .. } if !is_address(email) || email.matches('@').count() > 1 => {
            Err(format!("{email:?} is not an email address such as ada@example.org"))
        }
        Person { student_id: Some(id), .. } if is_rounded(id) => Err(format!(
            "the spreadsheet has rounded the student id to {id}: make its column text, and enter the ids again"
        )),
        _ => Ok(person),
    }
}

pub fn read(sheet: &Sheet, heading: &Heading) -> Result<Roster, String> {
    // Lists that were pasted together repeat their heading.
    let rows = sheet.rows.iter().filter(|row| row.number > heading.row.number && row.cells != heading.row.cells);
    if rows.clone().count() > MOST_PEOPLE {
        return Err(format!("a roster may have at most {MOST_PEOPLE} people"));
    }
    let (mut people, mut problems, mut seen) = (Vec::<(usize, Person)>::new(), Vec::new(), HashMap::new());
    for row in rows {
        let new = match person(row, heading, sheet.is_text) {
            Ok(new) => new,
            Err(cause) => {
                problems.push(format!("row {}: {cause}", row.number));
                continue;
            }
        };
        let earlier = new.keys().find_map(|key| seen.get(&key).map(|&index: &usize| (key.0, &people[index])));
        match earlier {
            Some((_, (_, same))) if *same == new => {}
            Some((what, (number, _))) => {
                problems.push(format!("row {}: it has the same {what} as row {number}", row.number))
            }
            None => {
                seen.extend(new.keys().map(|key| (key, people.len())));
                people.push((row.number, new));
            }
        }
    }
    if problems.len() > MOST_PROBLEMS_NAMED {
        let more = problems.drain(MOST_PROBLEMS_NAMED..).count();
        problems.push(format!("and {more} more rows"));
    }
    match (problems.is_empty(), people.is_empty()) {
        (false, _) => Err(problems.join("\n")),
        (true, true) => Err(format!("nobody is listed under the heading in row {}", heading.row.number)),
        (true, false) => Ok(Roster { people, ignored_columns: heading.ignored() }),
    }
}
