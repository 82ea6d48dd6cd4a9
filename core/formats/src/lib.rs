//! File formats: [`read`] takes any that holds documents, and a [`Writer`] gives any.
//!
//! `docs/formats.md` states what each keeps. Every span is checked against its text on reading.
//! What a reader or a writer has to leave out, it counts in [`Notices`].

mod bioc;
pub mod brat;
mod catalogue;
pub mod csv;
mod decode;
mod docred;
mod entities_only;
mod escape;
mod fields;
pub mod graphml;
pub mod heatmap;
mod input;
pub mod json;
mod label_studio;
mod labels;
mod losses;
mod markup;
mod media;
mod notices;
mod options;
mod pairs;
mod pubmed;
mod pubtator;
mod read;
mod record;
mod report;
mod rewind;
mod salvage;
pub mod schema_file;
mod sheets;
mod spans;
mod spelling;
mod standoff;
mod table;
mod tokens;
mod unreadable;
mod write;

pub use catalogue::{FORMATS, Format, FormatInfo, extension};
pub use encoding_rs::Encoding;
pub use labels::Labels;
pub use media::Media;
pub use notices::{Notice, Notices};
pub use options::ReadOptions;
pub use read::{Documents, Opened, open, read, read_start, read_text};
pub use record::{Parsed, Place, ReadError, Record, Records, Remedy};
pub use sheets::{Row, Sheet, read_sheets};
pub use unreadable::Unreadable;
pub use write::{Writer, is_report};
