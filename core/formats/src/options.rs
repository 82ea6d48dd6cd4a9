use encoding_rs::Encoding;

use crate::catalogue::FormatInfo;

/// How to read a file. By default, everything is told from the file itself.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The encoding of a file that has no byte-order mark and is not UTF-8.
    pub encoding: Option<&'static Encoding>,
    /// The format, which overrules the guess.
    pub format: Option<&'static FormatInfo>,
    /// The key or column that holds the text.
    pub text_field: Option<String>,
    /// The key or column that holds the id.
    pub id_field: Option<String>,
    /// Whether a document with no id is called `NAME:NUMBER`, which tells those of several files
    /// apart. Otherwise it gets only its number.
    pub qualify_ids: bool,
    /// Whether the writer may wait for an answer to each line, so that no later line is waited for.
    pub is_live: bool,
}

impl ReadOptions {
    /// What stands before its number in the id of a document that has none, in the file `name`.
    pub fn id_prefix(&self, name: &str) -> String {
        if self.qualify_ids { format!("{name}:") } else { String::new() }
    }
}
