use std::io::{Cursor, Write};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::*;

const CLEAN: &str = "Name,Student ID,Email\nAda Lovelace,007,ada@example.org\nМихаил Таль,0120,tal@example.org\n";

fn person(name: &str, id: &str, email: &str) -> Person {
    let some = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    Person { full_name: name.to_owned(), student_id: some(id), email: some(email) }
}

fn people(file: impl AsRef<[u8]>) -> Vec<Person> {
    read(file.as_ref()).unwrap().people.into_iter().map(|(_, person)| person).collect()
}

fn refusal(file: impl AsRef<[u8]>) -> String {
    read(file.as_ref()).err().expect("it was read")
}

fn class() -> [Person; 2] {
    [person("Ada Lovelace", "007", "ada@example.org"), person("Михаил Таль", "0120", "tal@example.org")]
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

/// Each sheet is the XML of its rows. Style 1 shows a number with three digits, and style 2 as a date.
fn workbook(sheets: &[&str]) -> Vec<u8> {
    let each = |xml: fn(usize) -> String| (0..sheets.len()).map(xml).collect::<String>();
    let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let mut parts = vec![
        ("_rels/.rels".to_owned(), format!(r#"<Relationships><Relationship Id="w" Type="{kind}/officeDocument" Target="xl/workbook.xml"/></Relationships>"#)),
        (
            "xl/workbook.xml".to_owned(),
            format!(r#"<workbook xmlns:r="{kind}"><sheets>{}</sheets></workbook>"#, each(|n| format!(r#"<sheet name="S{n}" sheetId="{n}" r:id="r{n}"/>"#))),
        ),
        (
            "xl/_rels/workbook.xml.rels".to_owned(),
            format!("<Relationships>{}</Relationships>", each(|n| format!(r#"<Relationship Id="r{n}" Type="KIND/worksheet" Target="worksheets/s{n}.xml"/>"#))).replace("KIND", kind),
        ),
        (
            "xl/styles.xml".to_owned(),
            r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="000"/></numFmts>
               <cellXfs><xf numFmtId="0"/><xf numFmtId="164" applyNumberFormat="1"/><xf numFmtId="14"/></cellXfs></styleSheet>"#.to_owned(),
        ),
    ];
    parts.extend(sheets.iter().enumerate().map(|(n, rows)| {
        (format!("xl/worksheets/s{n}.xml"), format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"))
    }));
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, text) in parts {
        zip.start_file(path, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A cell that begins with `<` is XML, without its `<c r="…"`.
fn row(number: u32, cells: [&str; 3]) -> String {
    let cell = |(column, text): (char, &str)| match text.strip_prefix('<') {
        Some(xml) => format!(r#"<c r="{column}{number}" {xml}</c>"#),
        None => format!(r#"<c r="{column}{number}" t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    format!(r#"<row r="{number}">{}</row>"#, "BCD".chars().zip(cells).map(cell).collect::<String>())
}

#[test]
fn every_way_of_saving_a_roster_gives_the_same_people() {
    let layouts = [
        CLEAN.to_owned(),
        CLEAN.trim_end().to_owned(),
        format!("Year 10\n\nAutumn term,,\n,,\n{}", CLEAN.replace('\n', "\n\n,,\n")),
        format!("sep=,\n{CLEAN}{CLEAN}"),
        CLEAN.replace(',', " \u{a0},  ").replace("Ada ", "\u{200b}Ada  "),
        CLEAN.replace(',', "\",\"").lines().map(|line| format!("\"{line}\"\n")).collect(),
        CLEAN.replace("007", "=\"007\"").replace("0120", "'0120"),
        "E-MAIL ADDRESS,surname,student_no.,First Name,Group\nada@example.org,Lovelace,007,Ada,A\ntal@example.org,Таль,0120,Михаил,B\n".to_owned(),
        "№,Фамилия,Имя,№ зачётки,Эл. почта\n1,Lovelace,Ada,007,ada@example.org\n2,Таль,Михаил,0120,tal@example.org\n".to_owned(),
        CLEAN.replace("Name,Student ID,Email", "Ф.И.О.,ID,Почта (школьная)"),
    ];
    for (layout, separator, line_end) in
        layouts.iter().flat_map(|layout| [(layout, ",", "\n"), (layout, ";", "\r\n"), (layout, "\t", "\r")])
    {
        let text = layout.replace(',', separator).replace('\n', line_end);
        let marked = format!("\u{feff}{text}");
        for file in [
            text.clone().into(),
            marked.clone().into(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
        ] {
            assert_eq!(
                read(&file).map(|roster| Vec::from_iter(roster.people.into_iter().map(|row| row.1))),
                Ok(class().to_vec()),
                "{text}"
            );
        }
    }
}

#[test]
fn a_workbook_gives_the_same_people_from_the_first_sheet_that_has_them() {
    let rows = [
        row(1, ["Year 10", "", ""]),
        row(3, ["Name", "Student ID", "Email"]),
        row(4, [" Ada Lovelace ", r#"<s="1"><v>7</v>"#, "ada@example.org"]),
        row(1_000_000, ["Михаил Таль", "0120", "tal@example.org"]),
    ];
    assert_eq!(people(workbook(&[&row(1, ["Notes", "", ""]), &rows.concat()])), class());
    let with_id = |id| workbook(&[&(rows[1].clone() + &row(9, ["Ada", id, ""]))]);
    assert_eq!(people(with_id("<><v>202612340001</v>")), [person("Ada", "202612340001", "")]);
    assert_eq!(
        refusal(with_id(r#"<s="2"><v>46000</v>"#)),
        "row 9: the student id is a date or an error (#DATE!), not text"
    );
}

#[test]
fn either_an_id_or_an_address_is_enough_and_other_columns_are_named() {
    let roster = read(b"ID,Student,SIS User ID,Shoe size\n1,\"Lovelace, Ada\",0007,38\n").unwrap();
    assert_eq!(roster.people, [(2, person("Lovelace, Ada", "0007", ""))]);
    assert_eq!(roster.ignored_columns, ["ID", "Shoe size"]);
    assert_eq!(people("name;email\n=Ada, Countess;a@b.org"), [person("=Ada, Countess", "", "a@b.org")]);
}

#[test]
fn a_bad_row_is_named_by_the_number_that_a_spreadsheet_shows() {
    let with_row_6 = |row: &str| refusal(format!("Title\r\n{}\r\n{row}\r\n", CLEAN.replace('\n', "\r\n")));
    for (row, cause) in [
        (",9,x@example.org", "it has no name"),
        ("Total: 2", "\"Total: 2\" has neither an email address nor a student id"),
        ("Alan,9,alan at example.org", "\"alan at example.org\" is not an email address such as ada@example.org"),
        ("Alan,007,alan@example.org", "it has the same student id as row 3"),
        ("Alan,9,TAL@example.org", "it has the same email address as row 4"),
        (
            "Turing, Alan,9,alan@example.org",
            "it has more cells than the heading; a name with a comma in it needs quotes",
        ),
        (
            "Alan,2.02612E+11,",
            "the spreadsheet has rounded the student id to 2.02612E+11: make its column text, and enter the ids again",
        ),
        ("Alan\u{1b}[2J,9,", "the name must be plain text of at most 200 characters"),
    ] {
        assert_eq!(with_row_6(row), format!("row 6: {cause}"));
    }
    assert!(refusal(format!("name,id\n{}", ",1\n".repeat(13))).ends_with("row 11: it has no name\nand 3 more rows"));
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    let cp1251 = encoding_rs::WINDOWS_1251.encode(CLEAN).0;
    for file in [cp1251.to_vec(), utf16("name,id\nAda,1", u16::to_le_bytes)] {
        assert!(refusal(file).starts_with("the file is not Unicode text"));
    }
    assert_eq!(
        refusal("Klasse 10\nName;Matrikel\nAda;7\n"),
        "row 2: the heading \"Matrikel\" is not known, and a roster needs a heading for Email or Student ID"
    );
    assert!(
        refusal("Ada,ada@example.org\n").starts_with("row 1: the headings \"Ada\", \"ada@example.org\" are not known")
    );
    assert!(refusal("\n").starts_with("the file is empty"));
    assert_eq!(refusal("name,email\n"), "nobody is listed under the heading in row 1");
    assert!(refusal(format!("--x\r\nContent-Disposition: form-data\r\n\r\n{CLEAN}")).contains("--data-binary"));
    assert!(refusal([0xD0, 0xCF, 0x11, 0xE0, 0]).contains("old .xls"));
    assert!(refusal(&workbook(&[""])[..200]).contains("cannot be read as an .xlsx workbook"));
    assert!(refusal(workbook(&[&" ".repeat(33 << 20)])).contains("unpacks to over 32 MiB"));
    let crowd = |count: usize| (0..count).fold("name,id\n".to_owned(), |text, id| text + &format!("A,{id}\n"));
    assert_eq!(
        (people(crowd(5_000)).len(), refusal(crowd(5_001))),
        (5_000, "a roster may have at most 5000 people".to_owned())
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn whatever_is_read_has_a_name_and_a_way_to_find_the_person(rows in "[aя0@ ,;\t\r\n\"='#!]{0,60}") {
        for (_, person) in read(format!("name,id,email\n{rows}").as_bytes()).map_or(Vec::new(), |roster| roster.people) {
            prop_assert!(!person.full_name.is_empty() && person.keys().count() > 0);
        }
    }
}
