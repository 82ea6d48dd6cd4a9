//! What stands between words without being one, and letters that have a plainer spelling.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::markup::decode_reference;
use super::pattern::regex;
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

/// A hyphen after one of these words, or before one of the next, is part of the spelling.
const HYPHENATED_STARTS: [&str; 9] =
    ["co", "ex", "non", "self", "well", "anti", "vice", "half", "then"];
const HYPHENATED_ENDS: [&str; 12] = [
    "based", "born", "owned", "backed", "run", "old", "year", "time", "known", "winning", "law",
    "elect",
];

static GAP: LazyLock<Regex> = LazyLock::new(|| {
    let bullets = String::from_iter(BULLETS);
    regex(&format!(r"(?:[\s{bullets}]|{INVISIBLE}|{EMOJI}|{CITATION})+"))
});
static GAP_HERE: LazyLock<Regex> = LazyLock::new(|| regex(&format!("^{}", GAP.as_str())));
static UNSEEN: LazyLock<Regex> = LazyLock::new(|| regex(&format!("^{INVISIBLE}+$")));
static ODD_LETTER: LazyLock<Regex> =
    LazyLock::new(|| regex(r"[‘’“”‐‑ﬀ-ﬆ。，、！？]|&#?[A-Za-z0-9]{1,31};|\P{M}\p{M}+"));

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

/// Whether `run` ends in a hyphen that only divides a word between two lines, as in "Copen-hagen".
pub fn splits_word(text: &str, run: Span) -> bool {
    let Some(before) = run.of(text).strip_suffix('-') else { return false };
    let next = gap_end(text, run.end);
    let start = before.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    let end = text[next..].split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    text[run.end..next].contains(['\n', '\r'])
        && start.ends_with(char::is_lowercase)
        && end.starts_with(char::is_lowercase)
        && !HYPHENATED_STARTS.contains(&&*start.to_lowercase())
        && !HYPHENATED_ENDS.contains(&end)
}

/// Character references, typeset punctuation, ligatures and decomposed accents, with their plain forms.
pub fn odd_letters(text: &str, span: Span) -> impl Iterator<Item = (Span, String)> {
    ODD_LETTER.find_iter(span.of(text)).map(move |found| {
        let odd = Span::new(span.start + found.start(), span.start + found.end());
        let mut plain = match found.as_str() {
            reference if reference.ends_with(';') => plain_form(&decode_reference(reference)),
            letter => plain_form(letter),
        };
        if odd.end == span.end {
            plain.truncate(plain.trim_end().len());
        }
        (odd, plain)
    })
}

fn plain_form(letter: &str) -> String {
    let plain = match letter {
        "‘" | "’" => "'",
        "“" | "”" => "\"",
        "‐" | "‑" => "-",
        // Chinese and Japanese punctuation includes the space after it.
        "。" => ". ",
        "，" | "、" => ", ",
        "！" => "! ",
        "？" => "? ",
        space if space.trim().is_empty() => " ",
        unseen if UNSEEN.is_match(unseen) => "",
        ligature if ligature.starts_with(|c| ('ﬀ'..='ﬆ').contains(&c)) => {
            return ligature.nfkc().collect();
        }
        accented => return accented.nfc().collect(),
    };
    plain.to_owned()
}
