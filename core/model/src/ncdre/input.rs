use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A passage as NC-DRE reads it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Input {
    pub tokens: Vec<Token>,
    /// Each sentence's range of `tokens`, in order and with no gap.
    pub sentences: Vec<Range<usize>>,
    /// The mentions in text order. Their entities are numbered from 0 with no gap.
    pub mentions: Vec<Mention>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Token {
    /// A word piece, by its id in the vocabulary.
    Piece(usize),
    /// The marker `⟨e_t⟩` before a mention of entity type `t`.
    Open(usize),
    /// The marker `⟨\e_t⟩` after a mention of entity type `t`.
    Close(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Mention {
    /// The position of its opening marker.
    pub marker: usize,
    pub sentence: usize,
    pub entity: usize,
}

impl Input {
    pub fn entity_count(&self) -> usize {
        self.mentions.iter().map(|mention| mention.entity + 1).max().unwrap_or(0)
    }

    pub(super) fn mentions_by_entity(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.entity_count()];
        for (index, mention) in self.mentions.iter().enumerate() {
            members[mention.entity].push(index);
        }
        members
    }
}
