//! Our own JSON: one document a line, and one pair's explanation. See `docs/formats.md`.

mod javascript;
pub(crate) mod object;
mod read;
pub(crate) mod records;
pub(crate) mod sniff;
mod spans;
mod typescript;
mod write;

pub use javascript::{RecordLines, read_options};
pub use read::{read_document, read_spans};
pub use typescript::{declaration, declarations};
pub(crate) use write::EXPLANATION_START;
pub use write::{
    write_document, write_error, write_explanation, write_extraction, write_layout,
    write_read_error,
};
