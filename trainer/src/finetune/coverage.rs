//! Infers which of the model's labels the author of a done document looked for.
//!
//! Someone who writes sentences for a new relation marks that relation and its two names. Taking
//! all else for false would teach the model to find nothing else.

use std::collections::BTreeSet;

use ncdre_document::{Document, Entity, Span, Status};
use ncdre_model::ModelConfig;

/// The labels that a person marked, confirmed or rejected.
pub struct Coverage {
    entity_types: BTreeSet<String>,
    /// The ids of the used relations that the starting model has.
    old_relations: BTreeSet<String>,
    new_relations: BTreeSet<String>,
}

impl Coverage {
    pub fn of<'a>(documents: impl Iterator<Item = &'a Document>, base: &ModelConfig) -> Self {
        let (mut entity_types, mut relations) = (BTreeSet::new(), BTreeSet::new());
        for document in documents {
            let entities = document.entities().iter().filter(|_| document.done);
            entity_types.extend(entities.map(|entity| entity.kind.clone()));
            let facts = document.facts.iter();
            let seen = facts.filter(|fact| document.done || fact.status != Status::Predicted);
            relations.extend(seen.map(|fact| fact.relation.id.clone()));
        }
        let (old_relations, new_relations) =
            relations.into_iter().partition(|id| base.relation_index(id).is_ok());
        Self { entity_types, old_relations, new_relations }
    }

    /// Limits a done document to the relations that the data uses, unless it has its own list.
    /// Data with no fact at all was marked done to say that nothing in it is related.
    pub fn set_judged(&self, document: &mut Document) {
        let has_facts = !self.old_relations.is_empty() || !self.new_relations.is_empty();
        if document.done && document.judged.is_none() && has_facts {
            let old = self.old_relations.iter().filter(|_| !self.marks_only_new(document));
            document.judged = Some(old.chain(&self.new_relations).cloned().collect());
        }
    }

    /// Adds those of the model's entities, `found`, that the author of a done document did not look
    /// for. The document's own entities keep their indices.
    pub fn complete_entities(&self, document: &mut Document, found: &[Entity]) {
        let related: BTreeSet<_> =
            document.facts.iter().flat_map(|fact| [fact.head, fact.tail]).collect();
        let marks_only_arguments = self.marks_only_new(document)
            && !document.has_only_entity_labels()
            && (related.is_empty() || related.len() == document.entities().len());
        let mut entity_at = vec![None; document.text.len()];
        for (span, entity) in document.mentions() {
            entity_at[span.start..span.end].fill(Some(entity));
        }
        let marked = |span: &Span| entity_at[span.start..span.end].iter().find_map(|&it| it);
        let entities = document.entities.get_or_insert_default();
        for entity in found {
            if !marks_only_arguments && self.entity_types.contains(&entity.kind) {
                continue;
            }
            let unmarked = entity.mentions.iter().copied().filter(|it| marked(it).is_none());
            match entity.mentions.iter().find_map(marked) {
                None => entities.push(entity.clone()),
                Some(own) if marks_only_arguments => {
                    entities[own].mentions.extend(unmarked);
                    entities[own].mentions.sort_unstable();
                }
                Some(_) => {}
            }
        }
    }

    fn marks_only_new(&self, document: &Document) -> bool {
        let mut ids = document.facts.iter().map(|fact| &fact.relation.id);
        !self.new_relations.is_empty() && ids.all(|id| self.new_relations.contains(id))
    }
}
