//! Text for a terminal.

use ncdre_document::{Document, foreign_language};
use ncdre_formats::Notices;
use unicode_width::UnicodeWidthStr;

/// `text` on one line, and [`inert`].
pub fn plain(text: &str) -> String {
    inert(&text.replace("\r\n", " ").replace(char::is_whitespace, " "))
}

/// `text` with each control character spelt out, as JSON would, so that none acts on the terminal
/// or reorders what it shows. Tabs and line breaks stay.
pub fn inert(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (character.is_control() && !matches!(character, '\n' | '\t')) {
            shown += &format!("\\u{:04x}", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    shown
}

pub fn language_notice(document: &Document) -> Option<String> {
    let language = foreign_language(&document.text)?;
    Some(format!("this looks like {language}, and the model reads only English"))
}

pub fn notice(message: &str) {
    eprintln!("ncdre: {}", plain(message));
}

pub fn list(notices: &Notices) {
    notices.for_command().iter().for_each(|message| notice(message));
}

pub fn report(error: &anyhow::Error) {
    notice(&format!("{error:#}"));
}

/// Lines with their cells in left-aligned columns.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| plain(&cell))).collect();
    let widths: [_; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths);
        let line: String = cells
            .map(|(cell, width)| cell.clone() + &" ".repeat(width + 2 - cell.width()))
            .collect();
        format!("{}\n", line.trim_end())
    };
    rows.iter().map(line).collect()
}
