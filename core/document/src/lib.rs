//! Text, offsets, entities, facts and the file formats that hold them.
//!
//! The text of a [`Document`] is never edited: everything else points into it with a [`Span`].

mod document;
mod explanation;
pub mod formats;
mod inside;
mod language;
mod prose;
mod segment;
mod span;

pub use document::{Clue, Document, Entity, Fact, MAX_TEXT_BYTES, Relation, Status, TextTooLong};
pub use explanation::{Explanation, RelationScore, WeightedWord};
pub use inside::{Inside, Node, SubGraph};
pub use language::foreign_language;
pub use prose::Prose;
pub use span::{OffsetUnit, Offsets, Span};
