//! DocRED's JSON, also as Re-DocRED and DocRED-HWE extend it.

use std::cmp::Reverse;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::record::Parsed;
use crate::salvage::{Salvage, quote};
use crate::tokens;
use ncdre_document::{Clue, Document, Entity, Fact, Relation, Span, Status};

#[derive(Deserialize)]
pub struct Record {
    title: Option<String>,
    sents: Vec<Vec<String>>,
    #[serde(rename = "vertexSet")]
    vertex_set: Option<Vec<Vec<Mention>>>,
    labels: Option<Vec<Label>>,
    /// Our own key, which is `false` if the labels may be incomplete.
    done: Option<bool>,
}

#[derive(Deserialize)]
struct Tokens {
    sent_id: usize,
    pos: [usize; 2],
}

#[derive(Deserialize)]
struct Mention {
    sent_id: usize,
    pos: [usize; 2],
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
struct Label {
    h: usize,
    t: usize,
    r: String,
    #[serde(default)]
    evidence: Vec<usize>,
    /// DocRED-HWE's clue words.
    #[serde(default)]
    keywords: Vec<Tokens>,
    /// Our own keys, which a fact has if a model gave it.
    status: Option<Status>,
    score: Option<f32>,
    #[serde(default)]
    suggested: bool,
}

impl Record {
    /// Its text is its tokens, joined as people type. Its id is its title, if it has one.
    pub fn read(&self, default_id: String) -> Result<Parsed, String> {
        let id = self.title.clone().unwrap_or(default_id);
        self.convert(id.clone()).map_err(|cause| format!("{}: {cause}", quote(&id)))
    }

    fn convert(&self, id: String) -> Result<Parsed, String> {
        let (mut document, tokens) = tokens::join(id, &self.sents)?;
        let (text, mut salvage) = (document.text.clone(), Salvage::default());
        let locate = |sentence: usize, [start, end]: [usize; 2]| {
            let spans = tokens.get(sentence).and_then(|sentence| sentence.get(start..end));
            spans
                .and_then(|spans| tokens::cover(spans, &text))
                .ok_or_else(|| format!("sentence {sentence} has no words at {start}..{end}"))
        };
        let entity = |mentions: &Vec<Mention>| {
            let kind = commonest_kind(mentions).ok_or("an entity has no mention".to_owned());
            let kind = salvage.keep(kind)?;
            let spans = mentions.iter().map(|mention| locate(mention.sent_id, mention.pos));
            let spans = spans.filter_map(|span| salvage.mention(span, true, &text)).collect();
            Some(Entity::new(kind, spans, &text)).filter(|entity| !entity.mentions.is_empty())
        };
        let entities = self.vertex_set.as_ref().map(|all| all.iter().map(entity).collect());
        let fact = |label: &Label| {
            // A few of the published keywords mark nothing but a blank token.
            let clues = label.keywords.iter().filter_map(|it| locate(it.sent_id, it.pos).ok());
            let mut evidence = label.evidence.clone();
            evidence.sort_unstable();
            evidence.dedup();
            Fact {
                evidence,
                clues: clues.map(|span| Clue { span, weight: 1.0 }).collect(),
                status: label.status.unwrap_or_default(),
                suggested: label.suggested,
                score: label.status.and(label.score),
                ..Fact::confirmed(label.h, label.t, Relation::named(&label.r))
            }
        };
        let facts: Vec<_> = self.labels.iter().flatten().map(fact).collect();
        let is_decided = facts.iter().all(|fact| fact.status != Status::Predicted);
        document.done = self.done.unwrap_or(self.labels.is_some() && is_decided);
        salvage.attach(&mut document, entities, facts);
        Ok(Parsed::new(document, salvage.finish()?))
    }
}

/// DocRED types each mention, and those of one entity sometimes differ.
fn commonest_kind(mentions: &[Mention]) -> Option<&str> {
    let mut kinds: Vec<_> = mentions.iter().map(|mention| mention.kind.as_str()).collect();
    kinds.sort_unstable();
    kinds.chunk_by(|a, b| a == b).min_by_key(|run| Reverse(run.len())).map(|run| run[0])
}

/// Whether the text would read back as it is, from its tokens.
pub fn keeps_text(document: &Document) -> bool {
    let tokens = Vec::from_iter(document.words().into_iter().map(|it| it.of(&document.text)));
    tokens::join(String::new(), &[tokens]).is_ok_and(|(joined, _)| joined.text == document.text)
        || document.text.is_empty()
}

pub fn write(document: &Document) -> Value {
    // A mention must lie within one sentence.
    let mut mended = document.clone();
    mended.mend_sentences();
    let words = mended.words();
    let sentences: Vec<_> =
        words.chunk_by(|a, b| mended.sentence_of(*a) == mended.sentence_of(*b)).collect();
    let sentence_of =
        |span: Span| sentences.partition_point(|words| words[words.len() - 1].end <= span.start);
    let text = |span: &Span| span.of(&document.text);
    let tokens: Vec<Vec<_>> =
        sentences.iter().map(|words| words.iter().map(text).collect()).collect();
    let mut record = json!({"title": document.id, "sents": tokens});

    let entity = |entity: &Entity| -> Vec<_> {
        let mention = |&span: &Span| {
            let sentence = sentence_of(span.trimmed(&document.text).unwrap_or(span));
            let range = span.overlapping(sentences[sentence]);
            json!({"name": text(&span), "sent_id": sentence, "pos": [range.start, range.end], "type": entity.kind})
        };
        entity.mentions.iter().map(mention).collect()
    };
    if let Some(entities) = &document.entities {
        record["vertexSet"] = json!(Vec::from_iter(entities.iter().map(entity)));
    }
    let label = |fact: &Fact| {
        let mut evidence: Vec<_> =
            fact.evidence.iter().map(|&index| sentence_of(document.sentences[index])).collect();
        evidence.dedup();
        let mut label =
            json!({"h": fact.head, "t": fact.tail, "r": fact.relation.id, "evidence": evidence});
        // The score of a confirmed fact shows that its evidence is a model's.
        if fact.status == Status::Predicted || fact.score.is_some() {
            label["status"] = json!(fact.status);
            // By way of text, so that it gains no digits as an f64.
            label["score"] = json!(fact.score.and_then(|it| it.to_string().parse::<f64>().ok()));
        }
        if fact.is_suggestion() {
            label["suggested"] = json!(true);
        }
        label
    };
    if document.done || !document.facts.is_empty() {
        record["labels"] = document.standing_facts().map(label).collect();
        if !document.done || document.facts.iter().any(|fact| fact.status == Status::Predicted) {
            record["done"] = json!(document.done);
        }
    }
    record
}
