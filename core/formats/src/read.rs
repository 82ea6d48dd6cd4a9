//! From bytes to documents, one at a time, whatever the format.

use std::io::{BufRead, Read};
use std::iter;
use std::sync::LazyLock;

use encoding_rs::Encoding;
use ncdre_document::{Document, MAX_TEXT_BYTES, TextTooLong};
use regex::bytes::Regex;

use crate::catalogue::{FormatInfo, Syntax};
use crate::fields::Chooser;
use crate::input::Input;
use crate::media::Media;
use crate::notices::Notices;
use crate::options::ReadOptions;
use crate::record::{Parsed, Place, ReadError, Records, Remedy};
use crate::rewind::Rewindable;
use crate::unreadable::Unreadable;
use crate::write::is_report;
use crate::{bioc, decode, entities_only, json, pairs, pubmed, pubtator, table};

/// How the formats that are neither JSON nor tables start.
static OPENINGS: LazyLock<[(Syntax, Regex); 4]> = LazyLock::new(|| {
    [
        (Syntax::Pubtator, r"(?-u)^\s*(#[^\n]*\n\s*)*[^|\s]+\|t\|"),
        (Syntax::Pairs, r"(?-u)^\s*[^\t\n]+\t[^\t\n]+\t(1:[^\t\n]+:2|not_include)\t"),
        (Syntax::BiocXml, r"(?s-u)^\s*(<[?!].*)?<collection[\s>/]"),
        (
            Syntax::Pubmed,
            r"(?-u)^\s*(<[?!][^>]*>\s*)*<(Pubmed(Book)?Article|pmc-articleset|article(\s[^>]*)?>\s*<(front|processing-meta))",
        ),
    ]
    .map(|(syntax, it)| (syntax, Regex::new(it).expect("the pattern is fixed, and valid")))
});

/// A file whose format is known.
pub enum Opened<'a> {
    /// One that this crate reads.
    Documents(Documents<'a>),
    /// One that `ncdre-readers` reads, with all of its bytes, unzipped.
    Media(Media, Box<dyn BufRead + 'a>),
}

/// A file that this crate reads.
pub struct Documents<'a> {
    name: String,
    input: Box<Input<'a>>,
    syntax: Syntax,
    options: ReadOptions,
}

/// The documents in `bytes`, which may be gzipped. The format is told by how they start and by
/// `name`, which plain text also takes as its id.
///
/// A bad document is an error in its turn, and those after it follow if they can be found. Each
/// kind of [`Media`] is an error too: `ncdre_readers::read` reads those as well.
///
/// ```
/// let table = "id,author,story\n7,Eva Lund,Ada Berg was born in Oslo.\n";
/// for record in ncdre_formats::read("stories.csv", table.as_bytes(), &Default::default()) {
///     let document = record?.document;
///     assert_eq!([document.id, document.fields[0].text()], ["7", "Eva Lund"]);
/// }
/// # Ok::<(), ncdre_formats::ReadError>(())
/// ```
pub fn read<'a>(name: &str, bytes: impl Read + 'a, options: &ReadOptions) -> Records<'a> {
    let error = match open(name, bytes, options) {
        Ok(Opened::Documents(documents)) => return documents.read(),
        Ok(Opened::Media(media, _)) => Remedy::Readers.of(format!("this is {}", media.kind())),
        Err(error) => error,
    };
    Box::new(iter::once(Err(error)))
}

/// Tells the format of a file, as [`read`] does.
pub fn open<'a>(
    name: &str,
    bytes: impl Read + 'a,
    options: &ReadOptions,
) -> Result<Opened<'a>, ReadError> {
    let unreadable = |format: &FormatInfo| format!("{} cannot be read", format.title);
    let given = options.format.map(|it| it.input.ok_or_else(|| unreadable(it))).transpose()?;
    let (opening, bytes) = decode::unzipped(bytes)?;
    let binary = || Media::of_bytes(name, &opening).map(Syntax::Media);
    if let Some(Syntax::Media(media)) =
        given.filter(|it| matches!(it, Syntax::Media(_))).or_else(binary)
    {
        return Ok(Opened::Media(media, bytes));
    }
    let bytes = Rewindable::new(bytes);
    let mut input = Box::new(Input::open(name, bytes.clone(), options.encoding)?);
    let syntax = given.map_or_else(|| guess(name, &mut input, options), Ok)?;
    if let Syntax::Media(media) = syntax {
        return Ok(Opened::Media(media, bytes.rewind()));
    }
    bytes.forget();
    let (name, options) = (name.to_owned(), options.clone());
    Ok(Opened::Documents(Documents { name, input, syntax, options }))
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

impl<'a> Documents<'a> {
    pub fn read(self) -> Records<'a> {
        let may_look_ahead = !self.options.is_live;
        match self.records() {
            Ok(records) => Box::new(entities_only::settle(records, may_look_ahead)),
            Err(error) => Box::new(iter::once(Err(error))),
        }
    }

    fn records(self) -> Result<Records<'a>, ReadError> {
        let (input, chooser) = (*self.input, Chooser::new(&self.name, &self.options));
        Ok(match self.syntax {
            Syntax::Json(dialect) => json::records::read(input, dialect, chooser)?,
            Syntax::Table(delimiter) => table::read(input, delimiter, chooser)?,
            Syntax::Pubtator => Box::new(pubtator::read(input)),
            Syntax::Pairs => Box::new(input.map_lines(|line, _| Ok(pairs::read(line)?))),
            Syntax::BiocXml => Box::new(bioc::xml::read(input)),
            Syntax::Pubmed => Box::new(pubmed::read(input, chooser)),
            Syntax::Brat => return Err("brat needs a .txt file with an .ann file beside it".into()),
            Syntax::Media(_) => unreachable!("`open` hands these over"),
            Syntax::Text => {
                let text = input.rest(MAX_TEXT_BYTES)?.ok_or(TextTooLong)?;
                let document = Document::new(self.name, text)?;
                Box::new(iter::once(Ok(Parsed::new(document, Notices::default()))))
            }
        })
    }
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
    } else if let Some(media) = Media::of_text(name, head) {
        if is_report(&String::from_utf8_lossy(head)) {
            return Err("this is a report of facts, which cannot be read".into());
        }
        Ok(Syntax::Media(media))
    } else if let Some(unreadable) = Unreadable::of_text(name, head) {
        Err(unreadable.to_string().into())
    } else if named == Some(Syntax::Pubmed) {
        Err("this does not start as the XML of PubMed or PubMed Central does".into())
    } else if let Some(table @ Syntax::Table(_)) = named {
        Ok(table)
    } else if table::is_table(head) || (options.text_field.is_some() && named.is_none()) {
        Ok(Syntax::Table(None))
    } else {
        Ok(Syntax::Text)
    }
}
