//! Judges facts as a reader meets them: each once, and between entities that are known by name.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use ncdre_document::{Document, Entity, Fact, Span};

/// Head, tail and relation, with the entities as the gold document numbers them.
type Key<'a> = (usize, usize, &'a str);

/// How one document's predictions compare with its labels.
pub struct Judgement {
    /// For each predicted fact, whether the labels have it.
    pub right: Vec<bool>,
    /// For each labelled fact that restates no other, the indices of the predictions that give it.
    pub finders: Vec<Vec<usize>>,
}

impl Judgement {
    pub fn new(predicted: &Document, gold: &Document) -> Self {
        let mentions = gold.mentions();
        let matched: Vec<_> = predicted.entities().iter().map(|it| named(it, &mentions)).collect();
        let mut predictions = HashMap::<Key, Vec<usize>>::new();
        for (index, Fact { head, tail, relation, .. }) in predicted.facts.iter().enumerate() {
            if let Some((head, tail)) = matched[*head].zip(matched[*tail]) {
                predictions.entry((head, tail, &relation.id)).or_default().push(index);
            }
        }
        let finders = |fact: &Fact| {
            predictions.get(&(fact.head, fact.tail, &fact.relation.id)).cloned().unwrap_or_default()
        };
        let right: HashSet<_> = gold.standing_facts().flat_map(finders).collect();
        Self {
            right: (0..predicted.facts.len()).map(|index| right.contains(&index)).collect(),
            finders: gold.distinct_facts().map(finders).collect(),
        }
    }
}

/// The gold entity that shares the most text with the longest mention, which gives `entity` its name.
fn named(entity: &Entity, gold_mentions: &[(Span, usize)]) -> Option<usize> {
    let name = entity.mentions.iter().min_by_key(|span| Reverse(span.end - span.start))?;
    let shared = |span: &Span| span.end.min(name.end).saturating_sub(span.start.max(name.start));
    let overlapping = gold_mentions.iter().filter(|(span, _)| shared(span) > 0);
    overlapping.min_by_key(|(span, _)| Reverse(shared(span))).map(|&(_, entity)| entity)
}
