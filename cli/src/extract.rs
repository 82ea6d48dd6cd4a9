//! `ncdre extract`: one thread reads, the engine runs the model, and the main thread writes.

use std::sync::mpsc::{self, SyncSender};
use std::thread;

use anyhow::{Context, Result, anyhow};
use indicatif::ProgressBar;
use ncdre_engine::{Clues, Document, Error, Extractor, Model, Options, Pending, Progress, Stage};
use ncdre_formats::Format;

use crate::args::ExtractArgs;
use crate::corpus::Corpus;
use crate::input::{Inputs, Item};
use crate::journal::{Entry, Recorder, Replay};
use crate::model;
use crate::sink::Sink;
use crate::terminal::language_notice;

/// This is about the share of a text's time that goes into finding its entities.
const ENTITY_SHARE: f64 = 0.2;

/// Reads the input, and submits each document that the journal has no result for.
struct Reader {
    extractor: Extractor,
    options: Options,
    find_entities: bool,
    replay: Option<Replay>,
    progress: ProgressBar,
}

/// One item of the input, on its way from the reading thread to the writing one.
enum Work {
    Unreadable(anyhow::Error),
    /// The result that an earlier run left in the journal.
    Resumed(Document),
    Running {
        pending: Pending,
        /// The start of an error message, which names the document.
        context: String,
        /// The checksum to store the result under, if the journal lacks it.
        checksum: Option<u32>,
    },
}

pub fn run(args: &ExtractArgs) -> Result<()> {
    let inputs = Inputs::find(&args.input)?;
    let mut sink = Sink::open(&args.output, &inputs)?;
    let model = Model::open_or_bundled(args.engine.model.as_deref())?;
    let clues = if args.output.format()? == Some(Format::Html) { Clues::All } else { args.clues };
    let options = Options { threshold: args.threshold, clues, ..Options::default() };
    let find_entities = args.engine.find_entities;

    let (mut replay, mut recorder) = (None, None);
    if let Some(staging) = sink.staging() {
        let (version, exact) = (env!("CARGO_PKG_VERSION"), args.engine.exact);
        let settings = format!("{version} {options:?} {find_entities} {exact}");
        replay = Some(Replay::new(staging.journal()?, &[settings.as_bytes(), model.bytes()]));
        recorder = Some(Recorder::new(staging.journal()?));
    }
    let extractor = model::start(model, &args.engine)?;
    sink.offer(model::labels(extractor.info().schema));
    let mut corpus = Corpus::new(sink, &inputs)?;
    let (queue, waiting) = mpsc::sync_channel(extractor.queue_length());
    let progress = corpus.progress.clone();
    let reader = Reader { extractor, options, find_entities, replay, progress };
    // The thread is not scoped: when the output closes, the run must end without waiting for input.
    let reader = thread::spawn(move || reader.feed(inputs, &queue));

    let mut has_resumed = false;
    for (notice, work) in waiting {
        if matches!(work, Work::Resumed(_)) && !std::mem::replace(&mut has_resumed, true) {
            corpus.notice("going on from where the last run stopped");
        }
        notice.inspect(|notice| corpus.notice(notice));
        let result = match work {
            Work::Unreadable(error) => Err(error),
            Work::Resumed(document) => Ok(document),
            Work::Running { pending, context, checksum } => {
                let result = pending.wait();
                if let Some((recorder, checksum)) = recorder.as_mut().zip(checksum) {
                    recorder.record(checksum, result.as_ref().ok())?;
                }
                result.map_err(with_advice).context(context)
            }
        };
        corpus.add(result)?;
    }
    reader.join().map_err(|_| anyhow!("reading the input crashed"))??;
    corpus.finish()
}

impl Reader {
    /// Queues each item's work, with any notice about its language.
    fn feed(mut self, inputs: Inputs, queue: &SyncSender<(Option<String>, Work)>) -> Result<()> {
        for item in inputs.items() {
            let notice = item.document.as_ref().ok().and_then(language_notice);
            let notice = notice.map(|notice| format!("{}{notice}", item.place));
            if queue.send((notice, self.start(item)?)).is_err() {
                break;
            }
        }
        Ok(())
    }

    fn start(&mut self, Item { place, document, bytes }: Item) -> Result<Work> {
        let mut share = BarShare { bar: self.progress.clone(), bytes, counted: 0 };
        let document = match document {
            Ok(document) => document,
            Err(error) => return Ok(Work::Unreadable(error)),
        };
        let checksum = match self.replay.as_mut().map(|it| it.next(&document)).transpose()? {
            Some(Entry::Done(result)) => return Ok(Work::Resumed(result)),
            Some(Entry::Missing(checksum)) => Some(checksum),
            Some(Entry::Refused) | None => None,
        };
        let context = format!("{place}the document {:?}", document.id);
        let document = if self.find_entities { document.raw() } else { document };
        let pending = self.extractor.submit(document, self.options, move |it| share.report(it));
        Ok(Work::Running { pending, context, checksum })
    }
}

/// One item's share of the progress bar, which is filled when this is dropped.
struct BarShare {
    bar: ProgressBar,
    bytes: u64,
    counted: u64,
}

impl BarShare {
    fn report(&mut self, Progress { stage, done, total }: Progress) {
        let of_stage = done as f64 / total as f64;
        let share = match stage {
            Stage::Entities => ENTITY_SHARE * of_stage,
            Stage::Relations => ENTITY_SHARE + (1.0 - ENTITY_SHARE) * of_stage,
        };
        let now = ((share * self.bytes as f64) as u64).clamp(self.counted, self.bytes);
        self.bar.inc(now - std::mem::replace(&mut self.counted, now));
    }
}

impl Drop for BarShare {
    fn drop(&mut self) {
        self.bar.inc(self.bytes - self.counted);
    }
}

fn with_advice(error: Error) -> anyhow::Error {
    match error {
        Error::UnknownEntityType { .. } => {
            anyhow!("{error}; --find-entities ignores the given ones")
        }
        error => error.into(),
    }
}
