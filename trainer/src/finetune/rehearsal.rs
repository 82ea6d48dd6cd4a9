//! Built-in text on which the model is trained to answer as it did before, to limit forgetting.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use ncdre_document::{Document, Fact, Prose, Status};

use super::soft_labels::is_held_true;
use crate::data;
use crate::labels::types_of;

/// Fewer rejections of a kind of fact are taken for single errors, and not for a rule.
const MIN_REJECTIONS: usize = 3;

/// A relation's id, with the head's and the tail's type.
type Kind = (String, [String; 2]);

/// Invented articles, mail, plain sentences and encyclopedia paragraphs, as clean raw text.
pub fn texts() -> Result<Vec<Document>> {
    let texts = [data::built_in(include_str!("rehearsal.txt"))?, data::samples()?].concat();
    Ok(texts.iter().map(|document| Prose::of(document).apply(document)).collect())
}

/// The kinds of fact that a person mostly rejected. Rehearsing those would undo the correction.
pub struct Disputed(BTreeSet<Kind>);

impl Disputed {
    pub fn of<'a>(documents: impl Iterator<Item = &'a Document>) -> Self {
        let mut counts = BTreeMap::<Kind, [usize; 2]>::new();
        for document in documents {
            for fact in &document.facts {
                let [rejected, standing] = counts.entry(kind_of(fact, document)).or_default();
                *rejected += usize::from(fact.status == Status::Rejected);
                *standing += usize::from(fact.status == Status::Confirmed || is_held_true(fact));
            }
        }
        counts.retain(|_, [rejected, standing]| *rejected >= MIN_REJECTIONS && rejected > standing);
        Self(counts.into_keys().collect())
    }

    /// Ignores the undecided pairs on which the model reports a disputed kind of fact.
    pub fn release(&self, document: &mut Document) {
        let pair = |fact: &Fact| [fact.head, fact.tail];
        let decided: BTreeSet<_> = document.decisions().map(pair).collect();
        let is_disputed =
            |fact: &&Fact| is_held_true(fact) && self.0.contains(&kind_of(fact, document));
        let disputed: BTreeSet<_> = document.facts.iter().filter(is_disputed).map(pair).collect();
        let released = &disputed - &decided;
        document.facts.retain(|fact| !released.contains(&pair(fact)));
        document.ignored_pairs.extend(released);
    }
}

fn kind_of(fact: &Fact, document: &Document) -> Kind {
    (fact.relation.id.clone(), types_of([fact.head, fact.tail], document))
}
