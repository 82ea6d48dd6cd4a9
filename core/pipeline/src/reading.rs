use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use ncdre_document::{Document, Inside};
use ncdre_model::ncdre::Input;

use crate::passage::Passage;
use crate::scored::Scored;

/// The cache holds about 40,000 words, to bound memory. Later passages are rescored on demand.
const CACHED_PASSAGES: usize = 256;

/// A document with its entities, cut into passages. Each passage is scored when it is first needed,
/// so asking about further pairs costs almost nothing.
///
/// A reading belongs to the model that made it, and any other refuses it.
pub struct Reading {
    pub(crate) document: Document,
    pub(crate) passages: Vec<Passage>,
    /// The id of the pipeline that made it.
    pub(crate) owner: u64,
    pub(crate) scores: HashMap<Input, Arc<Scored>>,
    /// How many passages `scores` may hold.
    pub(crate) capacity: usize,
    /// The last result of `look_inside`, with the index of its passage.
    pub(crate) inside: Option<(usize, Inside)>,
}

impl Reading {
    pub(crate) fn new(document: Document, passages: Vec<Passage>, owner: u64) -> Self {
        let (scores, capacity) = (HashMap::new(), CACHED_PASSAGES);
        Self { document, passages, owner, scores, capacity, inside: None }
    }

    /// The cached scores of a passage, unless they lack vectors that are wanted.
    pub(crate) fn cached(&self, passage: usize, with_vectors: bool) -> Option<Arc<Scored>> {
        let scored = self.scores.get(&self.passages[passage].input);
        scored.filter(|it| it.has_vectors() || !with_vectors).cloned()
    }

    /// Caches the scores of a passage, if there is room.
    pub(crate) fn cache(&mut self, passage: usize, scored: Scored) -> Arc<Scored> {
        let (input, scored) = (&self.passages[passage].input, Arc::new(scored));
        if self.scores.len() < self.capacity || self.scores.contains_key(input) {
            self.scores.insert(input.clone(), scored.clone());
        }
        scored
    }

    /// The document, with its entities and any facts that have been found.
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// How many unordered pairs of entities share no passage, and so are too far apart to score.
    pub fn distant_pairs(&self) -> usize {
        let mut near = HashSet::new();
        for Passage { entities, .. } in &self.passages {
            for (at, &later) in entities.iter().enumerate() {
                near.extend(entities[..at].iter().map(|&earlier| [earlier, later]));
            }
        }
        let count = self.document.entities().len();
        count * count.saturating_sub(1) / 2 - near.len()
    }

    /// About how much memory it takes, for a caller that keeps many readings.
    pub fn bytes(&self) -> usize {
        let passage = |Passage { input, words, .. }: &Passage| {
            // The cache has a second copy of the tokens, as its key.
            2 * size_of_val(&input.tokens[..]) + size_of_val(&words[..])
        };
        let passages: usize = self.passages.iter().map(passage).sum();
        let scores: usize = self.scores.values().map(|scored| scored.bytes()).sum();
        self.document.text.len() + size_of_val(&self.document.facts[..]) + passages + scores
    }

    /// Drops the cached scores, and returns the document.
    pub fn into_document(self) -> Document {
        self.document
    }

    /// Takes over the scores of the passages that `earlier` has too, if the same model made both.
    /// After someone has corrected one entity, that is most of them.
    pub fn reuse(&mut self, earlier: Self) {
        if earlier.owner == self.owner {
            let inputs: HashSet<_> = self.passages.iter().map(|passage| &passage.input).collect();
            self.scores = earlier.scores;
            self.scores.retain(|input, _| inputs.contains(input));
        }
    }
}
