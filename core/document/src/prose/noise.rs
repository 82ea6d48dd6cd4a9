//! Finds the gaps between words, which are runs of white space and noise (bullets, emoji, citation
//! marks and invisible characters), and normalises typographic characters.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::markup::decode_reference;
use super::pattern::regex;
use crate::Span;

/// Bullet characters. U+F0B7 is the bullet of Word's Symbol font.
pub const BULLETS: [char; 11] = ['•', '◦', '‣', '⁃', '●', '○', '■', '□', '▪', '➢', '\u{f0b7}'];
/// A terminal's colour codes, and control and format characters.
const INVISIBLE: &str = r"(?:\x1b\[[0-9;]*m|[[\p{Cc}\p{Cf}]--\s])";
/// Emoji. The pictographs below U+2300, such as © and ™, are left out as ordinary text.
const EMOJI: &str =
    r"[[\p{Extended_Pictographic}--\x00-\u22ff]\p{Emoji_Presentation}\ufe0e\ufe0f\u20e3]";
/// Citation marks such as "[1]", "[2, 3]", "[a]", "[note 2]", "[citation needed]" and "[by whom?]",
/// with any page numbers after them.
const CITATION: &str = r"(?x:\[(?:
      [0-9]{1,3} (?:\s*[,–-]\s*[0-9]{1,3})* | [a-z] | (?:[Nn]ote|nb|[Nn]) \s* [0-9]{1,3}
    | (?:[a-z]+\s+){1,2} needed | [a-z\s]{3,24}\? | edit | update | failed\s+verification
)\] (?: :\u200a[0-9]+(?:–[0-9]+)? | :\s[0-9]+–[0-9]+ )? )";

/// A hyphen after one of these words is part of the spelling, even at the end of a line.
const HYPHENATED_STARTS: [&str; 9] =
    ["co", "ex", "non", "self", "well", "anti", "vice", "half", "then"];
/// A hyphen before one of these words is part of the spelling too.
const HYPHENATED_ENDS: [&str; 12] = [
    "based", "born", "owned", "backed", "run", "old", "year", "time", "known", "winning", "law",
    "elect",
];

static GAP: LazyLock<Regex> = LazyLock::new(|| {
    let bullets = String::from_iter(BULLETS);
    regex(&format!(r"(?:[\s{bullets}]|{INVISIBLE}|{EMOJI}|{CITATION})+"))
});
static LEADING_GAP: LazyLock<Regex> = LazyLock::new(|| regex(&format!("^{}", GAP.as_str())));
static ALL_INVISIBLE: LazyLock<Regex> = LazyLock::new(|| regex(&format!("^{INVISIBLE}+$")));
static NEEDS_NORMALISING: LazyLock<Regex> =
    LazyLock::new(|| regex(r"[‘’“”‐‑ﬀ-ﬆ。，、！？]|&#?[A-Za-z0-9]{1,31};|\P{M}\p{M}+"));

/// Where the white space and noise at `start` end.
pub fn gap_end(text: &str, start: usize) -> usize {
    start + LEADING_GAP.find(&text[start..]).map_or(0, |gap| gap.end())
}

pub fn next_gap(text: &str, from: usize) -> usize {
    GAP.find_at(text, from).map_or(text.len(), |gap| gap.start())
}

/// The text that replaces a gap within a paragraph: a space, nothing, or the gap itself.
pub fn gap_replacement(text: &str, gap: Span) -> &str {
    let (before, inside, after) = (&text[..gap.start], gap.of(text), &text[gap.end..]);
    let is_hyphenated =
        before.strip_suffix('-').is_some_and(|it| it.ends_with(char::is_alphanumeric));
    if is_hyphenated && inside.contains(['\n', '\r']) {
        ""
    } else if inside.trim().is_empty() {
        " "
    } else if ALL_INVISIBLE.is_match(inside)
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
        // The brackets are part of a word, as in "benzo[a]pyrene".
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

/// The character references, typographic punctuation, ligatures and decomposed accents in `span`,
/// each with its plain form.
pub fn normalisations(text: &str, span: Span) -> impl Iterator<Item = (Span, String)> {
    NEEDS_NORMALISING.find_iter(span.of(text)).map(move |found| {
        let source = Span::new(span.start + found.start(), span.start + found.end());
        let mut plain = match found.as_str() {
            reference if reference.ends_with(';') => plain_form(&decode_reference(reference)),
            letter => plain_form(letter),
        };
        if source.end == span.end {
            plain.truncate(plain.trim_end().len());
        }
        (source, plain)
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
        invisible if ALL_INVISIBLE.is_match(invisible) => "",
        ligature if ligature.starts_with(|c| ('ﬀ'..='ﬆ').contains(&c)) => {
            return ligature.nfkc().collect();
        }
        accented => return accented.nfc().collect(),
    };
    plain.to_owned()
}
