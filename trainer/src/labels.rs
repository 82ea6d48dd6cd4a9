//! The labels that some documents use.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use ncdre_document::{Document, Fact, Relation, Status};
use ncdre_model::ModelConfig;

use crate::files;

/// A relation whose id starts with this is free: it trains only the head for named relations.
const FREE_MARK: char = '~';

#[derive(Default)]
pub struct Labels {
    pub entity_types: BTreeSet<String>,
    /// Each relation's name, by its id.
    relations: BTreeMap<String, String>,
    /// The head's and the tail's type of each true fact.
    pub type_pairs: BTreeSet<[String; 2]>,
}

/// A fact is true if it is confirmed, or if its document is done and it is not rejected.
pub fn is_true(fact: &Fact, document: &Document) -> bool {
    fact.status == Status::Confirmed || (document.done && fact.status == Status::Predicted)
}

pub fn is_free(relation: &Relation) -> bool {
    relation.id.starts_with(FREE_MARK)
}

/// The relation's id, without the mark of a free one.
pub fn unmarked_id(relation: &Relation) -> String {
    relation.id.trim_start_matches(FREE_MARK).to_owned()
}

/// The true facts whose relations need a class in the classifier.
pub fn class_facts(document: &Document) -> impl Iterator<Item = &Fact> {
    document.facts.iter().filter(|fact| is_true(fact, document) && !is_free(&fact.relation))
}

pub fn types_of(pair: [usize; 2], document: &Document) -> [String; 2] {
    pair.map(|entity| document.entities()[entity].kind.clone())
}

impl Labels {
    pub fn of<'a>(documents: impl IntoIterator<Item = &'a Document>) -> Self {
        let mut labels = Self::default();
        for document in documents {
            let entities = document.entities();
            labels.entity_types.extend(entities.iter().map(|entity| entity.kind.clone()));
            for fact in class_facts(document) {
                let Relation { id, label } = fact.relation.clone();
                labels.relations.entry(id).or_insert(label);
                labels.type_pairs.insert(types_of([fact.head, fact.tail], document));
            }
        }
        labels
    }

    /// Appends the labels that `config` lacks, so that its existing indices stay valid.
    pub fn add_to(&self, config: &mut ModelConfig) -> Result<()> {
        for kind in &self.entity_types {
            if !config.entity_types.contains(kind) {
                config.entity_types.push(kind.clone());
            }
        }
        for relation in self.relations() {
            if config.relation_index(&relation.id).is_err() {
                config.relations.push(relation);
            }
        }
        let seen = type_pair_indices(&self.type_pairs, config)?;
        config.type_pairs.iter_mut().for_each(|pairs| pairs.extend(&seen));
        Ok(())
    }

    pub fn relations(&self) -> impl Iterator<Item = Relation> {
        self.relations.iter().map(|(id, label)| Relation { id: id.clone(), label: label.clone() })
    }
}

/// Converts pairs of entity type names to their indices in `config`.
pub fn type_pair_indices(
    pairs: &BTreeSet<[String; 2]>,
    config: &ModelConfig,
) -> Result<BTreeSet<[usize; 2]>> {
    let number = |[head, tail]: &[String; 2]| {
        Ok([config.entity_type_index(head)?, config.entity_type_index(tail)?])
    };
    pairs.iter().map(number).collect()
}

/// Reads a JSON object from relation ids to their names.
pub fn read_relations(path: &Path) -> Result<Vec<Relation>> {
    let names: BTreeMap<String, String> = files::read_json(path)?;
    Ok(names.into_iter().map(|(id, label)| Relation { id, label }).collect())
}
