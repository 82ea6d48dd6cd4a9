//! From bytes to documents, one at a time, whatever the format.

use std::io::Read;
use std::iter;
use std::sync::LazyLock;

use encoding_rs::Encoding;
use ncdre_document::{Document, MAX_TEXT_BYTES, TextTooLong};
use regex::bytes::Regex;

use crate::catalogue::{FormatInfo, Syntax};
use crate::fields::Chooser;
use crate::input::Input;
use crate::notices::Notices;
use crate::options::ReadOptions;
use crate::record::{Parsed, Place, ReadError, Record, Records};
use crate::unreadable::Unreadable;
use crate::{bioc, entities_only, json, pairs, pubtator, table};

/// How the formats that are neither JSON nor tables start.
static OPENINGS: LazyLock<[(Syntax, Regex); 3]> = LazyLock::new(|| {
    [
        (Syntax::Pubtator, r"(?-u)^\s*(#[^\n]*\n\s*)*[^|\s]+\|t\|"),
        (Syntax::Pairs, r"(?-u)^\s*[^\t\n]+\t[^\t\n]+\t(1:[^\t\n]+:2|not_include)\t"),
        (Syntax::BiocXml, r"(?s-u)^\s*(<[?!].*)?<collection[\s>/]"),
    ]
    .map(|(syntax, it)| (syntax, Regex::new(it).expect("the pattern is fixed, and valid")))
});

/// The documents in `bytes`, which may be gzipped. The format is told by how they start and by
/// `name`, which plain text also takes as its id.
///
/// A bad document is an error in its turn, and those after it follow if they can be found.
///
/// ```
/// let table = "id,author,story\n7,Eva Lund,Ada Berg was born in Oslo.\n";
/// for record in ncdre_formats::read("stories.csv", table.as_bytes(), &Default::default()) {
///     let document = record?.document;
///     assert_eq!([document.id, document.fields[0].text()], ["7", "Eva Lund"]);
/// }
/// # Ok::<(), ncdre_formats::ReadError>(())
/// ```
pub fn read<'a>(
    name: &str,
    bytes: impl Read + 'a,
    options: &ReadOptions,
) -> Box<dyn Iterator<Item = Record> + 'a> {
    match records(name, bytes, options) {
        Ok(records) => Box::new(entities_only::settle(records, !options.is_live)),
        Err(error) => Box::new(iter::once(Err(error))),
    }
}

/// All of `bytes` as text, if there are at most `limit` bytes of it.
pub fn read_text(
    bytes: impl Read,
    encoding: Option<&'static Encoding>,
    limit: usize,
) -> Result<String, ReadError> {
    Input::open("", bytes, encoding)?
        .rest(limit)?
        .ok_or_else(|| Place::default().error(format!("it is over the limit of {limit} bytes")))
}

/// The first 64 KiB or so of `bytes`, unzipped, as text.
pub fn read_start(bytes: impl Read) -> Result<String, ReadError> {
    Ok(String::from_utf8_lossy(Input::open("", bytes, None)?.head()?).into_owned())
}

fn records<'a>(
    name: &str,
    bytes: impl Read + 'a,
    options: &ReadOptions,
) -> Result<Records<'a>, ReadError> {
    let mut input = Input::open(name, bytes, options.encoding)?;
    let syntax = match options.format {
        Some(FormatInfo { input, title, .. }) => {
            input.ok_or_else(|| Place::default().error(format!("{title} cannot be read")))?
        }
        None => guess(name, &mut input, options)?,
    };
    let chooser = Chooser::new(name, options);
    Ok(match syntax {
        Syntax::Json(dialect) => json::records::read(input, dialect, chooser)?,
        Syntax::Table(delimiter) => table::read(input, delimiter, chooser)?,
        Syntax::Pubtator => Box::new(pubtator::read(input)),
        Syntax::Pairs => Box::new(input.map_lines(|line, _| pairs::read(line))),
        Syntax::BiocXml => Box::new(bioc::xml::read(input)),
        Syntax::Brat => {
            return Err(
                Place::default().error("brat needs a .txt file with an .ann file beside it")
            );
        }
        Syntax::Text => {
            let text = input.rest(MAX_TEXT_BYTES)?.ok_or(TextTooLong);
            let document = text.and_then(|text| Document::new(name, text));
            let parsed = document.map(|document| Parsed::new(document, Notices::default()));
            Box::new(iter::once(Place::default().record(parsed)))
        }
    })
}

fn guess(name: &str, input: &mut Input, options: &ReadOptions) -> Result<Syntax, ReadError> {
    let named = FormatInfo::of_file(name).and_then(|format| format.input);
    // One line is enough for JSON Lines, which may come from a pipe that stays open.
    let first = input.first_line()?;
    // A first line such as "{draft}" is broken JSON, unless the file is named as a text.
    let is_named_text = matches!(named, Some(Syntax::Text));
    if (json::sniff::is_line(first) && !is_named_text) || json::sniff::is_json(first) {
        return Ok(Syntax::Json(None));
    }
    let head = input.head()?;
    if json::sniff::is_json(head) || matches!(named, Some(Syntax::Json(_))) {
        Ok(Syntax::Json(None))
    } else if let Some((syntax, _)) = OPENINGS.iter().find(|(_, start)| start.is_match(head)) {
        Ok(*syntax)
    } else if let Some(unreadable) = Unreadable::of_text(name, head) {
        Err(Place::default().error(unreadable))
    } else if let Some(table @ Syntax::Table(_)) = named {
        Ok(table)
    } else if table::is_table(head) || (options.text_field.is_some() && named.is_none()) {
        Ok(Syntax::Table(None))
    } else {
        Ok(Syntax::Text)
    }
}
