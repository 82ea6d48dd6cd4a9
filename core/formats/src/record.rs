//! A document or an error, with its place in its file.

use std::fmt;

use ncdre_document::Document;

/// A document, and where it starts in its file.
pub type Record = Result<(Place, Document), ReadError>;
pub(crate) type Records<'a> = Box<dyn Iterator<Item = Record> + 'a>;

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

    pub(crate) fn record(self, document: Result<Document, impl ToString>) -> Record {
        document.map(|document| (self, document)).map_err(|cause| self.error(cause))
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
