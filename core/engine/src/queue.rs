//! Hands the documents that are waiting to the threads that are free.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use ncdre_document::Document;
use ncdre_model::{Error, Result};
use ncdre_pipeline::{Options, Progress, Reading};

use crate::asynchronous::AsyncExtractor;
use crate::cores::Cores;

/// A document that was [submitted](crate::Extractor::submit), and is waiting or being read.
#[must_use]
pub struct Pending(Receiver<Result<Outcome>>);

/// A document with its facts, and how much of it the model could not score.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The document, as [`extract_document`](crate::Extractor::extract_document) gives it.
    pub document: Document,
    /// How many unordered pairs of its entities were too far apart to score. That happens only in
    /// a text that is too long to read whole, and is cut into passages.
    pub distant_pairs: usize,
}

/// The sending end of the queue. Dropping it ends the threads, once their work is done.
pub struct Queue(Sender<(Task, Sender<Result<Outcome>>)>);

pub struct Task {
    pub document: Document,
    pub options: Options,
    pub report: Box<dyn FnMut(Progress) + Send>,
}

impl Pending {
    /// Waits for the document with its facts.
    pub fn wait(self) -> Result<Document> {
        self.wait_for_outcome().map(|outcome| outcome.document)
    }

    /// As [`wait`](Self::wait), and also says what could not be scored.
    pub fn wait_for_outcome(self) -> Result<Outcome> {
        self.0.recv().unwrap_or_else(|_| Err(crashed()))
    }

    /// Gives the outcome if it comes within `timeout`. It can be had only once.
    pub fn wait_timeout(&self, timeout: Duration) -> Option<Result<Outcome>> {
        match self.0.recv_timeout(timeout) {
            Err(RecvTimeoutError::Timeout) => None,
            received => Some(received.unwrap_or_else(|_| Err(crashed()))),
        }
    }
}

impl Queue {
    /// A batch is whatever is waiting, up to `batch_size`, so a lone document is answered at once.
    pub fn start(
        extractor: Arc<AsyncExtractor>,
        cores: Cores,
        batch_size: usize,
    ) -> std::io::Result<Self> {
        let (queue, waiting) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            for first in &waiting {
                let batch = [first].into_iter().chain(waiting.try_iter().take(batch_size - 1));
                let (tasks, senders): (Vec<_>, Vec<Sender<_>>) = batch.unzip();
                let extractor = extractor.clone();
                // A caller that has dropped its `Pending` no longer listens.
                let deliver = |results: Vec<_>| {
                    senders.into_iter().zip(results).for_each(|(to, result)| drop(to.send(result)));
                };
                cores.start(move || process(&extractor, tasks), deliver);
            }
        })?;
        Ok(Self(queue))
    }

    pub fn push(&self, task: Task) -> Pending {
        let (sender, receiver) = mpsc::channel();
        if task.document.done {
            let Task { document, .. } = task;
            let checked = document.check().map(|()| Outcome { document, distant_pairs: 0 });
            sender.send(checked.map_err(Error::from)).ok();
        } else {
            // If the queue's thread has died, the sender is dropped, and waiting reports that.
            self.0.send((task, sender)).ok();
        }
        Pending(receiver)
    }
}

fn process(extractor: &AsyncExtractor, mut tasks: Vec<Task>) -> Vec<Result<Outcome>> {
    let batches = tasks.chunk_by_mut(|a, b| a.options == b.options);
    let results = batches.flat_map(|batch| match extract(extractor, batch) {
        Ok(documents) => documents.into_iter().map(Ok).collect(),
        Err(error) if batch.len() == 1 => vec![Err(error)],
        // Retrying one at a time isolates the bad document, and needs the least memory.
        Err(_) => batch.chunks_mut(1).map(|one| Ok(extract(extractor, one)?.remove(0))).collect(),
    });
    results.collect()
}

fn extract(extractor: &AsyncExtractor, batch: &mut [Task]) -> Result<Vec<Outcome>> {
    let documents = batch.iter().map(|task| task.document.clone()).collect();
    let options = batch[0].options;
    let report = &mut |progress| batch.iter_mut().for_each(|task| (task.report)(progress));
    let work = || pollster::block_on(extractor.extract_all(documents, options, report));
    let readings = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(crashed()))?;
    let outcome = |(reading, task): (Reading, &Task)| {
        let distant_pairs = reading.distant_pairs();
        let mut document = reading.into_document();
        document.keep_decisions_of(&task.document);
        // Relations have now been looked for, also in a document that marked only entities.
        document.judged.take_if(|judged| judged.is_empty());
        Outcome { document, distant_pairs }
    };
    Ok(readings.into_iter().zip(&*batch).map(outcome).collect())
}

fn crashed() -> Error {
    Error::Device("the model crashed".to_owned())
}
