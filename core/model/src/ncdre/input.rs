use std::ops::Range;

/// A passage as NC-DRE reads it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Input {
    pub tokens: Vec<Token>,
    /// Ranges of `tokens`: in order, with no gap.
    pub sentences: Vec<Range<usize>>,
    /// In text order. Entities are numbered from 0 with no gap.
    pub mentions: Vec<Mention>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Token {
    /// A word piece, by its id in the vocabulary.
    Piece(usize),
    /// `⟨e_t⟩` before a mention of entity type `t`.
    Open(usize),
    /// `⟨\e_t⟩` after it.
    Close(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mention {
    /// The position of its opening marker.
    pub marker: usize,
    pub sentence: usize,
    pub entity: usize,
}

impl Input {
    pub(super) fn mentions_by_entity(&self) -> Vec<Vec<usize>> {
        let entities = self.mentions.iter().map(|mention| mention.entity + 1).max().unwrap_or(0);
        let mut members = vec![Vec::new(); entities];
        for (index, mention) in self.mentions.iter().enumerate() {
            members[mention.entity].push(index);
        }
        members
    }
}
