//! DocRED's JSON, also as Re-DocRED and DocRED-HWE extend it.

use std::cmp::Reverse;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::tokens;
use ncdre_document::{Clue, Document, Entity, Fact, Relation, Span};

#[derive(Deserialize)]
pub struct Record {
    title: Option<String>,
    sents: Vec<Vec<String>>,
    #[serde(rename = "vertexSet")]
    vertex_set: Option<Vec<Vec<Mention>>>,
    labels: Option<Vec<Label>>,
}

#[derive(Deserialize)]
struct Tokens {
    sent_id: usize,
    pos: [usize; 2],
}

#[derive(Deserialize)]
struct Mention {
    #[serde(flatten)]
    tokens: Tokens,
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
}

impl Record {
    /// Its text is its tokens, joined as people type. With no title, its id is `number`.
    pub fn to_document(&self, number: usize) -> Result<Document, String> {
        let id = self.title.clone().unwrap_or_else(|| number.to_string());
        self.convert(id.clone()).map_err(|cause| format!("{id:?}: {cause}"))
    }

    fn convert(&self, id: String) -> Result<Document, String> {
        let (mut document, tokens) = tokens::join(id, &self.sents)?;
        let text = document.text.clone();
        let locate = |&Tokens { sent_id, pos: [start, end] }: &Tokens| {
            let spans = tokens.get(sent_id).and_then(|sentence| sentence.get(start..end));
            spans
                .and_then(|spans| tokens::cover(spans, &text))
                .ok_or_else(|| format!("sentence {sent_id} has no words at {start}..{end}"))
        };
        let entity = |mentions: &Vec<Mention>| {
            let kind = commonest_kind(mentions).ok_or("an entity has no mention")?;
            let spans = mentions.iter().map(|mention| locate(&mention.tokens));
            Ok(Entity::new(kind, spans.collect::<Result<_, _>>()?, &text))
        };
        document.entities = (self.vertex_set.as_ref())
            .map(|entities| entities.iter().map(entity).collect::<Result<_, String>>())
            .transpose()?;

        document.done = self.labels.is_some();
        for label in self.labels.iter().flatten() {
            // A few of the published keywords mark nothing but a blank token.
            let clues = label.keywords.iter().filter_map(|tokens| locate(tokens).ok());
            let mut evidence = label.evidence.clone();
            evidence.sort_unstable();
            evidence.dedup();
            let fact = Fact {
                evidence,
                clues: clues.map(|span| Clue { span, weight: 1.0 }).collect(),
                ..Fact::confirmed(label.h, label.t, Relation::named(&label.r))
            };
            fact.check(&document)?;
            document.facts.push(fact);
        }
        Ok(document)
    }
}

/// DocRED types each mention, and those of one entity sometimes differ.
fn commonest_kind(mentions: &[Mention]) -> Option<&str> {
    let mut kinds: Vec<_> = mentions.iter().map(|mention| mention.kind.as_str()).collect();
    kinds.sort_unstable();
    kinds.chunk_by(|a, b| a == b).min_by_key(|run| Reverse(run.len())).map(|run| run[0])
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
        json!({"h": fact.head, "t": fact.tail, "r": fact.relation.id, "evidence": evidence})
    };
    if document.done || !document.facts.is_empty() {
        record["labels"] = document.standing_facts().map(label).collect();
    }
    record
}
