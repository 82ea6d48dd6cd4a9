//! File formats: [`read`] takes any that holds documents, and a [`Writer`] gives any.
//!
//! `docs/formats.md` states what each keeps. Every span is checked against its text on reading.

mod bioc;
pub mod brat;
mod csv;
mod decode;
mod docred;
mod graphml;
pub mod heatmap;
mod input;
pub mod json;
mod json_records;
mod label_studio;
mod labels;
mod markup;
mod pairs;
mod pubtator;
mod read;
mod record;
mod report;
mod standoff;
mod tokens;
mod write;

pub use encoding_rs::Encoding;
pub use labels::Labels;
pub use read::{read, read_text};
pub use record::{Place, ReadError, Record};
pub use write::{Format, Writer};
