//! The labels of a model, and what is known about each relation.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::document::Relation;

/// The relations of the bundled model.
static BUILT_IN: LazyLock<Vec<RelationType>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("relations.json")).expect("the file is fixed, and valid")
});
static POSITIONS: LazyLock<HashMap<&str, usize>> =
    LazyLock::new(|| BUILT_IN.iter().map(|relation| relation.id.as_str()).zip(0..).collect());

/// What a model can find.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Schema {
    /// The types of entity, such as `PER`.
    pub entity_types: Vec<String>,
    /// The relations, in the model's order.
    pub relations: Vec<RelationType>,
    /// The head and tail types of the pairs that are scored. `None` stands for all pairs.
    pub type_pairs: Option<Vec<[String; 2]>>,
}

/// A relation, with its other names and the relations that follow from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct RelationType {
    /// The Wikidata property, such as `P19`, or a name where Wikidata has none.
    pub id: String,
    /// The name that is shown, such as "place of birth".
    pub label: String,
    /// Other names, such as "birthplace".
    #[serde(default)]
    pub aliases: Vec<String>,
    /// Further names that a person may ask for it by. One after `-` reads from the tail to the head.
    #[serde(default)]
    pub synonyms: Vec<String>,
    /// The words between the head and the tail when a fact is read out, such as "was born in".
    pub phrase: String,
    /// The relations that always hold too. An id after `-` holds from the tail to the head, so a
    /// symmetric relation lists itself in that way.
    #[serde(default)]
    pub implies: Vec<String>,
    /// The relations, written likewise, that need not hold but add nothing to this one where they do.
    #[serde(default)]
    pub covers: Vec<String>,
    /// Whether it is one of the built-in relations that DocRED lacks.
    #[serde(default)]
    pub everyday: bool,
}

/// The bundled model's type for one of spaCy's, which are those of OntoNotes.
pub fn built_in_entity_type(kind: &str) -> Option<&'static str> {
    Some(match kind.to_ascii_uppercase().as_str() {
        "PER" | "PERSON" => "PER",
        "ORG" | "ORGANIZATION" | "ORGANISATION" => "ORG",
        // DocRED counts a nationality as a mention of its country.
        "LOC" | "LOCATION" | "GPE" | "FAC" | "NORP" => "LOC",
        "TIME" | "DATE" => "TIME",
        "NUM" | "CARDINAL" | "ORDINAL" | "QUANTITY" | "MONEY" | "PERCENT" => "NUM",
        "MISC" | "EVENT" | "LANGUAGE" | "LAW" | "PRODUCT" | "WORK_OF_ART" => "MISC",
        _ => return None,
    })
}

impl RelationType {
    /// The built-in relation with this id, if there is one.
    pub fn built_in(id: &str) -> Option<&'static Self> {
        Self::position(id).map(|position| &BUILT_IN[position])
    }

    /// Its place among the built-in relations. Of two that imply each other, the earlier is shown.
    pub fn position(id: &str) -> Option<usize> {
        POSITIONS.get(id).copied()
    }

    /// What is known about `relation`. One that is not built in reads as its label.
    pub fn of(relation: &Relation) -> Self {
        let Relation { id, label } = relation.clone();
        match Self::built_in(&id) {
            Some(known) => Self { label, ..known.clone() },
            None => {
                let (aliases, synonyms, implies, covers, everyday) = Default::default();
                let phrase = label.clone();
                Self { id, phrase, label, aliases, synonyms, implies, covers, everyday }
            }
        }
    }
}
