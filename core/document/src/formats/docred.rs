//! DocRED's JSON, also as Re-DocRED and DocRED-HWE extend it.

use std::cmp::Reverse;

use serde::Deserialize;

use super::ReadError;
use crate::{Clue, Document, Entity, Fact, Relation, Span, Status};

#[derive(Deserialize)]
struct Record {
    title: String,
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

/// Reads an array of documents. Each text is its tokens, joined as people type.
pub fn read(json: &str) -> Result<Vec<Document>, ReadError> {
    let records: Vec<Record> =
        serde_json::from_str(json).map_err(|error| ReadError::from_json(&error, 1))?;
    let convert = |(index, record): (usize, &Record)| {
        record.to_document().map_err(|cause| ReadError {
            place: format!("document {} ({:?})", index + 1, record.title),
            cause,
        })
    };
    records.iter().enumerate().map(convert).collect()
}

impl Record {
    fn to_document(&self) -> Result<Document, String> {
        let (text, tokens) = join(&self.sents);
        let locate = |&Tokens { sent_id, pos: [start, end] }: &Tokens| {
            let spans = tokens.get(sent_id).and_then(|sentence| sentence.get(start..end));
            spans
                .and_then(|spans| cover(spans, &text))
                .ok_or_else(|| format!("sentence {sent_id} has no words at {start}..{end}"))
        };
        let sentences = tokens.iter().enumerate().map(|(index, spans)| {
            cover(spans, &text).ok_or_else(|| format!("sentence {index} is empty"))
        });
        let sentences = sentences.collect::<Result<_, _>>()?;
        let mut document = Document::with_sentences(self.title.clone(), text.clone(), sentences)
            .map_err(|error| error.to_string())?;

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
                head: label.h,
                tail: label.t,
                relation: Relation { id: label.r.clone(), label: label.r.clone() },
                status: Status::Confirmed,
                score: None,
                passage: None,
                evidence,
                clues: clues.map(|span| Clue { span, weight: 1.0 }).collect(),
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

fn cover(spans: &[Span], text: &str) -> Option<Span> {
    Span::new(spans.first()?.start, spans.last()?.end).trimmed(text)
}

/// The running text, and each sentence's token spans. A blank token gets an empty span.
fn join(sentences: &[Vec<String>]) -> (String, Vec<Vec<Span>>) {
    let mut text = String::new();
    let mut space_may_follow = false;
    let mut append = |token: &String| {
        let token = token.trim();
        if !token.is_empty() {
            let clings =
                matches!(token, "." | "," | ";" | ":" | "!" | "?" | ")" | "%" | "'s" | "-");
            if space_may_follow && !clings {
                text.push(' ');
            }
            text.push_str(token);
            space_may_follow = !matches!(token, "(" | "-");
        }
        Span::new(text.len() - token.len(), text.len())
    };
    let spans = sentences.iter().map(|tokens| tokens.iter().map(&mut append).collect()).collect();
    (text, spans)
}
