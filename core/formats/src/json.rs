//! Our own JSON: one document a line, and one pair's explanation. See `docs/formats.md`.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::standoff::squeezed;
use ncdre_document::{
    Clue, Document, Entity, Explanation, Fact, Inside, Node, OffsetUnit, Offsets, Relation, Span,
    Status,
};

#[derive(Serialize, Deserialize)]
#[serde(expecting = "an object with a \"text\"")]
pub(super) struct DocumentJson {
    id: Option<Id>,
    text: String,
    #[serde(default)]
    sentences: Vec<SpanJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    entities: Option<Vec<EntityJson>>,
    #[serde(default)]
    relations: Vec<FactJson>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    done: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    judged: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    ignored_pairs: Vec<[usize; 2]>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "\"id\" must be a string or a number")]
enum Id {
    Text(String),
    Number(serde_json::Number),
}

#[derive(Default, Serialize, Deserialize)]
struct SpanJson {
    start: usize,
    end: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    weight: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    in_mention: Option<bool>,
}

#[derive(Serialize, Deserialize)]
struct EntityJson {
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Id>,
    #[serde(rename = "type")]
    kind: String,
    mentions: Vec<SpanJson>,
}

#[derive(Serialize, Deserialize)]
struct FactJson {
    head: usize,
    tail: usize,
    relation: String,
    label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<f32>,
    #[serde(default)]
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    passage: Option<SpanJson>,
    #[serde(default)]
    evidence: Vec<usize>,
    #[serde(default)]
    clues: Vec<SpanJson>,
}

#[derive(Serialize)]
struct ExplanationJson<'a> {
    head: usize,
    tail: usize,
    passage: Option<SpanJson>,
    scores: Vec<ScoreJson<'a>>,
    evidence: &'a [usize],
    words: Vec<SpanJson>,
}

#[derive(Serialize)]
struct ScoreJson<'a> {
    relation: &'a str,
    label: &'a str,
    score: f32,
}

/// One line as [`write_document`] gives it.
pub fn read_document(line: &str, unit: OffsetUnit) -> Result<Document, String> {
    serde_json::from_str::<DocumentJson>(line)
        .map_err(|error| error.to_string())?
        .into_document(1, unit)
}

/// One line of JSON, with no line break at its end.
pub fn write_document(document: &Document, unit: OffsetUnit) -> String {
    let spans = Spans::new(&document.text, unit);
    let entity = |entity: &Entity| EntityJson {
        name: Some(entity.name.clone()),
        id: entity.id.clone().map(Id::Text),
        kind: entity.kind.clone(),
        mentions: entity.mentions.iter().map(|&span| spans.quoted(span)).collect(),
    };
    let clue = |clue: &Clue| SpanJson { weight: Some(clue.weight), ..spans.quoted(clue.span) };
    let fact = |fact: &Fact| FactJson {
        head: fact.head,
        tail: fact.tail,
        relation: fact.relation.id.clone(),
        label: Some(fact.relation.label.clone()),
        score: fact.score,
        status: fact.status,
        passage: fact.passage.map(|span| spans.bare(span)),
        evidence: fact.evidence.clone(),
        clues: fact.clues.iter().map(clue).collect(),
    };
    to_line(&DocumentJson {
        id: Some(Id::Text(document.id.clone())),
        text: document.text.clone(),
        sentences: document.sentences.iter().map(|&span| spans.bare(span)).collect(),
        entities: document.entities.as_ref().map(|entities| entities.iter().map(entity).collect()),
        relations: document.facts.iter().map(fact).collect(),
        done: document.done,
        judged: document.judged.clone(),
        ignored_pairs: document.ignored_pairs.clone(),
    })
}

/// One line of JSON for an explanation of a pair in `text`.
pub fn write_explanation(explanation: &Explanation, text: &str, unit: OffsetUnit) -> String {
    let spans = Spans::new(text, unit);
    let scores = explanation.scores.iter().map(|scored| ScoreJson {
        relation: &scored.relation.id,
        label: &scored.relation.label,
        score: scored.score,
    });
    let words = explanation.words.iter().map(|word| SpanJson {
        weight: Some(word.weight),
        in_mention: Some(word.in_mention),
        ..spans.quoted(word.span)
    });
    to_line(&ExplanationJson {
        head: explanation.head,
        tail: explanation.tail,
        passage: explanation.passage.map(|span| spans.bare(span)),
        scores: scores.collect(),
        evidence: &explanation.evidence,
        words: words.collect(),
    })
}

