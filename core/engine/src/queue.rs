//! Hands the documents that are waiting to the threads that are free.

use std::slice;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use ncdre_document::Document;
use ncdre_model::{Error, Result};
use ncdre_pipeline::{Options, Progress, Reading};

use crate::asynchronous::AsyncExtractor;
use crate::cores::Cores;
use crate::devices::{Devices, GPU_THREADS, crashed, tokens, without_panic};

/// The most documents that a GPU is given together.
pub const GPU_BATCH: usize = 64;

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
pub struct Queue(Sender<(Task, Reply)>);

/// Sending may fail, since a caller that has dropped its [`Pending`] no longer listens.
type Reply = Sender<Result<Outcome>>;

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
    /// A GPU's batch is whatever is waiting when one of its threads is free, so a lone document is
    /// answered at once.
    pub fn start(devices: Arc<Devices>, cores: Cores) -> std::io::Result<Self> {
        let (queue, waiting) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            let (release, free_gpu_threads) = mpsc::channel();
            (0..GPU_THREADS).for_each(|_| release.send(()).expect("it is listening"));
            for first in &waiting {
                devices.try_gpu_if_due();
                let mut batch: Vec<(Task, Reply)> = vec![first];
                if let Some(gpu) = devices.gpu() {
                    free_gpu_threads.recv().expect("`release` is a sender");
                    batch.extend(waiting.try_iter().take(GPU_BATCH - 1));
                    let size: usize = batch.iter().map(|(task, _)| tokens(&task.document)).sum();
                    if size >= gpu.min_tokens && devices.gpu().is_some() {
                        let (devices, release) = (devices.clone(), release.clone());
                        gpu.threads.spawn(move || {
                            run_batch(&devices, batch);
                            release.send(()).ok();
                        });
                        continue;
                    }
                    release.send(()).ok();
                }
                batch
                    .into_iter()
                    .for_each(|(task, reply)| start_on_cpu(&devices, &cores, task, reply));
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

fn start_on_cpu(devices: &Arc<Devices>, cores: &Cores, mut task: Task, reply: Reply) {
    let (for_work, for_record) = (devices.clone(), devices.clone());
    let work = move || {
        let result = without_panic(|| extract(&for_work.cpu, slice::from_mut(&mut task)));
        (result.map(|mut outcomes| outcomes.remove(0)), task)
    };
    cores.start(work, move |(result, task): (Result<Outcome>, Task), seconds| {
        if result.is_ok() {
            for_record.record(&task.document, task.options, seconds);
        }
        reply.send(result).ok();
    });
}

/// Runs a batch on the GPU, or on the CPU if that fails.
fn run_batch(devices: &Devices, batch: Vec<(Task, Reply)>) {
    let (mut tasks, replies): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
    let run = |tasks: &mut [Task]| devices.run(usize::MAX, |extractor| extract(extractor, tasks));
    let batches = tasks.chunk_by_mut(|a, b| a.options == b.options);
    let results = batches.flat_map(|batch| match run(batch) {
        Ok(outcomes) => outcomes.into_iter().map(Ok).collect(),
        Err(error) if batch.len() == 1 => vec![Err(error)],
        // Retrying one at a time isolates the bad document.
        Err(_) => batch.chunks_mut(1).map(|one| Ok(run(one)?.remove(0))).collect(),
    });
    replies.into_iter().zip(results).for_each(|(reply, result)| drop(reply.send(result)));
}

fn extract(extractor: &AsyncExtractor, batch: &mut [Task]) -> Result<Vec<Outcome>> {
    let documents = batch.iter().map(|task| task.document.clone()).collect();
    let options = batch[0].options;
    let report = &mut |progress| batch.iter_mut().for_each(|task| (task.report)(progress));
    let readings = pollster::block_on(extractor.extract_all(documents, options, report))?;
    let outcome = |(reading, task): (Reading, &Task)| {
        let distant_pairs = reading.distant_pairs();
        let mut document = reading.into_document();
        document.keep_decisions_of(&task.document, |id| extractor.is_symmetric(id));
        // Relations have now been looked for, also in a document that marked only entities.
        document.judged.take_if(|judged| judged.is_empty());
        Outcome { document, distant_pairs }
    };
    Ok(readings.into_iter().zip(&*batch).map(outcome).collect())
}
