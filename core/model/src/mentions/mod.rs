//! Mention detection: named-entity recognition with BIO tags.

mod tagger;
mod tags;

pub use tagger::Tagger;
pub(crate) use tagger::reindexing;
pub use tags::{TaggerInput, TypedSpan};