/// One line of JSON for all of `inside` but its attention, whose shape this gives.
pub fn write_layout(inside: &Inside, text: &str, unit: OffsetUnit) -> String {
    let spans = Spans::new(text, unit);
    let words = (inside.words.iter())
        .map(|word| SpanJson { in_mention: Some(word.in_mention), ..spans.quoted(word.span) });
    let nodes = inside.nodes.iter().map(|node| match *node {
        Node::Mention { span, entity } => {
            let SpanJson { start, end, text, .. } = spans.quoted(span);
            json!({"kind": "mention", "start": start, "end": end, "text": text, "entity": entity})
        }
        Node::Sentence { span, index } => {
            let SpanJson { start, end, .. } = spans.bare(span);
            json!({"kind": "sentence", "start": start, "end": end, "sentence": index})
        }
        Node::Document => json!({"kind": "document"}),
    });
    to_line(&json!({
        "passage": spans.bare(inside.passage),
        "words": words.collect::<Vec<_>>(),
        "nodes": nodes.collect::<Vec<_>>(),
        "layers": inside.layers,
        "heads": inside.graphs.len(),
        "graphs": inside.graphs,
    }))
}

/// A JSON list of `{start, end}` in `text`.
pub fn read_spans(json: &str, text: &str, unit: OffsetUnit) -> Result<Vec<Span>, String> {
    let spans: Vec<SpanJson> = serde_json::from_str(json).map_err(|error| error.to_string())?;
    Spans::new(text, unit).read_all(&spans)
}

fn to_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain structs always serialise")
}

impl From<Id> for String {
    fn from(id: Id) -> Self {
        match id {
            Id::Text(id) => id,
            Id::Number(id) => id.to_string(),
        }
    }
}

impl DocumentJson {
    /// With no id, it gets `number`.
    pub fn into_document(self, number: usize, unit: OffsetUnit) -> Result<Document, String> {
        let id = self.id.map_or_else(|| number.to_string(), String::from);
        let spans = Spans::new(&self.text, unit);
        let sentences = spans.read_all(&self.sentences)?;
        if sentences.windows(2).any(|pair| pair[0].end > pair[1].start) {
            return Err("the sentences overlap or are out of order".to_owned());
        }
        let mut document = Document::with_sentences(id, self.text.clone(), sentences)
            .map_err(|error| error.to_string())?;

        let entity = |given: EntityJson| {
            if given.mentions.is_empty() {
                return Err("an entity has no mention".to_owned());
            }
            let entity = Entity::new(given.kind, spans.read_all(&given.mentions)?, &self.text);
            Ok(Entity {
                name: given.name.unwrap_or(entity.name),
                id: given.id.map(String::from),
                ..entity
            })
        };
        document.entities =
            self.entities.map(|entities| entities.into_iter().map(entity).collect()).transpose()?;

        let entities = document.entities().len();
        if let Some(index) = self.ignored_pairs.iter().flatten().find(|&&index| index >= entities) {
            return Err(format!(
                "an ignored pair names entity {index}, but there are only {entities}"
            ));
        }
        (document.done, document.ignored_pairs) = (self.done, self.ignored_pairs);
        document.judged = self.judged;
        for given in self.relations {
            let clue = |clue: &SpanJson| {
                spans.read(clue).map(|span| Clue { span, weight: clue.weight.unwrap_or(1.0) })
            };
            let label = given.label.unwrap_or_else(|| given.relation.clone());
            let fact = Fact {
                head: given.head,
                tail: given.tail,
                relation: Relation { id: given.relation, label },
                status: given.status,
                score: given.score,
                passage: given.passage.map(|span| spans.read(&span)).transpose()?,
                evidence: BTreeSet::from_iter(given.evidence).into_iter().collect(),
                clues: given.clues.iter().map(clue).collect::<Result<_, _>>()?,
            };
            fact.check(&document)?;
            document.facts.push(fact);
        }
        Ok(document)
    }
}

/// Reads and writes the spans of one text.
struct Spans<'a> {
    text: &'a str,
    offsets: Offsets<'a>,
}

impl<'a> Spans<'a> {
    fn new(text: &'a str, unit: OffsetUnit) -> Self {
        Self { text, offsets: Offsets::new(text, unit) }
    }

    fn bare(&self, span: Span) -> SpanJson {
        let range = self.offsets.to_units(span);
        SpanJson { start: range.start, end: range.end, ..SpanJson::default() }
    }

    fn quoted(&self, span: Span) -> SpanJson {
        SpanJson { text: Some(span.of(self.text).to_owned()), ..self.bare(span) }
    }

    fn read(&self, json: &SpanJson) -> Result<Span, String> {
        let range = json.start..json.end;
        let span = (self.offsets.to_span(range.clone()))
            .ok_or_else(|| format!("the span {range:?} is not within the text"))?;
        let found = span.of(self.text);
        match &json.text {
            Some(stated) if squeezed(stated) != squeezed(found) => Err(format!(
                "the span {range:?} holds {found:?}, not {stated:?}; in a file, offsets count code points"
            )),
            _ if found.trim().is_empty() => Err(format!("the span {range:?} holds no text")),
            _ => Ok(span),
        }
    }

    fn read_all(&self, spans: &[SpanJson]) -> Result<Vec<Span>, String> {
        spans.iter().map(|span| self.read(span)).collect()
    }
}
