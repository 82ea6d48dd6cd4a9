//! BioC's documents. The same types read its JSON and, by their aliases, its XML.

mod infons;
pub mod xml;

use serde::{Deserialize, Serialize};

use crate::standoff::{self, End, Link, Mention, Standoff};
use infons::{Infon, Infons};
use ncdre_document::{
    Document, MAX_TEXT_BYTES, OffsetUnit, Offsets, Relation, Status, TextTooLong,
};

pub const JSON_OPENING: &str =
    r#"{"source": "ncdre", "date": "", "key": "", "infons": {}, "documents": ["#;

/// The infons that corpora keep an entity's id in.
const ID_KEYS: [&str; 4] = ["identifier", "Identifier", "MESH", "concept_id"];
/// Those that BioRED, PubTator 3 and CDR keep a relation's two ids in.
const END_KEYS: [[&str; 2]; 3] =
    [["entity1", "entity2"], ["role1", "role2"], ["Chemical", "Disease"]];

/// A node with one of these roles is the tail even if it comes first.
const TAIL_ROLES: [&str; 5] = ["tail", "arg2", "entity2", "object", "target"];

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Article {
    id: String,
    infons: Infons,
    #[serde(skip_serializing)]
    infon: Vec<Infon>,
    #[serde(alias = "passage")]
    passages: Vec<Passage>,
    #[serde(alias = "annotation")]
    annotations: Vec<Annotation>,
    #[serde(alias = "relation")]
    relations: Vec<BiocRelation>,
}

