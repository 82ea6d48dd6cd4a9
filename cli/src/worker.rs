//! What one thread of `ncdre extract` does with a batch of documents.

use std::sync::mpsc::Sender;

use anyhow::{Context, Result, anyhow};
use indicatif::ProgressBar;
use ncdre_document::Document;
use ncdre_model::{Error, Extractor, Kernels, Options, Progress, Stage};

use crate::input::Item;
use crate::journal::Entry;
use crate::terminal::language_notice;

/// About how much of a text's time goes into finding its entities.
const ENTITY_SHARE: f64 = 0.2;

/// What the threads share.
pub struct Worker<B: Kernels> {
    pub extractor: Extractor<B>,
    pub options: Options,
    pub find_entities: bool,
    pub progress: ProgressBar,
}

/// A document, and what the journal has for it.
pub type Work = (Item, Option<Entry>);

pub struct Task {
    pub work: Work,
    pub sender: Sender<Outcome>,
}

pub struct Outcome {
    pub result: Result<Document>,
    pub notice: Option<String>,
    /// If the journal lacks this result, the checksum to store it under.
    pub unrecorded: Option<u32>,
    pub resumed: bool,
}

impl<B: Kernels> Worker<B> {
    pub fn process(&self, batch: Vec<Work>) -> Vec<Outcome> {
        let (bytes, mut counted) = (batch.iter().map(|(item, _)| item.bytes).sum::<u64>(), 0);
        let mut advance = |share: f64| {
            let now = counted.max((share * bytes as f64) as u64);
            self.progress.inc(now - std::mem::replace(&mut counted, now));
        };
        let new = batch.iter().filter(|(_, entry)| !matches!(entry, Some(Entry::Done(_))));
        let new: Vec<_> = new.filter_map(|(item, _)| item.document.as_ref().ok()).collect();
        let mut results: Vec<_> = match self.extract(&new, &mut advance) {
            Ok(documents) => documents.into_iter().map(Ok).collect(),
            Err(error) if new.len() == 1 => vec![Err(error)],
            // One by one, which finds the bad document and needs the least memory.
            Err(_) => new.iter().map(|it| Ok(self.extract(&[it], |_| ())?.remove(0))).collect(),
        };
        advance(1.0);

        results.reverse();
        let outcome = |(Item { place, document, .. }, entry): Work| {
            let notice = document.as_ref().ok().and_then(language_notice);
            let notice = notice.map(|notice| format!("{place}{notice}"));
            let unrecorded =
                if let Some(Entry::Missing(checksum)) = entry { Some(checksum) } else { None };
            let resumed = matches!(entry, Some(Entry::Done(_)));
            let result = match entry {
                Some(Entry::Done(result)) => Ok(result),
                _ => document.and_then(|document| {
                    let result = results.pop().expect("each new document has one");
                    result
                        .map_err(explained)
                        .context(format!("{place}the document {:?}", document.id))
                }),
            };
            Outcome { result, notice, unrecorded, resumed }
        };
        batch.into_iter().map(outcome).collect()
    }

    /// `advance` is told what share of the work is done.
    fn extract(
        &self,
        documents: &[&Document],
        mut advance: impl FnMut(f64),
    ) -> ncdre_model::Result<Vec<Document>> {
        let input = |document: &&Document| {
            if self.find_entities { document.raw() } else { Document::clone(document) }
        };
        let report = |Progress { stage, done, total }| {
            let share = done as f64 / total as f64;
            advance(match stage {
                Stage::Entities => ENTITY_SHARE * share,
                Stage::Relations => ENTITY_SHARE + (1.0 - ENTITY_SHARE) * share,
            });
        };
        pollster::block_on(self.extractor.extract_all(
            documents.iter().map(input).collect(),
            self.options,
            report,
        ))
    }
}

fn explained(error: Error) -> anyhow::Error {
    match error {
        Error::UnknownEntityType { .. } => {
            anyhow!("{error}; --find-entities ignores the given ones")
        }
        error => error.into(),
    }
}
