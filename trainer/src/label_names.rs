//! Reads the labels that people wrote as the model's own, where they can mean nothing else.

use std::collections::{BTreeMap, BTreeSet};

use ncdre_document::{Document, Relation, Schema, type_index};
use ncdre_model::ModelConfig;

/// A finer type that maps to one of these, such as `PRODUCT` or `MONEY`, is worth learning.
const BROAD_TYPES: [&str; 2] = ["MISC", "NUM"];

/// The model's label for each other name that some documents give it.
#[derive(Default)]
pub struct Renaming {
    pub relations: BTreeMap<String, Relation>,
    pub entity_types: BTreeMap<String, String>,
}

impl Renaming {
    /// Finds the relations that are named by a label or an alias in place of an id.
    pub fn of_relations<'a>(
        documents: impl IntoIterator<Item = &'a Document>,
        config: &ModelConfig,
    ) -> Self {
        let mut names = BTreeSet::new();
        for document in documents {
            names.extend(document.facts.iter().map(|fact| &fact.relation.id));
            names.extend(document.judged.iter().flatten());
        }
        let schema = config.schema();
        let unknown = names.into_iter().filter(|name| config.relation_index(name).is_err());
        let relations = unknown.filter_map(|name| {
            Some((name.clone(), config.relations[relation_named(name, &schema)?].clone()))
        });
        Self { relations: relations.collect(), ..Self::default() }
    }

    /// Also maps spaCy's entity types among `used`, unless the model's name for one is used too.
    pub fn with_entity_types(mut self, used: &BTreeSet<String>, config: &ModelConfig) -> Self {
        for kind in used {
            let own = type_index(kind, &config.entity_types).map(|at| &config.entity_types[at]);
            let own = own.filter(|&own| !used.contains(own) && !BROAD_TYPES.contains(&&**own));
            self.entity_types.extend(own.map(|own| (kind.clone(), own.clone())));
        }
        self
    }

    pub fn apply(&self, document: &mut Document) {
        for fact in &mut document.facts {
            if let Some(relation) = self.relations.get(&fact.relation.id) {
                fact.relation = relation.clone();
            }
        }
        for id in document.judged.iter_mut().flatten() {
            if let Some(relation) = self.relations.get(id) {
                id.clone_from(&relation.id);
            }
        }
        for entity in document.entities.iter_mut().flatten() {
            if let Some(kind) = self.entity_types.get(&entity.kind) {
                entity.kind.clone_from(kind);
            }
        }
    }
}

/// The relation with this id, label or alias, in any case and with `_` or `-` between its words.
/// A synonym or an inverse may be meant as a relation of its own, so neither counts.
fn relation_named(name: &str, schema: &Schema) -> Option<usize> {
    let meaning = schema.meaning(name).filter(|meaning| !meaning.reversed)?;
    let relation = &schema.relations[meaning.relation];
    let spelling = |name: &str| name.trim().to_lowercase().replace(['_', '-'], " ");
    let mut names = [&relation.id, &relation.label].into_iter().chain(&relation.aliases);
    names.any(|known| spelling(known) == spelling(name)).then_some(meaning.relation)
}
