//! Writes our own JSON. The comments on these types are also those of the TypeScript types.

use ncdre_document::{
    self as model, Document, Explanation, Inside, OffsetUnit, Span, Status, SubGraph, Unscored,
    WeightedWord, foreign_language,
};
use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use super::spans::Spans;
use crate::fields::free_name;
use crate::record::{ReadError, Remedy};

/// The keys of a document that ncdre uses. Any others are its fields.
const KEYS: [&str; 8] =
    ["id", "text", "sentences", "entities", "relations", "done", "judged", "ignored_pairs"];

/// An explanation starts with the first field of [`ExplanationJson`].
pub const EXPLANATION_START: &str = r#"{"head":"#;

/// An explanation lists as many clue words as a fact does by default.
const EXPLAINED_CLUES: usize = 5;

/// A part of the text. The end is exclusive.
#[derive(Serialize, TS)]
#[ts(rename = "Span")]
pub struct SpanJson {
    start: usize,
    end: usize,
}

/// A span with the text that it covers.
#[derive(Serialize, TS)]
pub struct Quote {
    start: usize,
    end: usize,
    text: String,
}

/// Words that a fact rests on, with their share of the pair's attention.
#[derive(Serialize, TS)]
pub struct Clue {
    #[serde(flatten)]
    quote: Quote,
    weight: f32,
}

/// A word of a heatmap.
#[derive(Serialize, TS)]
pub struct Word {
    #[serde(flatten)]
    quote: Quote,
    weight: f32,
    /// Whether it is part of any entity's mention.
    in_mention: bool,
}

/// A thing that the text names, with all of its mentions.
#[derive(Serialize, TS)]
pub struct Entity {
    name: String,
    /// Its identifier in a database, if the input gave one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    id: Option<String>,
    #[serde(rename = "type")]
    kind: String,
    mentions: Vec<Quote>,
}

/// A relation from the entity at index `head` to the one at `tail`.
#[derive(Serialize, TS)]
pub struct Fact {
    head: usize,
    tail: usize,
    /// The relation's id, such as "P19".
    relation: String,
    label: String,
    /// In 0..1, with 0.5 at the pair's own threshold. Every prediction of a model has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    score: Option<f32>,
    status: Status,
    /// True if it was predicted from a relation's name alone, with no examples to go by.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    suggested: Option<bool>,
    /// The part of the text that the score was read from.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    passage: Option<SpanJson>,
    /// Indices into `sentences`.
    evidence: Vec<usize>,
    clues: Vec<Clue>,
}

/// A line of JSON Lines. Any other fields of the input follow these.
#[derive(Serialize, TS)]
#[ts(rename = "FileDocument")]
pub struct DocumentJson {
    id: String,
    text: String,
    sentences: Vec<SpanJson>,
    /// Absent until someone has looked for entities.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    entities: Option<Vec<Entity>>,
    relations: Vec<Fact>,
    /// True if `relations` is complete.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    done: Option<bool>,
    /// The ids of the only relations that were looked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    judged: Option<Vec<String>>,
    /// The head and tail of each pair that is left out of training and of scores.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    ignored_pairs: Option<Vec<[usize; 2]>>,
}

/// A document with a model's predictions.
#[derive(Serialize, TS)]
pub struct Extraction {
    #[serde(flatten)]
    document: DocumentJson,
    /// For each of `relations`, the indices of the facts that already say what it says.
    restatements: Vec<Vec<usize>>,
    /// Set if most of the text is clearly not English, which is all that the model reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    language: Option<String>,
}

/// One relation's score for a pair.
#[derive(Serialize, TS)]
pub struct Score {
    relation: String,
    label: String,
    score: f32,
    /// True if it comes from the relation's name alone, with no examples to go by.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    suggested: Option<bool>,
}

/// Why a pair has no scores.
#[derive(Serialize, TS)]
pub struct NoScore {
    reason: Unscored,
    /// A sentence for a person.
    message: String,
}

/// All that a model has to say about one ordered pair of entities.
#[derive(Serialize, TS)]
#[ts(rename = "Explanation")]
pub struct ExplanationJson {
    head: usize,
    tail: usize,
    /// Null, with empty lists, if the two entities share no passage.
    passage: Option<SpanJson>,
    /// Every relation, highest score first.
    scores: Vec<Score>,
    /// Null unless `scores` is empty.
    unscored: Option<NoScore>,
    /// Sentence indices.
    evidence: Vec<usize>,
    /// The five heaviest words outside mentions, heaviest first.
    clues: Vec<Clue>,
    /// Every word of the passage, in order. The weights sum to 1.
    words: Vec<Word>,
}

/// A word that the I-Decoder attends to.
#[derive(Serialize, TS)]
pub struct LayoutWord {
    #[serde(flatten)]
    quote: Quote,
    in_mention: bool,
}

/// A node of the I-Decoder's graph.
#[derive(Serialize, TS)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum GraphNode {
    Mention { start: usize, end: usize, text: String, entity: usize },
    Sentence { start: usize, end: usize, sentence: usize },
    Document,
}

/// The I-Decoder's graph for one passage, and the shape of its attention.
#[derive(Serialize, TS)]
pub struct Layout {
    passage: SpanJson,
    words: Vec<LayoutWord>,
    nodes: Vec<GraphNode>,
    layers: usize,
    heads: usize,
    /// One for each head.
    graphs: Vec<SubGraph>,
}

/// Stands in the place of a document that could not be read, or that the model refused.
#[derive(Serialize, TS)]
pub struct ErrorRecord {
    error: String,
    #[ts(type = r#""input" | "model" | "device""#)]
    kind: &'static str,
    /// What might get the document read. Only the JavaScript API gives this.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    remedy: Option<Remedy>,
}

