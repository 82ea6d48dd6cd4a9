//! What a person has decided about a document, as opposed to what a model predicts.

use std::collections::HashSet;

use crate::{Document, Fact, Status};

impl Document {
    /// The facts that a person confirmed or rejected.
    pub fn decisions(&self) -> impl Iterator<Item = &Fact> {
        self.facts.iter().filter(|fact| fact.status != Status::Predicted)
    }

    /// Whether a person marked the entities, and looked for no relation.
    pub fn has_only_entity_labels(&self) -> bool {
        self.judged.as_ref().is_some_and(Vec::is_empty) && self.facts.is_empty()
    }

    /// Whether any of the document is a person's work, which no model could make again.
    pub fn holds_decisions(&self) -> bool {
        self.done || self.has_only_entity_labels() || self.decisions().next().is_some()
    }

    /// Adds the decisions of `given`, which has the same entities. Each takes the place of any
    /// prediction of the same fact, in either direction if its relation's id `is_symmetric`. Facts
    /// with no score come first, and then the likeliest.
    pub fn keep_decisions_of(&mut self, given: &Self, is_symmetric: impl Fn(&str) -> bool) {
        let key = |fact: &Fact| {
            let mut pair = [fact.head, fact.tail];
            if is_symmetric(&fact.relation.id) {
                pair.sort_unstable();
            }
            (pair, fact.relation.id.clone())
        };
        let decided: HashSet<_> = given.decisions().map(key).collect();
        if !decided.is_empty() {
            self.facts.retain(|fact| !decided.contains(&key(fact)));
            self.facts.extend(given.decisions().cloned());
            self.facts.sort_by(|a, b| b.score.unwrap_or(1.0).total_cmp(&a.score.unwrap_or(1.0)));
        }
    }

    /// Records that a person has checked the whole document, which confirms its predictions.
    pub fn mark_done(&mut self) {
        for fact in self.facts.iter_mut().filter(|fact| fact.status == Status::Predicted) {
            fact.status = Status::Confirmed;
        }
        self.judged.take_if(|judged| judged.is_empty());
        self.done = true;
    }
}
