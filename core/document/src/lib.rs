//! Text, offsets, entities and facts.
//!
//! The text of a [`Document`] is never edited: everything else points into it with a [`Span`].

mod clean_copy;
mod country;
mod decisions;
mod definition;
mod document;
mod excerpt;
mod explanation;
mod field;
mod inside;
mod language;
mod prose;
mod relation_names;
mod restatements;
mod schema;
mod segment;
mod span;

pub use country::Country;
pub use definition::{
    Definition, Example, InvalidDefinition, MAX_DEFINITIONS, MAX_EXAMPLES, type_index,
};
pub use document::{
    Clue, Document, Entity, Fact, InvalidDocument, MAX_TEXT_BYTES, Relation, Status, TextTooLong,
};
pub use explanation::{Explanation, RelationScore, Unscored, WeightedWord};
pub use field::Field;
pub use inside::{Inside, Node, SubGraph};
pub use language::foreign_language;
pub use prose::Prose;
pub use relation_names::Meaning;
pub use restatements::Predicate;
pub use schema::{RelationType, Schema, built_in_entity_type};
pub use span::{OffsetUnit, Offsets, Span};
