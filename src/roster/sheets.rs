//! Turns a CSV or xlsx file into rows of text.

use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, SheetVisible, Xlsx, XlsxError};
use zip::ZipArchive;

const MOST_UNPACKED_BYTES: u64 = 32 << 20;
const MOST_SHEETS: usize = 20;
/// Of rows that hold something. Reading stops there, well past the number at which a roster is refused.
const MOST_ROWS: usize = 10_000;
const MOST_COLUMNS: usize = 200;
/// A longer cell is cut here. It is too long for a name, an id or an address either way.
const MOST_CELL_CHARS: usize = 500;

pub struct Row {
    /// From 1.
    pub number: usize,
    pub cells: Vec<String>,
}

pub struct Sheet {
    /// Without the empty ones.
    pub rows: Vec<Row>,
    /// Whether it is text, where a separator inside a name would shift the cells after it.
    pub is_text: bool,
}

pub fn read(file: &[u8]) -> Result<Vec<Sheet>, String> {
    match file {
        [b'P', b'K', 3, 4, ..] => workbook(file),
        [0xD0, 0xCF, 0x11, 0xE0, ..] => {
            Err("the file is an old .xls workbook, or is locked with a password: save it as .xlsx or CSV".to_owned())
        }
        [b'-', b'-', rest @ ..] if rest.windows(9).take(200).any(|word| word == b"form-data") => {
            Err("the body is a form: send the file itself, as `curl --data-binary @FILE` does".to_owned())
        }
        _ => {
            let (text, _, has_errors) = encoding_rs::UTF_8.decode(file);
            if has_errors || text.contains('\0') {
                return Err("the file is not Unicode text: save it as \"CSV UTF-8\" or as .xlsx".to_owned());
            }
            let text = text.replace("\r\n", "\n").replace('\r', "\n");
            Ok([b',', b';', b'\t'].into_iter().map(|separator| separated(&text, separator)).collect())
        }
    }
}

/// One line with single spaces, without the invisible characters that come along with copied text.
fn tidy(cell: &str) -> String {
    let visible: String =
        cell.chars().take(MOST_CELL_CHARS).filter(|letter| !matches!(letter, '\u{200B}' | '\u{FEFF}')).collect();
    visible.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn separated(text: &str, separator: u8) -> Sheet {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let (mut rows, mut number) = (Vec::new(), 0);
    for record in reader.records().map_while(Result::ok) {
        // The reader passes over empty lines, which a spreadsheet counts as rows.
        let start = record.position().map_or(0, |position| position.byte() as usize);
        number += 1 + text.as_bytes()[start..].iter().take_while(|&&byte| byte == b'\n').count();
        let cells: Vec<_> = record.iter().take(MOST_COLUMNS).map(|cell| tidy(unwrapped(cell.trim()))).collect();
        if cells.iter().any(|cell| !cell.is_empty()) {
            rows.push(Row { number, cells });
        }
        if rows.len() == MOST_ROWS {
            break;
        }
    }
    Sheet { rows, is_text: true }
}

/// Takes off the quotes that the reader leaves after a space, and the `="007"` that keeps an id's zeros in Excel.
fn unwrapped(cell: &str) -> &str {
    let inside = cell.strip_prefix("=\"").or_else(|| cell.strip_prefix('"')).and_then(|rest| rest.strip_suffix('"'));
    inside.filter(|inside| !inside.contains('"')).unwrap_or(cell)
}

fn unreadable(cause: impl std::fmt::Display) -> String {
    format!("the file cannot be read as an .xlsx workbook ({cause}): save it as .xlsx or CSV")
}

fn workbook(file: &[u8]) -> Result<Vec<Sheet>, String> {
    ensure_small(file)?;
    let read = || -> Result<Vec<Sheet>, XlsxError> {
        let mut workbook = Xlsx::new(Cursor::new(file))?;
        let visible = workbook.sheets_metadata().iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
        let worksheets = visible.filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet);
        let names: Vec<_> = worksheets.take(MOST_SHEETS).map(|sheet| sheet.name.clone()).collect();
        names.iter().map(|name| worksheet(&mut workbook, name)).collect()
    };
    std::panic::catch_unwind(read).map_err(|_| unreadable("it is damaged"))?.map_err(unreadable)
}

/// The size that a zip states may be a lie, so the bytes are counted as they come.
fn ensure_small(file: &[u8]) -> Result<(), String> {
    let (mut archive, mut room) = (ZipArchive::new(Cursor::new(file)).map_err(unreadable)?, MOST_UNPACKED_BYTES);
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(unreadable)?;
        let bytes = io::copy(&mut part.take(room + 1), &mut io::sink()).map_err(unreadable)?;
        let too_large = || {
            format!("the workbook unpacks to over {} MiB: copy the roster into a new one", MOST_UNPACKED_BYTES >> 20)
        };
        room = room.checked_sub(bytes).ok_or_else(too_large)?;
    }
    Ok(())
}

/// Cell by cell, since a sheet read whole takes memory for every empty cell up to its furthest.
fn worksheet(workbook: &mut Xlsx<Cursor<&[u8]>>, name: &str) -> Result<Sheet, XlsxError> {
    let (mut reader, mut rows) = (workbook.worksheet_cells_reader(name)?, Vec::<Row>::new());
    while let Some((cell, style)) = reader.next_cell_with_style_id()? {
        let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
        let text = shown(cell.get_value(), format.map_or("", |format| &format.format_code));
        let (number, column) = (cell.get_position().0 as usize + 1, cell.get_position().1 as usize);
        if text.is_empty() || column >= MOST_COLUMNS {
            continue;
        }
        match rows.last() {
            Some(last) if last.number == number => {}
            _ if rows.len() == MOST_ROWS => break,
            _ => rows.push(Row { number, cells: Vec::new() }),
        }
        let cells = &mut rows.last_mut().expect("the cell's row has just been added").cells;
        cells.resize(cells.len().max(column + 1), String::new());
        cells[column] = text;
    }
    Ok(Sheet { rows, is_text: false })
}

/// A number gets the leading zeros that a format such as `00000` shows.
fn shown(value: &DataRef, format: &str) -> String {
    let width = if format.bytes().all(|byte| byte == b'0') { format.len().min(MOST_CELL_CHARS) } else { 0 };
    match value {
        DataRef::Empty => String::new(),
        DataRef::String(text) => tidy(text),
        DataRef::SharedString(text) => tidy(text),
        DataRef::Int(number) => format!("{number:0width$}"),
        DataRef::Float(number) => format!("{number:0width$}"),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::Error(error) => error.to_string(),
        // A spreadsheet takes an id such as 3-12 for a date, and then the id is lost.
        DataRef::DateTime(_) | DataRef::DateTimeIso(_) | DataRef::DurationIso(_) => "#DATE!".to_owned(),
    }
}
