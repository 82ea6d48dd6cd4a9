//! BioC's documents. These types have the shape of its JSON.

mod elements;
mod infons;
pub mod xml;

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::record::Parsed;
use crate::standoff::{self, Completion, End, Link, Mention, Standoff, notes};
use infons::Infons;
use ncdre_document::{
    Document, MAX_TEXT_BYTES, OffsetUnit, Offsets, Relation, Status, TextTooLong,
};

pub const JSON_OPENING: &str =
    r#"{"source": "ncdre", "date": "", "key": "", "infons": {}, "documents": ["#;

/// The infons that corpora keep an entity's id in.
pub const ID_KEYS: [&str; 6] = ["identifier", "Identifier", "MESH", "concept_id", "cui", "CUI"];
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
    passages: Vec<Passage>,
    annotations: Vec<Annotation>,
    relations: Vec<BiocRelation>,
}

/// Also a sentence, which has the same fields.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Passage {
    infons: Infons,
    offset: usize,
    text: Option<String>,
    sentences: Vec<Passage>,
    annotations: Vec<Annotation>,
    relations: Vec<BiocRelation>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Annotation {
    id: String,
    infons: Infons,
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
    id: String,
    infons: Infons,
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
            infons.0.extend(fact.is_suggestion().then(|| ("suggested".into(), "true".into())));
            let nodes = vec![
                node(firsts[fact.head] + head, "head"),
                node(firsts[fact.tail] + tail, "tail"),
            ];
            BiocRelation { id: format!("R{number}"), infons, nodes }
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
    pub fn read(&self) -> Result<Parsed, String> {
        let in_code_points = self.to_standoff(OffsetUnit::CodePoints)?;
        let in_bytes = std::iter::once(OffsetUnit::Bytes)
            .filter_map(|unit| Some((self.to_standoff(unit).ok()?, unit)));
        standoff::read_best([(in_code_points, OffsetUnit::CodePoints)].into_iter().chain(in_bytes))
    }

    /// Each passage stands at its offset, after spaces. One whose offset is too small follows the
    /// one before it, and its annotations move with it.
    fn to_standoff(&self, unit: OffsetUnit) -> Result<Standoff, String> {
        let completion = match self.infons.get(&["done"]) {
            Some("true") => Completion::Done,
            Some("false") => Completion::NotDone,
            _ => Completion::Unstated,
        };
        let standoff = Standoff { id: self.id.clone(), completion, ..Standoff::default() };
        let mut reader = Reader { standoff, keys: HashMap::new() };
        let (mut length, mut relations) = (0, Vec::new());
        for (number, passage) in (1..).zip(&self.passages) {
            for (sentence, part) in (1..).zip(&passage.sentences).chain([(0, passage)]) {
                let (Standoff { text: whole, parts, .. }, mut shift) = (&mut reader.standoff, 0);
                if let Some(text) =
                    part.text.as_ref().filter(|text| !text.is_empty() && part.sentences.is_empty())
                {
                    let start = if part.offset < length { length + 1 } else { part.offset };
                    if start > MAX_TEXT_BYTES {
                        return Err(TextTooLong.to_string());
                    }
                    *whole += &" ".repeat(start - length);
                    parts.push(whole.len());
                    *whole += text;
                    length = start + text.chars().map(|it| unit.count(it)).sum::<usize>();
                    shift = start - part.offset;
                }
                let scope = Scope { passage: number, sentence };
                part.annotations.iter().for_each(|it| reader.add_annotation(it, scope, shift));
                relations.extend(part.relations.iter().map(|relation| (relation, scope)));
            }
        }
        self.annotations.iter().for_each(|it| reader.add_annotation(it, Scope::default(), 0));
        relations.extend(self.relations.iter().map(|relation| (relation, Scope::default())));
        for (relation, scope) in relations {
            match reader.link(relation, scope) {
                Ok(link) => reader.standoff.links.push(link),
                Err(cause) => reader.standoff.lose_link(&cause),
            }
        }
        Ok(reader.standoff)
    }
}

/// Where an annotation or a relation stands. Parts count from 1, and 0 is outside them all.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Scope {
    passage: usize,
    sentence: usize,
}

/// Gathers one document's annotations, whose ids need be distinct only within a passage or sentence.
struct Reader<'a> {
    standoff: Standoff,
    /// The index of the mention that an id means within a scope, or `None` if several have it.
    keys: HashMap<(Scope, &'a str), Option<usize>>,
}

impl Scope {
    /// This scope and those around it, from the inside outwards.
    fn outwards(self) -> [Self; 3] {
        [self, Self { sentence: 0, ..self }, Self::default()]
    }
}

impl<'a> Reader<'a> {
    fn add_annotation(&mut self, annotation: &'a Annotation, scope: Scope, shift: usize) {
        let Annotation { id, infons, locations, text } = annotation;
        let Standoff { mentions, salvage, .. } = &mut self.standoff;
        let Some(kind) = infons.kind().filter(|_| !locations.is_empty()) else {
            let lacking = if locations.is_empty() { "location" } else { "type" };
            return salvage.leave_out(&format!("the annotation {id:?} has no {lacking}"));
        };
        let index = mentions.len();
        for scope in scope.outwards() {
            self.keys.entry((scope, id)).or_insert(Some(index)).take_if(|first| *first != index);
        }
        let range = |&Location { offset, length }: &Location| {
            offset.saturating_add(shift)..offset.saturating_add(shift).saturating_add(length)
        };
        mentions.push(Mention {
            key: format!("{id} (annotation {})", index + 1),
            ranges: locations.iter().map(range).collect(),
            stated: text.clone(),
            kind: kind.to_owned(),
            ids: infons.get(&ID_KEYS).unwrap_or_default().to_owned(),
        });
    }

    fn link(&self, relation: &'a BiocRelation, scope: Scope) -> Result<Link, String> {
        let BiocRelation { id, infons, nodes } = relation;
        let mention = |Node { refid, .. }: &'a Node| match scope
            .outwards()
            .iter()
            .find_map(|&scope| self.keys.get(&(scope, refid)))
        {
            Some(&Some(index)) => Ok(End::Mention(self.standoff.mentions[index].key.clone())),
            Some(None) => {
                Err(format!("a relation names {refid:?}, which several annotations have"))
            }
            None => Err(format!("a relation names {refid:?}, which no mention has as its id")),
        };
        let by_id = END_KEYS
            .iter()
            .find_map(|[head, tail]| Some([infons.get(&[head])?, infons.get(&[tail])?]));
        let ends = match (by_id, &nodes[..]) {
            (Some(ids), _) => ids.map(|id| End::Entity(id.trim().to_owned())),
            (None, [tail, head]) if TAIL_ROLES.contains(&&*tail.role.to_lowercase()) => {
                [mention(head)?, mention(tail)?]
            }
            (None, [head, tail]) => [mention(head)?, mention(tail)?],
            _ => return Err(format!("the relation {id:?} does not join exactly two entities")),
        };
        let kind = infons.kind().unwrap_or_default();
        let label = infons.get(&["label"]).unwrap_or(kind);
        let status = match infons.get(&["status"]) {
            Some("predicted") => Status::Predicted,
            Some("rejected") => Status::Rejected,
            _ if infons.0.iter().any(|(key, value)| notes::denies(key, value)) => Status::Rejected,
            _ => Status::Confirmed,
        };
        Ok(Link {
            relation: Relation { id: kind.to_owned(), label: label.to_owned() },
            status,
            suggested: infons.get(&["suggested"]) == Some("true"),
            score: infons.get(&["score"]).and_then(notes::score),
            ..Link::new(ends, kind)
        })
    }
}
