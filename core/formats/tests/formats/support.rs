//! Helpers that the tests of the commands share.

use ncdre_document::{Document, Span};
use ncdre_formats as formats;

/// Each document of a file with no telling name, or its error.
pub fn read_records(contents: impl AsRef<[u8]>) -> Vec<Result<Document, String>> {
    let records = formats::read("file", contents.as_ref(), &Default::default());
    records
        .map(|record| record.map(|parsed| parsed.document).map_err(|error| error.to_string()))
        .collect()
}

#[track_caller]
pub fn read_documents(contents: impl AsRef<[u8]>) -> Vec<Document> {
    read_records(contents).into_iter().collect::<Result<_, _>>().unwrap()
}

pub fn texts(spans: &[Span], document: &Document) -> Vec<String> {
    spans.iter().map(|span| span.of(&document.text).to_owned()).collect()
}

/// Text with all that upsets offsets: astral characters, combining marks, odd spaces and breaks.
pub fn awkward_text(random: &mut fastrand::Rng, parts: usize) -> String {
    const PARTS: [&str; 38] = [
        " ",
        " ",
        " ",
        ". ",
        "\n",
        "\r\n\r\n",
        "\u{a0}",
        "\u{ad}",
        "\u{200b}",
        "Oslo",
        "Berg's",
        "it’s",
        "U.S.",
        "e\u{301}",
        "👩‍👩‍👧",
        "𝒜",
        "東京",
        "3.5",
        "-",
        "\"",
        "(",
        "?",
        "[SEP]",
        "\u{1b}",
        "[1]",
        "**",
        "\n> ",
        "\n- ",
        "• ",
        "\t",
        "\r",
        "<b>",
        "&amp;",
        "|t|",
        "=A1",
        "ﬁ",
        "Oslo",
        " ",
    ];
    (0..parts).map(|_| random.choice(PARTS).unwrap()).collect()
}
