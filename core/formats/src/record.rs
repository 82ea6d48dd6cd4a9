//! A document or an error, with its place in its file.

use std::fmt;

use ncdre_document::Document;

use crate::notices::Notices;

/// A document that was read, or why it could not be.
pub type Record = Result<Parsed, ReadError>;
pub(crate) type Records<'a> = Box<dyn Iterator<Item = Record> + 'a>;

/// A document as a file gave it.
#[derive(Debug)]
pub struct Parsed {
    /// Where it starts in its file.
    pub place: Place,
    pub document: Document,
    /// What was left out of it, or assumed about it.
    pub notices: Notices,
    /// Whether it counts as done only because its format does not say otherwise.
    pub(crate) is_presumed_done: bool,
    /// Whether the file gave it any relation, also one that was left out.
    pub(crate) has_relations: bool,
}

impl Parsed {
    pub(crate) fn new(document: Document, notices: Notices) -> Self {
        let has_relations = !document.facts.is_empty();
        Self { place: Place::default(), document, notices, is_presumed_done: false, has_relations }
    }
}

/// A place in a file. The default is the file as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub line: Option<usize>,
    /// The document's number from 1, in formats that may put them all on one line.
    pub document: Option<usize>,
}

#[derive(Debug, thiserror::Error)]
#[error("{place}{cause}")]
pub struct ReadError {
    pub place: Place,
    pub cause: String,
}

impl Place {
    pub(crate) fn line(line: usize) -> Self {
        Self { line: Some(line), document: None }
    }

    pub(crate) fn error(self, cause: impl ToString) -> ReadError {
        ReadError { place: self, cause: cause.to_string() }
    }

    pub(crate) fn record(self, parsed: Result<Parsed, impl ToString>) -> Record {
        parsed.map(|parsed| Parsed { place: self, ..parsed }).map_err(|cause| self.error(cause))
    }
}

/// The start of a message: "line 3: ", or nothing.
impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.line, self.document) {
            (Some(line), Some(document)) => write!(out, "line {line}, document {document}: "),
            (Some(line), None) => write!(out, "line {line}: "),
            (None, _) => Ok(()),
        }
    }
}
