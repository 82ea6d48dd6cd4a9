//! Fits any name into a format that allows few characters, so that it reads back as it was.
//!
//! A character becomes `_x0020_`, with its code point, as in SQL/XML and Office files.

/// `name` with an escape for each character that is not allowed.
pub fn escape(name: &str, is_allowed: impl Fn(char) -> bool) -> String {
    let piece = |(at, character): (usize, char)| {
        let could_mislead = name[at..].strip_prefix("_x").is_some_and(|rest| hex_digits(rest) >= 4);
        if is_allowed(character) && !could_mislead { character.into() } else { code(character) }
    };
    name.char_indices().map(piece).collect()
}

/// The escape of one character.
pub fn code(character: char) -> String {
    format!("_x{:04X}_", u32::from(character))
}

pub fn unescape(mut escaped: &str) -> String {
    let mut name = String::new();
    while let Some((before, rest)) = escaped.split_once("_x") {
        let (digits, after) = rest.split_at(hex_digits(rest));
        let character = u32::from_str_radix(digits, 16).ok().and_then(char::from_u32);
        name += before;
        escaped = match (character, after.strip_prefix('_')) {
            (Some(character), Some(after)) if digits.len() >= 4 => {
                name.push(character);
                after
            }
            _ => {
                name += "_x";
                rest
            }
        };
    }
    name + escaped
}

fn hex_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_hexdigit).count()
}
