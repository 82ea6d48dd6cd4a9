//! From bytes to documents, one at a time, whatever the format.

use std::io::Read;
use std::iter;
use std::sync::LazyLock;

use encoding_rs::Encoding;
use regex::bytes::Regex;

use crate::input::Input;
use crate::record::{Place, ReadError, Record, Records};
use crate::{bioc, json_records, pairs, pubtator};
use ncdre_document::{Document, MAX_TEXT_BYTES, TextTooLong};

const JSON_EXTENSIONS: [&str; 3] = [".json", ".jsonl", ".ndjson"];
/// Read as plain text, these would give facts about their markup or across their cells.
const UNREADABLE_EXTENSIONS: [&str; 6] = [".csv", ".tsv", ".html", ".htm", ".xml", ".graphml"];

/// How each format starts.
static OPENINGS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        r#"(?-u)^\s*(\[\s*)?\{\s*""#,
        r"(?-u)^\s*[^|\s]+\|t\|",
        r"(?-u)^\s*[^\t\n]+\t[^\t\n]+\t(1:[^\t\n]+:2|not_include)\t",
        r"(?s-u)^\s*(<[?!].*)?<collection[\s>/]",
    ]
    .map(|pattern| Regex::new(pattern).expect("the pattern is fixed, and valid"))
});

/// The documents in `bytes`, which may be gzipped. The format is told by how they start, and plain
/// text takes `name` as its id. A byte-order mark overrides `encoding`, whose default is UTF-8.
///
/// A bad document is an error in its turn, and those after it follow if they can be found.
pub fn read<'a>(
    name: &str,
    bytes: impl Read + 'a,
    encoding: Option<&'static Encoding>,
) -> Box<dyn Iterator<Item = Record> + 'a> {
    records(name, bytes, encoding).unwrap_or_else(|error| Box::new(iter::once(Err(error))))
}

/// All of `bytes` as text, if there are at most `limit` bytes of it.
pub fn read_text(
    bytes: impl Read,
    encoding: Option<&'static Encoding>,
    limit: usize,
) -> Result<String, ReadError> {
    Input::open(bytes, encoding)?
        .rest(limit)?
        .ok_or_else(|| Place::default().error(format!("it is over the limit of {limit} bytes")))
}

fn records<'a>(
    name: &str,
    bytes: impl Read + 'a,
    encoding: Option<&'static Encoding>,
) -> Result<Records<'a>, ReadError> {
    let mut input = Input::open(bytes, encoding)?;
    let lower_name = name.to_lowercase();
    let is_named =
        |ends: &[&str]| ends.iter().any(|end| lower_name.trim_end_matches(".gz").ends_with(end));
    // One line is enough for JSON Lines, which may come from a pipe that stays open.
    if json_records::is_document(input.first_line()?) {
        return Ok(Box::new(json_records::lines(input)));
    }
    let head = input.head()?;
    let [is_json, is_pubtator, is_pairs, is_bioc] = OPENINGS.each_ref().map(|it| it.is_match(head));
    if is_json || is_named(&JSON_EXTENSIONS) {
        json_records::read(input)
    } else if is_pubtator {
        Ok(Box::new(pubtator::read(input)))
    } else if is_pairs {
        Ok(Box::new(input.map_lines(|line, _| pairs::read(line))))
    } else if is_bioc {
        Ok(Box::new(bioc::xml::read(input)))
    } else if is_named(&UNREADABLE_EXTENSIONS) {
        Err(Place::default().error(
            "tables, HTML, and XML other than BioC cannot be read: give plain text, or JSON Lines \
             with a \"text\" on each line",
        ))
    } else {
        let text = input.rest(MAX_TEXT_BYTES)?.ok_or(TextTooLong);
        let document = text.and_then(|text| Document::new(name, text));
        Ok(Box::new(iter::once(Place::default().record(document))))
    }
}
