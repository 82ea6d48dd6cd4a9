//! The notes that carry status and `done` through brat and PubTator, which have no place for them.
//!
//! Finished work with confirmed facts needs none, so it is written as any corpus is.

use ncdre_document::{Document, Fact, Status};

use super::{Completion, Link, Standoff};

const PREDICTED: &str = "ncdre: predicted";
const SUGGESTED: &str = "suggested";
const DONE: &str = "ncdre: done";
const NOT_DONE: &str = "ncdre: not done";

/// The note on a prediction, with its score and whether it is only a suggestion.
pub fn on_fact(fact: &Fact) -> Option<String> {
    let score = fact.score.map(|score| format!(" {score}")).unwrap_or_default();
    let mark = if fact.suggested { format!(" {SUGGESTED}") } else { String::new() };
    (fact.status == Status::Predicted).then(|| format!("{PREDICTED}{score}{mark}"))
}

/// The note on a document's first mention.
pub fn on_document(document: &Document) -> Option<&'static str> {
    let has = |status| document.facts.iter().any(|fact| fact.status == status);
    match document.done {
        true => (has(Status::Predicted) || !has(Status::Confirmed)).then_some(DONE),
        false => Some(NOT_DONE),
    }
}

impl Link {
    pub fn apply_note(&mut self, note: &str) {
        if let Some((_, rest)) = note.split_once(PREDICTED) {
            self.status = Status::Predicted;
            self.score = rest.split_whitespace().next().and_then(score);
            self.suggested = rest.split_whitespace().take(2).any(|word| word == SUGGESTED);
        }
    }
}

impl Standoff {
    pub fn apply_note(&mut self, note: &str) {
        if note.contains(NOT_DONE) {
            self.completion = Completion::NotDone;
        } else if note.contains(DONE) {
            self.completion = Completion::Done;
        }
    }
}

pub fn score(text: &str) -> Option<f32> {
    text.parse().ok().filter(|score| (0.0..=1.0).contains(score))
}

/// Whether an attribute of a relation says that the text does not assert it.
pub fn denies(attribute: &str, value: &str) -> bool {
    const DENIALS: [&str; 4] = ["negat", "speculat", "uncertain", "hypothetical"];
    let [attribute, value] = [attribute, value].map(str::to_lowercase);
    let is_denial = |word: &str| word == "neg" || DENIALS.iter().any(|it| word.starts_with(it));
    match &attribute[..] {
        "polarity" | "assertion" | "factuality" | "certainty" | "modality" => is_denial(&value),
        attribute => is_denial(attribute) && !["false", "no", "0"].contains(&&value[..]),
    }
}