/// One line of JSON, with no line break at its end.
pub fn write_document(document: &Document, unit: OffsetUnit) -> String {
    let mut line = to_line(&document_json(document, unit));
    let mut names = Vec::new();
    line.pop();
    for field in &document.fields {
        let is_taken = |name: &str| KEYS.contains(&name) || names.iter().any(|it| it == name);
        let name = free_name(&field.name, is_taken);
        line += &format!(",{}:{}", Value::from(name.as_str()), field.json());
        names.push(name);
    }
    line + "}"
}

/// One line of JSON for a document that a model has read, with what follows from its facts and its
/// text. The document's other fields are left out.
pub fn write_extraction(document: &Document, unit: OffsetUnit) -> String {
    to_line(&Extraction {
        document: document_json(document, unit),
        restatements: document.restatements(),
        language: foreign_language(&document.text).map(String::from),
    })
}

/// One line of JSON in the place of a document. `kind` is `"input"`, `"model"` or `"device"`.
pub fn write_error(message: &str, kind: &'static str) -> String {
    to_line(&ErrorRecord { error: message.to_owned(), kind, remedy: None })
}

/// As [`write_error`], with the remedy as a value, in the place of advice about a command's option.
pub fn write_read_error(ReadError { place, cause, remedy }: &ReadError) -> String {
    to_line(&ErrorRecord { error: format!("{place}{cause}"), kind: "input", remedy: *remedy })
}

/// One line of JSON for an explanation of a pair in `text`.
pub fn write_explanation(explanation: &Explanation, text: &str, unit: OffsetUnit) -> String {
    let spans = Spans::new(text, unit);
    let scores = explanation.scores.iter().map(|scored| Score {
        relation: scored.relation.id.clone(),
        label: scored.relation.label.clone(),
        score: scored.score,
        suggested: scored.suggested.then_some(true),
    });
    let word = |&WeightedWord { span, weight, in_mention }| Word {
        quote: spans.quoted(span),
        weight,
        in_mention,
    };
    let clues = WeightedWord::top_clues(&explanation.words, text, EXPLAINED_CLUES);
    to_line(&ExplanationJson {
        head: explanation.head,
        tail: explanation.tail,
        passage: explanation.passage.map(|span| spans.bare(span)),
        scores: scores.collect(),
        unscored: explanation.unscored.map(|it| NoScore { reason: it, message: it.to_string() }),
        evidence: explanation.evidence.clone(),
        clues: clues.iter().map(|clue| spans.clue(clue.span, clue.weight)).collect(),
        words: explanation.words.iter().map(word).collect(),
    })
}

/// One line of JSON for all of `inside` but its attention, whose shape this gives.
pub fn write_layout(inside: &Inside, text: &str, unit: OffsetUnit) -> String {
    let spans = Spans::new(text, unit);
    let words = (inside.words.iter())
        .map(|word| LayoutWord { quote: spans.quoted(word.span), in_mention: word.in_mention });
    let nodes = inside.nodes.iter().map(|node| match *node {
        model::Node::Mention { span, entity } => {
            let Quote { start, end, text } = spans.quoted(span);
            GraphNode::Mention { start, end, text, entity }
        }
        model::Node::Sentence { span, index } => {
            let SpanJson { start, end } = spans.bare(span);
            GraphNode::Sentence { start, end, sentence: index }
        }
        model::Node::Document => GraphNode::Document,
    });
    to_line(&Layout {
        passage: spans.bare(inside.passage),
        words: words.collect(),
        nodes: nodes.collect(),
        layers: inside.layers,
        heads: inside.graphs.len(),
        graphs: inside.graphs.clone(),
    })
}

fn document_json(document: &Document, unit: OffsetUnit) -> DocumentJson {
    let spans = Spans::new(&document.text, unit);
    let entity = |entity: &model::Entity| Entity {
        name: entity.name.clone(),
        id: entity.id.clone(),
        kind: entity.kind.clone(),
        mentions: entity.mentions.iter().map(|&span| spans.quoted(span)).collect(),
    };
    let fact = |fact: &model::Fact| Fact {
        head: fact.head,
        tail: fact.tail,
        relation: fact.relation.id.clone(),
        label: fact.relation.label.clone(),
        score: fact.score,
        status: fact.status,
        suggested: fact.is_suggestion().then_some(true),
        passage: fact.passage.map(|span| spans.bare(span)),
        evidence: fact.evidence.clone(),
        clues: fact.clues.iter().map(|clue| spans.clue(clue.span, clue.weight)).collect(),
    };
    DocumentJson {
        id: document.id.clone(),
        text: document.text.clone(),
        sentences: document.sentences.iter().map(|&span| spans.bare(span)).collect(),
        entities: document.entities.as_ref().map(|entities| entities.iter().map(entity).collect()),
        relations: document.facts.iter().map(fact).collect(),
        done: document.done.then_some(true),
        judged: document.judged.clone(),
        ignored_pairs: Some(document.ignored_pairs.clone()).filter(|pairs| !pairs.is_empty()),
    }
}

pub(super) fn to_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain structs always serialise")
}

impl Spans<'_> {
    fn bare(&self, span: Span) -> SpanJson {
        let range = self.offsets.to_units(span);
        SpanJson { start: range.start, end: range.end }
    }

    fn quoted(&self, span: Span) -> Quote {
        let SpanJson { start, end } = self.bare(span);
        Quote { start, end, text: span.of(self.text).to_owned() }
    }

    fn clue(&self, span: Span, weight: f32) -> Clue {
        Clue { quote: self.quoted(span), weight }
    }
}
