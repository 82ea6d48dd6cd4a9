//! The nodes and edges of a graph. The comments on them are also those of the TypeScript types.

use ncdre_document::Status;
use ncdre_formats::json::declaration;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use ts_rs::TS;

use crate::aliases::{Alias, AliasEntity};

/// One thing, with all the entities that stand for it; or else one fact's date or number.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[ts(rename = "CorpusNode")]
pub struct Node {
    /// Its id in this graph, such as "n1".
    pub node: String,
    /// Its fullest usual name.
    pub name: String,
    /// The type that most of its entities have.
    #[serde(rename = "type")]
    pub kind: String,
    /// Its identifier in a database, if the input gave one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub id: Option<String>,
    /// Set for a date or a number, which is the tail of one edge only. It is an ISO 8601 date or a
    /// plain decimal where the text can be read as one, and otherwise the text.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub value: Option<String>,
    /// Its other spellings, the most frequent first.
    pub aliases: Vec<String>,
    /// In the order of the documents.
    pub entities: Vec<EntityRef>,
}

/// One entity of one document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct EntityRef {
    /// The document's id.
    pub document: String,
    /// An index into the document's entities.
    pub entity: usize,
}

/// One fact, with every place that states it.
#[derive(Clone, Debug, Serialize, TS)]
#[ts(rename = "CorpusEdge")]
pub struct Edge {
    /// A node's id.
    pub head: String,
    /// The relation's id, such as "P19".
    pub relation: String,
    /// The relation's name, such as "place of birth".
    pub label: String,
    /// A node's id.
    pub tail: String,
    /// The highest score among the sources, if a model has scored any.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub score: Option<f32>,
    /// "confirmed" if a person confirmed it in any document, and otherwise "predicted".
    pub status: Status,
    /// True if it was only ever predicted from a relation's name, with no examples to go by.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<bool>", optional)]
    pub suggested: bool,
    /// In the order of the documents. A fact whose evidence is not adjacent has several in one.
    pub sources: Vec<Source>,
}

/// One or more adjacent sentences that state a fact.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Source {
    /// The document's id.
    pub document: String,
    /// Where `text` starts in the document.
    pub start: usize,
    /// Where it ends, exclusive.
    pub end: usize,
    /// The sentences.
    pub text: String,
    /// An index into the document's facts. That fact may be the edge's inverse.
    pub fact: usize,
    /// The document's other fields, such as its URL, as a JSON object.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional, type = "Record<string, unknown>")]
    pub metadata: Option<Box<RawValue>>,
}

impl Edge {
    /// The name of its status, or "suggested" for a suggestion.
    pub fn standing(&self) -> &'static str {
        if self.suggested { "suggested" } else { self.status.name() }
    }

    /// How many documents state it.
    pub fn documents(&self) -> usize {
        self.sources.chunk_by(|a, b| a.document == b.document).count()
    }
}

/// The id of the node that comes after `index` others.
pub fn node_id(index: usize) -> String {
    format!("n{}", index + 1)
}

/// The TypeScript types of all the JSON that this crate reads and writes.
pub fn declarations() -> String {
    [
        declaration::<EntityRef>(),
        declaration::<Node>(),
        declaration::<Source>(),
        declaration::<Edge>(),
        declaration::<AliasEntity>(),
        declaration::<Alias>(),
    ]
    .concat()
}
