//! Text for a terminal.

use unicode_width::UnicodeWidthStr;

/// `text` on one line, with each control character spelt out so that none acts on the terminal.
pub fn plain(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        match character {
            _ if character.is_whitespace() => shown.push(' '),
            _ if character.is_control() => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}

pub fn report(error: &anyhow::Error) {
    eprintln!("ncdre: {}", plain(&format!("{error:#}")));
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
