//! Lines of CSV that are safe to open in a spreadsheet.

/// Without it at the start of a file, Excel garbles every script but Latin.
pub const BYTE_ORDER_MARK: &str = "\u{FEFF}";

/// One row. A spreadsheet would run a cell that starts like a formula, so such text gets a `'`.
pub fn csv_line(values: impl IntoIterator<Item: AsRef<str>>) -> String {
    let as_text = |cell: &str| {
        let is_formula = cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && !cell.parse().is_ok_and(f64::is_finite);
        format!("{}{cell}", if is_formula { "'" } else { "" })
    };
    let mut writer = ::csv::WriterBuilder::new().terminator(::csv::Terminator::CRLF).from_writer(Vec::new());
    writer.write_record(values.into_iter().map(|cell| as_text(cell.as_ref()))).expect("memory can be written");
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::csv_line;

    #[test]
    fn text_never_becomes_a_formula_and_numbers_stay_numbers() {
        assert_eq!(
            csv_line(["=1+1", "@x", "-12.5", "a,\"b\"", "+cmd|x", "-inf"]),
            "'=1+1,'@x,-12.5,\"a,\"\"b\"\"\",'+cmd|x,'-inf\r\n"
        );
    }
}
