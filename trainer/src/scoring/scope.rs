//! Which relations a set of labelled documents can judge.

use ncdre_document::{Document, Fact, RelationType};

/// A prediction counts only if someone looked for its relation.
#[derive(Clone, Copy)]
pub struct Scope {
    /// A set that never uses an everyday relation, as DocRED does not, was not labelled for them.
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
