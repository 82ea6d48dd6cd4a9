//! The kinds of file that are recognised here, and read by the crate `ncdre-readers`. Their parsers
//! are large, and the page downloads them only when it needs them.

use std::sync::LazyLock;

use regex::bytes::RegexSet;

use crate::catalogue::{FormatInfo, Syntax};
use crate::unreadable::starts;

/// A kind of file that holds texts among markup, layout or attachments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Media {
    WebPage,
    /// A web page with its images, as MHTML.
    WebArchive,
    Pdf,
    Word,
    Workbook,
    /// One message, or an mbox file of them.
    Mail,
}

/// How the kinds that are text start. The first that matches counts.
const TEXTUAL: [(Media, &str); 3] = [
    (
        Media::WebPage,
        r"(?is)\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*<(!doctype\s+html[\s>]|(html|head|body)(\s*>|\s[^>]*=))",
    ),
    (Media::WebArchive, r#"From: ["<]Saved by "#),
    (
        Media::Mail,
        r"(?i)(From [^\n]*\n)?([\w-]+:[^\n]*\n([ \t][^\n]*\n)*)*(MIME-Version|Message-ID|Return-Path|Content-Transfer-Encoding):",
    ),
];

static TEXTUAL_STARTS: LazyLock<RegexSet> = LazyLock::new(|| starts(TEXTUAL.map(|it| it.1)));

impl Media {
    /// The kind that a file's extension stands for.
    pub fn of_file(name: &str) -> Option<Self> {
        match FormatInfo::of_file(name)?.input? {
            Syntax::Media(media) => Some(media),
            _ => None,
        }
    }

    /// Office files all start alike, so the name of the file tells which one it is.
    pub(crate) fn of_bytes(name: &str, start: &[u8]) -> Option<Self> {
        let is_office =
            [&b"PK\x03\x04"[..], b"\xd0\xcf\x11\xe0"].iter().any(|it| start.starts_with(it));
        match Self::of_file(name) {
            _ if start.starts_with(b"%PDF-") => Some(Self::Pdf),
            named @ Some(Self::Word | Self::Workbook) if is_office => named,
            _ => None,
        }
    }

    pub(crate) fn of_text(name: &str, start: &[u8]) -> Option<Self> {
        let found = TEXTUAL_STARTS.matches(start).iter().next().map(|index| TEXTUAL[index].0);
        match (found, Self::of_file(name)) {
            (None, named) | (Some(Self::Mail), named @ Some(Self::WebArchive)) => named,
            (found, _) => found,
        }
    }

    /// Its name in a sentence.
    pub fn kind(self) -> &'static str {
        match self {
            Self::WebPage | Self::WebArchive => "a web page",
            Self::Pdf => "a PDF",
            Self::Word => "a Word document",
            Self::Workbook => "an Excel workbook",
            Self::Mail => "an e-mail",
        }
    }
}
