//! The kinds of file that are refused by name. Read as prose, they would give facts about their markup.

use std::fmt;
use std::sync::LazyLock;

use regex::bytes::RegexSet;

use crate::catalogue::extension;

/// A kind of file that is not read, with what to do instead.
#[derive(Debug, PartialEq, Eq)]
pub struct Unreadable {
    /// Its name in a sentence, such as "a PDF".
    pub kind: &'static str,
    /// How to get at its text.
    pub advice: &'static str,
    extensions: &'static [&'static str],
    /// A pattern for how such a file starts.
    start: &'static str,
}

const NEVER: &str = r"[^\s\S]";

const fn kind(
    kind: &'static str,
    advice: &'static str,
    extensions: &'static [&'static str],
    start: &'static str,
) -> Unreadable {
    Unreadable { kind, advice, extensions, start }
}

/// These are told by their bytes, before any decoding.
static BINARY: [Unreadable; 7] = [
    kind("a .doc or .odt document", "save it as .docx", &["doc", "odt"], NEVER),
    kind("an .xls or .ods spreadsheet", "save it as .xlsx or CSV", &["xls", "ods"], NEVER),
    kind(
        "an Office file or a zip archive",
        "unpack it, or save it as .docx, .xlsx, .eml or plain text",
        &["zip", "pptx", "epub", "msg"],
        r"PK\x03\x04|\xd0\xcf\x11\xe0",
    ),
    kind("an RTF document", "save it as .docx or plain text", &["rtf"], r"\{\\rtf"),
    kind(
        "an xz, bzip2 or Zstandard archive",
        "unpack it",
        &["xz", "bz2", "zst"],
        r"\xfd7zXZ|BZh[1-9]1|\x28\xb5\x2f\xfd",
    ),
    kind("an image", "get its text with OCR", &["png", "jpg", "jpeg"], r"\x89PNG|\xff\xd8\xff"),
    kind("UTF-32 text", "save it as UTF-8", &[], r"\xff\xfe\x00\x00|\x00\x00\xfe\xff"),
];

/// These are told by their text, once it has proved to be of no format that is read.
static TEXTUAL: [Unreadable; 2] = [
    kind(
        "a file of subtitles",
        "save the spoken words as plain text",
        &["srt", "vtt", "ass", "ssa", "sbv"],
        r"\s*(WEBVTT|\[Script Info\]|(\d+\s+)?\d+:\d\d[:.,\d]+ *--> )",
    ),
    kind(
        "XML other than BioC or PubMed's",
        "take its text out of the tags",
        &["xml", "graphml", "svg", "tei"],
        r"(?i)\s*(<\?xml|<!doctype\s|<[\w:-]+\s[^>]*xmlns)",
    ),
];

static BINARY_STARTS: LazyLock<RegexSet> =
    LazyLock::new(|| starts(BINARY.iter().map(|it| it.start)));
static TEXTUAL_STARTS: LazyLock<RegexSet> =
    LazyLock::new(|| starts(TEXTUAL.iter().map(|it| it.start)));

/// Matches each pattern at the start of a file.
pub fn starts(patterns: impl IntoIterator<Item = &'static str>) -> RegexSet {
    RegexSet::new(patterns.into_iter().map(|pattern| format!("(?-u)^(?:{pattern})")))
        .expect("the patterns are fixed, and valid")
}

impl Unreadable {
    /// The kind that a file's extension stands for.
    pub fn of_file(name: &str) -> Option<&'static Self> {
        let extension = extension(name)?;
        BINARY.iter().chain(&TEXTUAL).find(|it| it.extensions.contains(&extension.as_str()))
    }

    /// Office documents all start alike, so the name of the file tells which one it is.
    pub(crate) fn of_bytes(name: &str, start: &[u8]) -> Option<&'static Self> {
        let found = &BINARY[BINARY_STARTS.matches(start).iter().next()?];
        let named = Self::of_file(name).filter(|named| named.start == NEVER);
        Some(named.filter(|_| found.extensions.contains(&"zip")).unwrap_or(found))
    }

    pub(crate) fn of_text(name: &str, start: &[u8]) -> Option<&'static Self> {
        let found = TEXTUAL_STARTS.matches(start).iter().next().map(|index| &TEXTUAL[index]);
        found.or_else(|| Self::of_file(name))
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "this is {}, which cannot be read: {}", self.kind, self.advice)
    }
}
