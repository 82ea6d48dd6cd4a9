//! Scores of a model that was given only the text.

use std::collections::HashSet;

use ncdre_document::{Document, Span};

use super::{Counts, Scores};

impl Scores {
    /// An entity is right only if it has exactly the true mention spans, and a fact only if both of
    /// its entities are right.
    pub fn from_raw_text(predicted: &[Document], gold: &[Document]) -> Self {
        let mut counts = [Counts::default(); 3];
        for (predicted, gold) in predicted.iter().zip(gold) {
            counts[0].add(&mentions(predicted), &mentions(gold));
            counts[1].add(&entities(predicted), &entities(gold));
            counts[2].add(&facts(predicted), &facts(gold));
        }
        let rows = [("mentions", "mention_"), ("entities", "entity_"), ("facts", "")];
        Self { rows: rows.into_iter().zip(counts).collect(), ..Self::default() }
    }
}

fn mentions(document: &Document) -> HashSet<Span> {
    document.mentions().into_iter().map(|(span, _)| span).collect()
}

fn entities(document: &Document) -> HashSet<&[Span]> {
    document.entities().iter().map(|entity| &entity.mentions[..]).collect()
}

fn facts(document: &Document) -> HashSet<(&[Span], &[Span], &str)> {
    let spans = |entity: usize| &document.entities()[entity].mentions[..];
    document
        .facts
        .iter()
        .map(|fact| (spans(fact.head), spans(fact.tail), &fact.relation.id[..]))
        .collect()
}
