//! File formats: [`read`] takes any that holds documents, and a [`Writer`] gives any.
//!
//! `docs/formats.md` states what each keeps. Every span is checked against its text on reading.

mod bioc;
pub mod brat;
mod csv;
mod docred;
mod excerpt;
mod graphml;
pub mod heatmap;
pub mod json;
mod label_studio;
mod markup;
mod pairs;
mod pubtator;
mod read;
mod report;
mod standoff;
mod tokens;
mod write;

pub use encoding_rs::Encoding;
pub use read::{Place, ReadError, Record, read, read_text};
pub use write::{Format, Labels, Writer};
