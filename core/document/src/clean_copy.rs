//! Moves a document's spans between its text and the clean copy.

use crate::{Clue, Document, Entity, Fact, Prose, Span};

impl Prose {
    /// The clean copy of a document's text. Cleaning never removes a whole mention.
    pub fn of(document: &Document) -> Self {
        let mentions: Vec<_> = document.mentions().into_iter().map(|(span, _)| span).collect();
        Self::new(&document.text, &mentions)
    }

    /// Maps entities from the clean text to the original, dropping mentions that are empty there.
    pub fn original_entities(&self, mut entities: Vec<Entity>) -> Vec<Entity> {
        entities.retain_mut(|Entity { mentions, .. }| {
            mentions.iter_mut().for_each(|span| *span = self.original(*span));
            mentions.retain(|span| span.start < span.end);
            mentions.dedup();
            !mentions.is_empty()
        });
        entities
    }

    /// Returns `document` with the clean text and every span mapped to it. `self` must be its copy.
    pub fn apply(&self, document: &Document) -> Document {
        let moved = |span: &Span| self.clean(*span);
        let entity = |entity: &Entity| Entity {
            mentions: entity.mentions.iter().map(moved).collect(),
            ..entity.clone()
        };
        let fact = |fact: &Fact| Fact {
            passage: fact.passage.as_ref().map(moved),
            clues: fact
                .clues
                .iter()
                .map(|clue| Clue { span: moved(&clue.span), ..*clue })
                .collect(),
            ..fact.clone()
        };
        Document {
            id: document.id.clone(),
            text: self.text().to_owned(),
            sentences: document.sentences.iter().map(moved).collect(),
            entities: document.entities.as_ref().map(|all| all.iter().map(entity).collect()),
            facts: document.facts.iter().map(fact).collect(),
            done: document.done,
            judged: document.judged.clone(),
            ignored_pairs: document.ignored_pairs.clone(),
            fields: Vec::new(),
        }
    }
}
