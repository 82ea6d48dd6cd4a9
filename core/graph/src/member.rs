//! An entity of a document, as the graph keeps it.

use ncdre_document::{Country, Document};
use serde::{Deserialize, Serialize};

use crate::aliases::Aliases;
use crate::names;
use crate::records::EntityRef;
use crate::values::Value;

/// The tail of these relations is a language, also where it is spelt as a nationality.
const LANGUAGE_RELATIONS: [&str; 3] = ["P37", "P364", "P1412"];
/// What annotation tools write where they know no identifier.
const PLACEHOLDER_IDS: [&str; 5] = ["", "-", "-1", "nil", "none"];

/// One entity of one document, as a part of a node.
#[derive(Serialize, Deserialize)]
pub struct Member {
    pub place: EntityRef,
    /// Its name, and then its other mentions.
    pub spellings: Vec<String>,
    pub kind: String,
    pub id: Option<String>,
    pub role: Role,
    /// The index of the alias file's line that takes it.
    pub line: Option<usize>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub enum Role {
    Named,
    /// With the country's usual name.
    Country(String),
    /// A date or a number. It is a node only as the head of a fact.
    Unmerged,
    /// A date or a number as the tail of an edge, with its canonical form.
    Value(String),
}

impl Member {
    pub fn all(document: &Document, aliases: &Aliases) -> Vec<Self> {
        let (countries, lines) = (countries(document), aliases.of(document));
        let members = document.entities().iter().enumerate().map(|(index, entity)| {
            let role = match countries[index] {
                Some(country) => Role::Country(country.to_owned()),
                None if Value::of(entity).is_some() => Role::Unmerged,
                None => Role::Named,
            };
            let is_real = |id: &String| !PLACEHOLDER_IDS.contains(&id.to_lowercase().as_str());
            Self {
                place: EntityRef { document: document.id.clone(), entity: index },
                spellings: names::spellings(entity, &document.text),
                kind: entity.kind.clone(),
                id: entity.id.clone().filter(is_real),
                line: lines[index].filter(|_| role != Role::Unmerged),
                role,
            }
        });
        members.collect()
    }
}

/// For each entity, the usual name of the country that it stands for.
fn countries(document: &Document) -> Vec<Option<&'static str>> {
    let mut countries = Vec::from_iter(document.entities().iter().map(Country::of));
    let facts = document.standing_facts();
    for fact in facts.filter(|fact| LANGUAGE_RELATIONS.contains(&fact.relation.id.as_str())) {
        countries[fact.tail].take_if(|country| country.is_nationality);
    }
    // The Georgia that lies in the United States is a state.
    let places = document.standing_facts().filter(|it| ["P17", "P131"].contains(&&*it.relation.id));
    for fact in places {
        if countries[fact.tail].as_ref().is_some_and(|country| country.name == "United States") {
            countries[fact.head].take_if(|country| country.name == "Georgia");
        }
    }
    countries.into_iter().map(|country| country.map(|country| country.name)).collect()
}
