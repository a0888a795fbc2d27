//! Text as editors, shells and bots really produce it.

use std::borrow::Cow;

/// UTF-8 or UTF-16, with or without a byte-order mark. Broken sequences become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        Cow::Owned(String::from_utf16_lossy(&units))
    };
    match bytes {
        [0xEF, 0xBB, 0xBF, rest @ ..] => String::from_utf8_lossy(rest),
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes),
    }
}

/// The first `most` characters, without the control characters that a terminal would obey or a
/// database refuse.
pub fn excerpt(text: &str, most: usize) -> String {
    let harmless =
        |letter: char| if letter.is_control() && !matches!(letter, '\n' | '\t') { '\u{FFFD}' } else { letter };
    text.chars().filter(|&letter| letter != '\r').take(most).map(harmless).collect()
}
