//! Tells a corpus that marks only entities from one in which some documents have no relation.
//!
//! Most formats cannot say which they are. If the first were taken as done, every pair of its
//! entities would be trained as unrelated.

use std::collections::VecDeque;
use std::iter;

use crate::record::{Parsed, Record};

/// How much text is held back while a file's first relation is waited for.
const LOOK_AHEAD_BYTES: usize = 16 << 20;
/// About what a document takes besides its text.
const RECORD_BYTES: usize = 1 << 10;

impl Parsed {
    /// Whether it says that no pair is related, which it may not mean.
    pub(crate) fn is_in_doubt(&self) -> bool {
        self.is_presumed_done && !self.has_relations && !self.document.entities().is_empty()
    }

    pub(crate) fn keep_entities_only(&mut self) {
        (self.document.done, self.document.judged) = (false, Some(Vec::new()));
        self.notices.add("took # document(s) to mark only entities, as no relation is marked", 1);
    }
}

/// A document in doubt is done if its file has a relation, before it or within reach after it.
pub fn settle(
    records: impl Iterator<Item = Record>,
    may_look_ahead: bool,
) -> impl Iterator<Item = Record> {
    let (mut records, mut held) = (records.fuse(), VecDeque::<Record>::new());
    let mut reach = if may_look_ahead { LOOK_AHEAD_BYTES } else { 0 };
    let mut has_relations = false;
    let relates = |record: &Record| record.as_ref().is_ok_and(|parsed| parsed.has_relations);
    iter::from_fn(move || {
        let mut record = held.pop_front().or_else(|| records.next())?;
        has_relations |= relates(&record);
        if let Some(parsed) = record.as_mut().ok().filter(|parsed| parsed.is_in_doubt()) {
            while !has_relations && reach > 0 {
                let Some(next) = records.next() else { break };
                let bytes = next.as_ref().map_or(0, |next| next.document.text.len());
                reach = reach.saturating_sub(bytes + RECORD_BYTES);
                has_relations = relates(&next);
                held.push_back(next);
            }
            if !has_relations {
                parsed.keep_entities_only();
            }
        }
        Some(record)
    })
}
