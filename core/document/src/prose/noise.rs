//! What stands between words without being one, and letters that have a plainer spelling.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::Span;

/// The last is the bullet of Word's Symbol font.
pub const BULLETS: [char; 11] = ['•', '◦', '‣', '⁃', '●', '○', '■', '□', '▪', '➢', '\u{f0b7}'];
/// A terminal's colour codes, and control and format characters.
const INVISIBLE: &str = r"(?:\x1b\[[0-9;]*m|[[\p{Cc}\p{Cf}]--\s])";
/// The pictographs below U+2300, such as © and ™, are part of ordinary text.
const EMOJI: &str =
    r"[[\p{Extended_Pictographic}--\x00-\u22ff]\p{Emoji_Presentation}\ufe0e\ufe0f\u20e3]";
/// As in "[1]", "[2, 3]", "[a]", "[note 2]", "[citation needed]" and "[by whom?]", with any pages.
const CITATION: &str = r"(?x:\[(?:
      [0-9]{1,3} (?:\s*[,–-]\s*[0-9]{1,3})* | [a-z] | (?:[Nn]ote|nb|[Nn]) \s* [0-9]{1,3}
    | (?:[a-z]+\s+){1,2} needed | [a-z\s]{3,24}\? | edit | update | failed\s+verification
)\] (?: :\u200a[0-9]+(?:–[0-9]+)? | :\s[0-9]+–[0-9]+ )? )";

static GAP: LazyLock<Regex> = LazyLock::new(|| {
    let bullets = String::from_iter(BULLETS);
    regex(&format!(r"(?:[\s{bullets}]|{INVISIBLE}|{EMOJI}|{CITATION})+"))
});
static GAP_HERE: LazyLock<Regex> = LazyLock::new(|| regex(&format!("^{}", GAP.as_str())));
static UNSEEN: LazyLock<Regex> = LazyLock::new(|| regex(&format!("^{INVISIBLE}+$")));
static ODD_LETTER: LazyLock<Regex> = LazyLock::new(|| regex(r"[‘’“”‐‑ﬀ-ﬆ]|\P{M}\p{M}+"));

pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is fixed, and valid")
}

/// Where the white space and noise at `start` end.
pub fn gap_end(text: &str, start: usize) -> usize {
    start + GAP_HERE.find(&text[start..]).map_or(0, |gap| gap.end())
}

pub fn next_gap(text: &str, from: usize) -> usize {
    GAP.find_at(text, from).map_or(text.len(), |gap| gap.start())
}

/// What a gap within a paragraph stands for.
pub fn joint(text: &str, gap: Span) -> &str {
    let (before, inside, after) = (&text[..gap.start], gap.of(text), &text[gap.end..]);
    let is_hyphenated =
        before.strip_suffix('-').is_some_and(|it| it.ends_with(char::is_alphanumeric));
    if is_hyphenated && inside.contains(['\n', '\r']) {
        ""
    } else if inside.trim().is_empty() {
        " "
    } else if UNSEEN.is_match(inside)
        || (inside.trim() == "\u{ad}" && inside.contains('\n'))
        || after.starts_with(['.', ',', ';', ':', '!', '?', ')', '\'', '’'])
        || before.ends_with('(')
    {
        ""
    } else if inside.starts_with('[')
        && !inside.contains(char::is_whitespace)
        && before.ends_with(char::is_alphanumeric)
        && after.starts_with(char::is_alphanumeric)
    {
        // Part of a word, as in "benzo[a]pyrene".
        inside
    } else {
        " "
    }
}

/// Curly quotes, typeset hyphens, ligatures and decomposed accents, with their plain forms.
pub fn odd_letters(text: &str, span: Span) -> impl Iterator<Item = (Span, String)> {
    ODD_LETTER.find_iter(span.of(text)).map(move |found| {
        let plain = match found.as_str() {
            "‘" | "’" => "'".to_owned(),
            "“" | "”" => "\"".to_owned(),
            "‐" | "‑" => "-".to_owned(),
            ligature if ligature.starts_with(|c| ('ﬀ'..='ﬆ').contains(&c)) => {
                ligature.nfkc().collect()
            }
            accented => accented.nfc().collect(),
        };
        (Span::new(span.start + found.start(), span.start + found.end()), plain)
    })
}
