//! `ncdre extract`: one thread reads, the cores run the model, and the main thread writes.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use anyhow::{Context, Result, anyhow};
use ncdre_document::formats::Format;
use ncdre_model::{Clues, Extractor, Kernels, Options};

use crate::args::ExtractArgs;
use crate::backend::{self, Job};
use crate::cores::Cores;
use crate::corpus::Corpus;
use crate::input::Inputs;
use crate::journal::{self, Replay};
use crate::model;
use crate::sink::Sink;
use crate::worker::{Outcome, Task, Worker};

/// Bounds memory, yet lets the other threads go on while one has a long document.
const QUEUED_PER_THREAD: usize = 8;
/// The most documents that a GPU is given together. Twice as many wait for each of its threads.
const GPU_BATCH: usize = 64;

struct Extraction<'a> {
    args: &'a ExtractArgs,
    inputs: Inputs,
    sink: Sink,
}

pub fn run(args: &ExtractArgs) -> Result<()> {
    let inputs = Inputs::find(&args.input)?;
    let sink = Sink::open(&args.output, &inputs)?;
    backend::run(&args.engine, Extraction { args, inputs, sink })
}

impl Job for Extraction<'_> {
    fn run<B: Kernels>(self, extractor: Extractor<B>, threads: usize) -> Result<()> {
        let Self { args, inputs, mut sink } = self;
        let clues =
            if args.output.format()? == Some(Format::Html) { Clues::All } else { args.clues };
        let (options, find_entities) = (
            Options { threshold: args.threshold, clues, ..Options::default() },
            args.engine.find_entities,
        );
        let journal = sink.staging().map(|staging| staging.journal()).transpose()?;
        let replay = journal.as_ref().map(|file| -> Result<_> {
            let settings = format!(
                "{} {options:?} {find_entities} {}",
                env!("CARGO_PKG_VERSION"),
                args.engine.exact
            );
            let model = model::bytes(args.engine.model.as_deref())?;
            Ok(Replay::new(file.try_clone()?, &[settings.as_bytes(), &model]))
        });
        let replay = replay.transpose()?;

        sink.offer(model::labels(extractor.config()));
        let mut corpus = Corpus::new(sink, &inputs)?;
        let worker =
            Worker { extractor, options, find_entities, progress: corpus.progress.clone() };
        let (queue, outcomes) = mpsc::sync_channel(
            threads * if B::TAKES_BATCHES { 2 * GPU_BATCH } else { QUEUED_PER_THREAD },
        );
        // Not scoped: when the output closes, the run must end without waiting for input.
        let reader =
            thread::spawn(move || feed(&Arc::new(worker), inputs, replay, threads, &queue));

        let (mut announced, mut refused) = (false, Vec::new());
        for outcome in outcomes {
            let Outcome { result, notice, unrecorded, resumed } =
                outcome.recv().context("the model crashed")?;
            if resumed && !std::mem::replace(&mut announced, true) {
                corpus.notice("going on from where the last run stopped");
            }
            notice.inspect(|notice| corpus.notice(notice));
            // Refusals wait for a result, so that a run with none leaves no journal behind.
            match (journal.as_ref().zip(unrecorded), &result) {
                (Some((_, checksum)), Err(_)) => refused.push(checksum),
                (Some((file, checksum)), Ok(document)) => {
                    refused
                        .drain(..)
                        .try_for_each(|checksum| journal::append(file, checksum, None))?;
                    journal::append(file, checksum, Some(document))?;
                }
                (None, _) => {}
            }
            corpus.add(result)?;
        }
        reader.join().map_err(|_| anyhow!("reading the input crashed"))??;
        corpus.finish()
    }
}

/// Hands out the documents, and queues the channel that each one's outcome will come by.
fn feed<B: Kernels>(
    worker: &Arc<Worker<B>>,
    inputs: Inputs,
    mut replay: Option<Replay>,
    threads: usize,
    queue: &SyncSender<Receiver<Outcome>>,
) -> Result<()> {
    let cores = Cores::new(threads)?;
    let (tasks, waiting) = mpsc::channel::<Task>();
    let start = {
        let worker = worker.clone();
        move |batch: Vec<Task>| {
            let worker = worker.clone();
            let (work, senders): (Vec<_>, Vec<_>) =
                batch.into_iter().map(|it| (it.work, it.sender)).unzip();
            // Nobody listens once the output has closed.
            let deliver =
                |outcomes| senders.into_iter().zip(outcomes).for_each(|(to, it)| drop(to.send(it)));
            cores.start(move || worker.process(work), deliver);
        }
    };
    // A batch is whatever is waiting, so that a pipe's lone document is answered at once.
    thread::spawn(move || {
        let more = if B::TAKES_BATCHES { GPU_BATCH - 1 } else { 0 };
        for first in &waiting {
            start([first].into_iter().chain(waiting.try_iter().take(more)).collect());
        }
    });
    for item in inputs.items() {
        let (sender, receiver) = mpsc::channel();
        if queue.send(receiver).is_err() {
            break;
        }
        let entry = (replay.as_mut().zip(item.document.as_ref().ok()))
            .map(|(replay, input)| replay.next(input));
        tasks.send(Task { work: (item, entry.transpose()?), sender }).ok();
    }
    Ok(())
}
