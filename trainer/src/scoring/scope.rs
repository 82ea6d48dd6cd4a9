//! Which relations a set of labelled documents can judge.

use ncdre_document::{Document, Fact, RelationType};

/// A prediction is scored only if the gold documents were labelled for its relation.
#[derive(Clone, Copy)]
pub struct Scope {
    /// Whether any gold fact has one of the built-in everyday relations. A set with none, such as
    /// DocRED, is taken not to be labelled for them.
    has_everyday: bool,
}

impl Scope {
    pub fn of(gold: &[Document]) -> Self {
        let mut facts = gold.iter().flat_map(|document| &document.facts);
        Self { has_everyday: facts.any(is_everyday) }
    }

    pub fn covers(self, fact: &Fact, gold: &Document) -> bool {
        gold.judges(&fact.relation.id) && (self.has_everyday || !is_everyday(fact))
    }
}

fn is_everyday(fact: &Fact) -> bool {
    RelationType::built_in(&fact.relation.id).is_some_and(|relation| relation.everyday)
}