/// Also a sentence, which has the same fields.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Passage {
    infons: Infons,
    offset: usize,
    text: Option<String>,
    #[serde(alias = "sentence")]
    sentences: Vec<Passage>,
    #[serde(alias = "annotation")]
    annotations: Vec<Annotation>,
    #[serde(alias = "relation")]
    relations: Vec<BiocRelation>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Annotation {
    #[serde(alias = "@id")]
    id: String,
    infons: Infons,
    #[serde(skip_serializing)]
    infon: Vec<Infon>,
    #[serde(alias = "location")]
    locations: Vec<Location>,
    text: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Location {
    #[serde(alias = "@offset")]
    offset: usize,
    #[serde(alias = "@length")]
    length: usize,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct BiocRelation {
    #[serde(alias = "@id")]
    id: String,
    infons: Infons,
    #[serde(skip_serializing)]
    infon: Vec<Infon>,
    #[serde(alias = "node")]
    nodes: Vec<Node>,
}

#[derive(Serialize, Deserialize)]
struct Node {
    #[serde(alias = "@refid")]
    refid: String,
    #[serde(default, alias = "@role")]
    role: String,
}

impl Article {
    pub fn new(document: &Document) -> Self {
        let offsets = Offsets::new(&document.text, OffsetUnit::CodePoints);
        let (ids, firsts) =
            (standoff::distinct_ids(document), standoff::first_mention_numbers(document));
        let mut annotations = Vec::new();
        for (entity, id) in document.entities().iter().zip(&ids) {
            for &span in &entity.mentions {
                let range = offsets.to_units(span);
                annotations.push(Annotation {
                    id: annotations.len().to_string(),
                    infons: Infons::from([("type", &entity.kind[..]), (ID_KEYS[0], id)]),
                    locations: vec![Location { offset: range.start, length: range.len() }],
                    text: Some(span.of(&document.text).to_owned()),
                    ..Annotation::default()
                });
            }
        }
        let relations = document.standing_facts().enumerate().map(|(number, fact)| {
            let [head, tail] = document.closest_mentions(fact);
            let node =
                |at: usize, role: &str| Node { refid: at.to_string(), role: role.to_owned() };
            let mut infons = Infons::from([
                ("type", &fact.relation.id[..]),
                ("label", &fact.relation.label),
                (END_KEYS[0][0], &ids[fact.head]),
                (END_KEYS[0][1], &ids[fact.tail]),
                ("status", fact.status.name()),
            ]);
            infons.0.extend(fact.score.map(|score| ("score".to_owned(), score.to_string())));
            let nodes = vec![
                node(firsts[fact.head] + head, "head"),
                node(firsts[fact.tail] + tail, "tail"),
            ];
            BiocRelation { id: format!("R{number}"), infons, nodes, ..BiocRelation::default() }
        });
        Self {
            id: document.id.clone(),
            infons: Infons::from([("done", if document.done { "true" } else { "false" })]),
            passages: vec![Passage {
                text: Some(document.text.clone()),
                annotations,
                ..Passage::default()
            }],
            relations: relations.collect(),
            ..Self::default()
        }
    }

    /// The spec counts bytes, and most files count code points.
    pub fn to_document(&self) -> Result<Document, String> {
        let units = [OffsetUnit::CodePoints, OffsetUnit::Bytes];
        standoff::in_any_unit(&units, |unit| self.to_standoff(unit)?.to_document(unit))
    }

    /// Each passage stands at its offset, after spaces. One whose offset is too small follows the
    /// one before it, and its annotations move with it.
    fn to_standoff(&self, unit: OffsetUnit) -> Result<Standoff, String> {
        let done = self.infons.with(&self.infon).get(&["done"]) != Some("false");
        let mut standoff = Standoff { id: self.id.clone(), done, ..Standoff::default() };
        let mut length = 0;
        for part in
            self.passages.iter().flat_map(|passage| passage.sentences.iter().chain([passage]))
        {
            let mut shift = 0;
            if let Some(text) =
                part.text.as_ref().filter(|text| !text.is_empty() && part.sentences.is_empty())
            {
                let start = if part.offset < length { length + 1 } else { part.offset };
                if start > MAX_TEXT_BYTES {
                    return Err(TextTooLong.to_string());
                }
                standoff.text += &" ".repeat(start - length);
                standoff.parts.push(standoff.text.len());
                standoff.text += text;
                length = start + text.chars().map(|character| unit.count(character)).sum::<usize>();
                shift = start - part.offset;
            }
            add(&mut standoff, &part.annotations, &part.relations, shift)?;
        }
        add(&mut standoff, &self.annotations, &self.relations, 0)?;
        Ok(standoff)
    }
}

fn add(
    standoff: &mut Standoff,
    annotations: &[Annotation],
    relations: &[BiocRelation],
    shift: usize,
) -> Result<(), String> {
    for Annotation { id, infons, infon, locations, text } in annotations {
        let infons = infons.with(infon);
        let range = |&Location { offset, length }: &Location| {
            offset.saturating_add(shift)..offset.saturating_add(shift).saturating_add(length)
        };
        standoff.mentions.push(Mention {
            key: id.clone(),
            ranges: locations.iter().map(range).collect(),
            stated: text.clone(),
            kind: infons
                .get(&["type"])
                .ok_or(format!("the annotation {id:?} has no type"))?
                .to_owned(),
            ids: infons.get(&ID_KEYS).unwrap_or_default().to_owned(),
        });
    }
    for BiocRelation { id, infons, infon, nodes } in relations {
        let infons = infons.with(infon);
        let by_id = END_KEYS
            .iter()
            .find_map(|[head, tail]| Some([infons.get(&[head])?, infons.get(&[tail])?]));
        let ends = match (by_id, &nodes[..]) {
            (Some(ids), _) => ids.map(|id| End::Entity(id.trim().to_owned())),
            (None, [tail, head]) if TAIL_ROLES.contains(&&*tail.role.to_lowercase()) => {
                [head, tail].map(|node| End::Mention(node.refid.clone()))
            }
            (None, [head, tail]) => [head, tail].map(|node| End::Mention(node.refid.clone())),
            _ => return Err(format!("the relation {id:?} does not join exactly two entities")),
        };
        let kind =
            infons.get(&["type", "relation"]).ok_or(format!("the relation {id:?} has no type"))?;
        let label = infons.get(&["label"]).unwrap_or(kind);
        let is_predicted = infons.get(&["status"]) == Some(Status::Predicted.name());
        standoff.links.push(Link {
            status: if is_predicted { Status::Predicted } else { Status::Confirmed },
            score: infons
                .get(&["score"])
                .and_then(|score| score.parse().ok())
                .filter(|score| (0.0..=1.0).contains(score)),
            ..Link::new(ends, Relation { id: kind.to_owned(), label: label.to_owned() })
        });
    }
    Ok(())
}
