//! Finds the row of headings, and what each column holds.

use super::sheets::{Row, Sheet};

/// The heading is looked for among this many rows, below any titles.
const MOST_ROWS_ABOVE: usize = 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    FullName,
    /// The whole name, or the first name if the last has a column of its own.
    Name,
    FirstName,
    MiddleName,
    LastName,
    Email,
    StudentId,
    /// A student id unless another column is more plainly one. It could be a row of some other system.
    PlainId,
}

/// In lower case, and without spaces or punctuation.
const HEADINGS: [(Field, &str); 8] = [
    (
        Field::FullName,
        "fullname studentname pupilname participantname displayname realname student pupil participant learner firstandlastname \
         lastnamefirstname firstnamelastname nameandsurname фио фи полноеимя фамилияимя фамилияиимя имяфамилия имяифамилия \
         фамилияимяотчество фиостудента фиоученика фиоучастника фиообучающегося студент ученик участник учащийся обучающийся",
    ),
    (Field::Name, "name имя"),
    (Field::FirstName, "firstname first givenname givennames forename forenames studentfirstname"),
    (Field::MiddleName, "middlename patronymic отчество"),
    (Field::LastName, "lastname last surname familyname secondname studentlastname фамилия"),
    (
        Field::Email,
        "email emailaddress mail mailaddress studentemail schoolemail emailid почта элпочта электроннаяпочта эладрес электронныйадрес \
         адресэлектроннойпочты адресэлпочты емейл емайл имейл еmail",
    ),
    (
        Field::StudentId,
        "studentid studentnumber studentno studentnr studentnum studentidnumber idnumber pupilid pupilnumber sisid sisuserid \
         matriculationnumber matricno rollnumber rollno candidatenumber registrationnumber номерстуденческого номерстуденческогобилета \
         студенческий студенческийбилет студбилет номерстудбилета номерстудента idстудента idученика кодстудента зачетка номерзачетки \
         зачетнаякнижка номерзачетнойкнижки табельныйномер личныйномер индивидуальныйномер идентификатор",
    ),
    (Field::PlainId, "id ид"),
];

pub struct Heading<'a> {
    pub row: &'a Row,
    /// By column.
    fields: Vec<Option<Field>>,
}

fn field_of(heading: &str) -> Option<Field> {
    // A remark in brackets, such as "(optional)", is no part of the heading.
    let heading = heading.split('(').next().unwrap_or_default().to_lowercase();
    let words = heading.replace('ё', "е").replace('№', "номер").replace('#', "number");
    let key: String = words.chars().filter(|letter| letter.is_alphanumeric()).collect();
    HEADINGS.iter().find(|(_, known)| known.split(' ').any(|known| known == key)).map(|(field, _)| *field)
}

impl<'a> Heading<'a> {
    fn of(row: &'a Row) -> Self {
        Self { row, fields: row.cells.iter().map(|cell| field_of(cell)).collect() }
    }

    fn column(&self, field: Field) -> Option<usize> {
        self.fields.iter().position(|found| *found == Some(field))
    }

    /// The columns whose text, joined in this order, is a person's name.
    pub fn name_columns(&self) -> Vec<usize> {
        let first = self.column(Field::FirstName).or(self.column(Field::Name));
        let whole = self.column(Field::FullName).or(self.column(Field::Name).filter(|&name| Some(name) != first));
        match (whole, first, self.column(Field::LastName)) {
            (Some(whole), ..) => vec![whole],
            (None, Some(first), Some(last)) => {
                [Some(first), self.column(Field::MiddleName), Some(last)].into_iter().flatten().collect()
            }
            (None, _, _) => Vec::from_iter(self.column(Field::Name)),
        }
    }

    pub fn email_column(&self) -> Option<usize> {
        self.column(Field::Email)
    }

    pub fn id_column(&self) -> Option<usize> {
        self.column(Field::StudentId).or(self.column(Field::PlainId))
    }

    /// The headings of the columns that are not read.
    pub fn ignored(&self) -> Vec<String> {
        let used: Vec<_> = self.name_columns().into_iter().chain(self.email_column()).chain(self.id_column()).collect();
        let unused =
            self.row.cells.iter().enumerate().filter(|(column, cell)| !used.contains(column) && !cell.is_empty());
        unused.map(|(_, cell)| cell.clone()).collect()
    }

    fn has_contact(&self) -> bool {
        self.email_column().or(self.id_column()).is_some()
    }
}

fn candidates(sheet: &Sheet) -> impl Iterator<Item = Heading<'_>> {
    sheet.rows.iter().take(MOST_ROWS_ABOVE).map(Heading::of)
}

pub fn find(sheet: &Sheet) -> Option<Heading<'_>> {
    candidates(sheet).find(|heading| !heading.name_columns().is_empty() && heading.has_contact())
}

/// Explains the row that comes nearest to being a heading.
pub fn why_none(sheets: &[Sheet]) -> String {
    let likeness = |heading: &Heading| {
        let filled = heading.row.cells.iter().filter(|cell| !cell.is_empty()).count();
        (heading.fields.iter().flatten().count(), filled, std::cmp::Reverse(heading.row.number))
    };
    let Some(nearest) = sheets.iter().flat_map(candidates).max_by_key(likeness) else {
        return "the file is empty: a roster has a row of headings, and a row for each person".to_owned();
    };
    let lacks = match (nearest.name_columns().is_empty(), nearest.has_contact()) {
        (true, false) => "Name (or First name and Last name), and one for Email or Student ID",
        (true, true) => "Name (or First name and Last name)",
        (false, _) => "Email or Student ID",
    };
    let unknown =
        nearest.row.cells.iter().zip(&nearest.fields).filter(|(cell, field)| field.is_none() && !cell.is_empty());
    let unknown: Vec<_> =
        unknown.take(8).map(|(cell, _)| format!("{:?}", cell.chars().take(40).collect::<String>())).collect();
    let found = match unknown.len() {
        0 => String::new(),
        1 => format!("the heading {} is not known, and ", unknown[0]),
        _ => format!("the headings {} are not known, and ", unknown.join(", ")),
    };
    format!("row {}: {found}a roster needs a heading for {lacks}", nearest.row.number)
}
