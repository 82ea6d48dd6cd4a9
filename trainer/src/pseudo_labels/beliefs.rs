//! How likely each fact of a document is.

use std::collections::BTreeMap;

use anyhow::Result;
use ncdre_document::{Document, Fact};
use ncdre_model::ModelConfig;

use crate::labels::is_true;

/// The probability of each fact, by its [`key`].
pub type Beliefs = BTreeMap<[usize; 3], f32>;

/// The indices of the head, the tail and the relation.
pub fn key(fact: &Fact, config: &ModelConfig) -> Result<[usize; 3]> {
    Ok([fact.head, fact.tail, config.relation_index(&fact.relation.id)?])
}

/// The document's true facts, each with a probability of 1.
pub fn certain(document: &Document, config: &ModelConfig) -> Result<Beliefs> {
    let facts = document.facts.iter().filter(|fact| is_true(fact, document));
    facts.map(|fact| Ok((key(fact, config)?, 1.0))).collect()
}
