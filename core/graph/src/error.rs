use std::io;

use ncdre_document::InvalidDocument;

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a graph could not be made or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A document was refused. The builder is as it was, and takes further documents.
    #[error(transparent)]
    Document(#[from] InvalidDocument),
    /// A line of an alias file is wrong.
    #[error("line {line}: {cause}")]
    Aliases {
        /// Its number, from 1.
        line: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// The corpus has more entities than can be numbered.
    #[error("a graph can hold at most {} entities: split the corpus", u32::MAX)]
    TooLarge,
    /// A temporary file could not be written or read, as when the disk is full.
    #[error("the graph's temporary files failed, and TMPDIR names another folder for them: {0}")]
    Store(String),
    /// The output could not be written.
    #[error(transparent)]
    Output(#[from] io::Error),
}

impl Error {
    pub(crate) fn store(cause: impl ToString) -> Self {
        Self::Store(cause.to_string())
    }
}
