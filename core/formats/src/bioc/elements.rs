//! BioC's XML elements, whose children may come in any order.

use serde::Deserialize;

use super::{Annotation, Article, BiocRelation, Infons, Location, Node, Passage};

/// A document, passage, sentence, annotation or relation.
#[derive(Deserialize)]
pub struct Element {
    #[serde(default, rename = "@id")]
    id: String,
    #[serde(default, rename = "$value")]
    children: Vec<Child>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Child {
    Id(String),
    Infon {
        #[serde(rename = "@key")]
        key: String,
        #[serde(default, rename = "$text")]
        value: String,
    },
    Offset(usize),
    Text(String),
    Passage(Element),
    Sentence(Element),
    Annotation(Element),
    Relation(Element),
    Location(Location),
    Node(Node),
    #[serde(other)]
    Other,
}

/// An element's children, sorted by kind.
#[derive(Default)]
struct Contents {
    id: String,
    passage: Passage,
    locations: Vec<Location>,
    nodes: Vec<Node>,
}

impl Element {
    pub fn into_article(self) -> Article {
        let Contents { id, passage, .. } = self.into_contents();
        let Passage { infons, sentences: passages, annotations, relations, .. } = passage;
        Article { id, infons, passages, annotations, relations }
    }

    fn into_contents(self) -> Contents {
        let mut contents = Contents { id: self.id, ..Contents::default() };
        let Passage { infons: Infons(infons), offset, text, sentences, annotations, relations } =
            &mut contents.passage;
        for child in self.children {
            match child {
                Child::Id(id) => contents.id = id,
                Child::Infon { key, value } => drop(infons.insert(key, value)),
                Child::Offset(given) => *offset = given,
                Child::Text(given) => *text = Some(given),
                Child::Passage(part) | Child::Sentence(part) => {
                    sentences.push(part.into_contents().passage);
                }
                Child::Annotation(element) => {
                    let Contents { id, passage, locations, .. } = element.into_contents();
                    let Passage { infons, text, .. } = passage;
                    annotations.push(Annotation { id, infons, locations, text });
                }
                Child::Relation(element) => {
                    let Contents { id, passage, nodes, .. } = element.into_contents();
                    relations.push(BiocRelation { id, infons: passage.infons, nodes });
                }
                Child::Location(location) => contents.locations.push(location),
                Child::Node(node) => contents.nodes.push(node),
                Child::Other => {}
            }
        }
        contents
    }
}
