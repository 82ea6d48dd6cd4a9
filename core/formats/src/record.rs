//! A document or an error, with its place in its file.

use std::fmt;

use ncdre_document::{Document, TextTooLong};
use serde::Serialize;
use ts_rs::TS;

use crate::notices::Notices;

/// A document that was read, or why it could not be.
pub type Record = Result<Parsed, ReadError>;
/// The documents of a file, in order.
pub type Records<'a> = Box<dyn Iterator<Item = Record> + 'a>;

/// A document as a file gave it.
#[derive(Debug)]
pub struct Parsed {
    /// Where it starts in its file.
    pub place: Place,
    pub document: Document,
    /// What was left out of it, or assumed about it.
    pub notices: Notices,
    /// Whether it is a line of our JSON with the key `relations`, even if that list is empty.
    pub lists_relations: bool,
    /// Whether it counts as done only because its format does not say otherwise.
    pub(crate) is_presumed_done: bool,
    /// Whether the file gave it any relation, also one that was left out.
    pub(crate) has_relations: bool,
}

impl Parsed {
    pub fn new(document: Document, notices: Notices) -> Self {
        let has_relations = !document.facts.is_empty();
        let (place, lists_relations, is_presumed_done) = Default::default();
        Self { place, document, notices, lists_relations, is_presumed_done, has_relations }
    }
}

/// A place in a file. The default is the file as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub line: Option<usize>,
    /// The document's number from 1, in formats that may put them all on one line.
    pub document: Option<usize>,
}

/// Why a document or a file could not be read. Its message gives the remedy as a command's option.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{place}{cause}{}", remedy.map(Remedy::advice).unwrap_or_default())]
pub struct ReadError {
    pub place: Place,
    pub cause: String,
    pub remedy: Option<Remedy>,
}

/// What might get a file read: an encoding, the name of the text's field, or the readers of web
/// pages, PDF, Word, Excel and e-mail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    Encoding(&'static str),
    TextField,
    Readers,
}

impl Remedy {
    pub(crate) fn of(self, cause: impl Into<String>) -> ReadError {
        ReadError { remedy: Some(self), ..cause.into().into() }
    }

    fn advice(self) -> String {
        match self {
            Self::Encoding(label) => format!(": name its encoding, as in --encoding {label}"),
            Self::TextField => "; to choose the text's field, give --text-field".to_owned(),
            Self::Readers => ": `ncdre convert` turns it into JSON Lines".to_owned(),
        }
    }
}

impl From<String> for ReadError {
    fn from(cause: String) -> Self {
        Self { place: Place::default(), cause, remedy: None }
    }
}

impl From<&str> for ReadError {
    fn from(cause: &str) -> Self {
        cause.to_owned().into()
    }
}

impl From<TextTooLong> for ReadError {
    fn from(error: TextTooLong) -> Self {
        error.to_string().into()
    }
}

impl From<std::io::Error> for ReadError {
    fn from(error: std::io::Error) -> Self {
        error.to_string().into()
    }
}

impl Place {
    pub(crate) fn line(line: usize) -> Self {
        Self { line: Some(line), document: None }
    }

    pub(crate) fn error(self, error: impl Into<ReadError>) -> ReadError {
        ReadError { place: self, ..error.into() }
    }

    /// Puts a document, or its error, at this place.
    pub fn record(self, parsed: Result<Parsed, impl Into<ReadError>>) -> Record {
        parsed.map(|parsed| Parsed { place: self, ..parsed }).map_err(|error| self.error(error))
    }
}

/// The start of a message: "line 3: ", or nothing.
impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.line, self.document) {
            (Some(line), Some(document)) => write!(out, "line {line}, document {document}: "),
            (Some(line), None) => write!(out, "line {line}: "),
            (None, Some(document)) => write!(out, "document {document}: "),
            (None, None) => Ok(()),
        }
    }
}
