//! Judges facts as they are shown to a reader: each fact once, with entities matched by name.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use ncdre_document::{Document, Entity, Fact, Span};

/// Head, tail and relation, with the entities as the gold document numbers them.
type Key<'a> = (usize, usize, &'a str);

/// How one document's predictions compare with its labels.
pub struct Judgement {
    /// For each predicted fact, whether the labels have it.
    pub right: Vec<bool>,
    /// For each gold fact that restates no other, the indices of the predictions that match it.
    pub matches: Vec<Vec<usize>>,
}

impl Judgement {
    pub fn new(predicted: &Document, gold: &Document) -> Self {
        let mentions = gold.mentions();
        let matched: Vec<_> =
            predicted.entities().iter().map(|it| matching_gold_entity(it, &mentions)).collect();
        let mut predictions = HashMap::<Key, Vec<usize>>::new();
        for (index, Fact { head, tail, relation, .. }) in predicted.facts.iter().enumerate() {
            if let Some((head, tail)) = matched[*head].zip(matched[*tail]) {
                predictions.entry((head, tail, &relation.id)).or_default().push(index);
            }
        }
        let matches = |fact: &Fact| {
            predictions.get(&(fact.head, fact.tail, &fact.relation.id)).cloned().unwrap_or_default()
        };
        let right: HashSet<_> = gold.standing_facts().flat_map(matches).collect();
        Self {
            right: (0..predicted.facts.len()).map(|index| right.contains(&index)).collect(),
            matches: gold.distinct_facts().map(matches).collect(),
        }
    }
}

/// The gold entity whose mention overlaps most with `entity`'s longest mention, which is its name.
fn matching_gold_entity(entity: &Entity, gold_mentions: &[(Span, usize)]) -> Option<usize> {
    let name = entity.mentions.iter().min_by_key(|span| Reverse(span.end - span.start))?;
    let shared = |span: &Span| span.end.min(name.end).saturating_sub(span.start.max(name.start));
    let overlapping = gold_mentions.iter().filter(|(span, _)| shared(span) > 0);
    overlapping.min_by_key(|(span, _)| Reverse(shared(span))).map(|&(_, entity)| entity)
}
