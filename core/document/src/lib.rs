//! Text, offsets, entities and facts.
//!
//! The text of a [`Document`] is never edited: everything else points into it with a [`Span`].

mod clean_copy;
mod document;
mod excerpt;
mod explanation;
mod inside;
mod language;
mod prose;
mod schema;
mod segment;
mod span;

pub use document::{
    Clue, Document, Entity, Fact, InvalidDocument, MAX_TEXT_BYTES, Relation, Status, TextTooLong,
};
pub use explanation::{Explanation, RelationScore, WeightedWord};
pub use inside::{Inside, Node, SubGraph};
pub use language::foreign_language;
pub use prose::Prose;
pub use schema::{RelationType, Schema};
pub use span::{OffsetUnit, Offsets, Span};
