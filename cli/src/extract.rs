//! `ncdre extract`: one thread reads, the cores run the model, and the main thread writes.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use anyhow::{Context, Result, anyhow};
use indicatif::ProgressBar;
use ncdre_document::Document;
use ncdre_document::formats::Format;
use ncdre_model::{Clues, Error, Extractor, Kernels, Options, Progress, Stage};

use crate::args::ExtractArgs;
use crate::backend::{self, Job};
use crate::cores::Cores;
use crate::corpus::Corpus;
use crate::input::{Inputs, Item};
use crate::journal::{self, Entry, Replay};
use crate::model;
use crate::sink::Sink;
use crate::terminal::language_notice;

/// Bounds memory, yet lets the other threads go on while one has a long document.
const QUEUED_PER_THREAD: usize = 8;
/// About how much of a text's time goes into finding its entities.
const ENTITY_SHARE: f64 = 0.2;

struct Extraction<'a> {
    args: &'a ExtractArgs,
    inputs: Inputs,
    sink: Sink,
}

/// What the threads share.
struct Worker<B: Kernels> {
    extractor: Extractor<B>,
    options: Options,
    find_entities: bool,
    progress: ProgressBar,
}

struct Outcome {
    result: Result<Document>,
    notice: Option<String>,
    /// If the journal lacks this result, the checksum to store it under.
    unrecorded: Option<u32>,
    resumed: bool,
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
        let (queue, outcomes) = mpsc::sync_channel(threads * QUEUED_PER_THREAD);
        // Not scoped: when the output closes, the run must end without waiting for input.
        let reader = thread::spawn(move || Arc::new(worker).feed(inputs, replay, threads, &queue));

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

impl<B: Kernels> Worker<B> {
    /// Starts each document on the cores, and queues the channel that its outcome will come by.
    fn feed(
        self: Arc<Self>,
        inputs: Inputs,
        mut replay: Option<Replay>,
        threads: usize,
        queue: &SyncSender<Receiver<Outcome>>,
    ) -> Result<()> {
        let cores = Cores::new(threads)?;
        for item in inputs.items() {
            let (sender, receiver) = mpsc::channel();
            if queue.send(receiver).is_err() {
                break;
            }
            let entry = (replay.as_mut().zip(item.document.as_ref().ok()))
                .map(|(replay, input)| replay.next(input));
            let (worker, entry) = (self.clone(), entry.transpose()?);
            // Nobody listens once the output has closed.
            cores.start(
                move || worker.process(item, entry),
                move |outcome| drop(sender.send(outcome)),
            );
        }
        Ok(())
    }

    fn process(&self, Item { place, document, bytes }: Item, entry: Option<Entry>) -> Outcome {
        let notice = document
            .as_ref()
            .ok()
            .and_then(language_notice)
            .map(|notice| format!("{place}{notice}"));
        let mut counted = 0;
        let mut advance = |share: f64| {
            let now = (share * bytes as f64) as u64;
            self.progress.inc(now.saturating_sub(std::mem::replace(&mut counted, now)));
        };
        let unrecorded =
            if let Some(Entry::Missing(checksum)) = entry { Some(checksum) } else { None };
        let resumed = matches!(entry, Some(Entry::Done(_)));
        let result = match entry {
            Some(Entry::Done(result)) => Ok(result),
            _ => document.and_then(|document| {
                let name = format!("{place}the document {:?}", document.id);
                let explained = |error| match error {
                    Error::UnknownEntityType { .. } => {
                        anyhow!("{error}; --find-entities ignores the given ones")
                    }
                    error => error.into(),
                };
                self.extract(document, &mut advance).map_err(explained).context(name)
            }),
        };
        advance(1.0);
        Outcome { result, notice, unrecorded, resumed }
    }

    /// `advance` is told what share of the work is done.
    fn extract(
        &self,
        document: Document,
        mut advance: impl FnMut(f64),
    ) -> ncdre_model::Result<Document> {
        let document = if self.find_entities { document.raw() } else { document };
        let report = |Progress { stage, done, total }| {
            let share = done as f64 / total as f64;
            advance(match stage {
                Stage::Entities => ENTITY_SHARE * share,
                Stage::Relations => ENTITY_SHARE + (1.0 - ENTITY_SHARE) * share,
            });
        };
        Ok(pollster::block_on(self.extractor.extract(document, self.options, report))?
            .into_document())
    }
}
