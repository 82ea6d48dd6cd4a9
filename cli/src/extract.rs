//! `ncdre extract`: one thread reads, the engine runs the model, and the main thread writes.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use anyhow::{Context, Result, anyhow};
use indicatif::ProgressBar;
use ncdre_engine::{
    Clues, Document, Error, Extractor, Model, Options, Outcome, Pending, Progress, Stage,
};
use ncdre_formats::{Format, Notices};

use crate::args::ExtractArgs;
use crate::corpus::Corpus;
use crate::input::{Inputs, Item};
use crate::journal::{Entry, Recorder, Replay};
use crate::model;
use crate::sink::Sink;
use crate::table::Entities;
use crate::terminal::language_notice;

/// This is about the share of a text's time that goes into finding its entities.
const ENTITY_SHARE: f64 = 0.2;

/// Reads the input, and submits each document that the journal has no result for.
struct Reader {
    extractor: Arc<Extractor>,
    options: Options,
    find_entities: bool,
    ignore_decisions: bool,
    replay: Option<Replay>,
    progress: ProgressBar,
}

/// One item of the input, on its way from the reading thread to the writing one.
struct Job {
    work: Work,
    origin: Entities,
    /// The start of a message about it.
    place: String,
    notices: Notices,
    language_notice: Option<String>,
}

enum Work {
    Unreadable(anyhow::Error),
    /// The result that an earlier run left in the journal.
    Resumed(Box<Outcome>),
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
    let (find_entities, ignore_decisions) = (args.engine.find_entities, args.ignore_decisions);
    let model_checksum = sink.staging().map(|_| crc32fast::hash(model.bytes()));
    let (extractor, mut device) = model::start(model, &args.engine)?;
    let extractor = Arc::new(extractor);

    let (mut replay, mut recorder) = (None, None);
    if let Some(staging) = sink.staging() {
        let (version, exact) = (env!("CARGO_PKG_VERSION"), args.engine.exact);
        let backend = args.engine.backend;
        let wanted = extractor.schema();
        let settings =
            format!("{version} {model_checksum:?} {options:?} {exact} {backend:?} {wanted:?}");
        replay = Some(Replay::new(staging.journal()?, &settings));
        recorder = Some(Recorder::new(staging.journal()?));
    }
    sink.offer(model::labels(&extractor));
    let mut corpus = Corpus::new(sink, &inputs)?;
    let ((queue, waiting), (take, taken)) = (mpsc::channel(), mpsc::channel());
    let progress = corpus.progress.clone();
    let reader = Reader {
        extractor: extractor.clone(),
        options,
        find_entities,
        ignore_decisions,
        replay,
        progress,
    };
    // The thread is not scoped: when the output closes, the run must end without waiting for input.
    let reader = thread::spawn(move || reader.feed(inputs, &queue, &taken));

    let (mut has_resumed, mut long_texts) = (false, LongTexts::default());
    for Job { work, origin, place, notices, language_notice } in waiting {
        take.send(()).ok();
        if matches!(work, Work::Resumed(_)) && !std::mem::replace(&mut has_resumed, true) {
            corpus.notice("going on from where the last run stopped");
        }
        language_notice.inspect(|notice| corpus.notice(&format!("{place}{notice}")));
        corpus.notices.merge(notices, &place);
        let result = match work {
            Work::Unreadable(error) => Err(error),
            Work::Resumed(outcome) => Ok(*outcome),
            Work::Running { pending, context, checksum } => {
                let result = pending.wait_for_outcome();
                if let Some((recorder, checksum)) = recorder.as_mut().zip(checksum) {
                    recorder.record(checksum, result.as_ref().ok())?;
                }
                result.map_err(with_advice).context(context)
            }
        };
        device.news(&extractor).inspect(|news| corpus.notice(news));
        let result = result.inspect(|outcome| long_texts.add(outcome));
        corpus.add(result.map(|outcome| outcome.document), origin)?;
    }
    reader.join().map_err(|_| anyhow!("reading the input crashed"))??;
    long_texts.notice().inspect(|notice| corpus.notice(notice));
    corpus.finish()
}

impl Reader {
    /// `taken` tells of each job that has left the queue, whose length depends on the device.
    fn feed(mut self, inputs: Inputs, queue: &Sender<Job>, taken: &Receiver<()>) -> Result<()> {
        let mut queued = 0;
        for Item { place, document, mut notices, bytes, .. } in inputs.items() {
            let share = BarShare { bar: self.progress.clone(), bytes, counted: 0 };
            let document = document.map(|document| self.prepare(document, &mut notices));
            let language_notice = document.as_ref().ok().and_then(language_notice);
            let is_given = document.as_ref().is_ok_and(|document| document.entities.is_some());
            let origin = if is_given { Entities::Given } else { Entities::Found };
            let work = match document {
                Ok(document) => self.start(document, &place, share)?,
                Err(error) => Work::Unreadable(error),
            };
            if queue.send(Job { work, origin, place, notices, language_notice }).is_err() {
                break;
            }
            queued += 1;
            while queued > self.extractor.queue_length() && taken.recv().is_ok() {
                queued -= 1;
            }
        }
        Ok(())
    }

    /// Takes out of `document` what the options say to ignore, and notes what happens to the rest.
    fn prepare(&self, document: Document, notices: &mut Notices) -> Document {
        let (decisions, done) = (document.decisions().count(), usize::from(document.done));
        let lists_none = document.entities.as_ref().is_some_and(Vec::is_empty) && !document.done;
        if self.find_entities {
            if !self.ignore_decisions {
                notices.add(
                    "--find-entities left out # decision(s) about the given entities",
                    decisions,
                );
                notices
                    .add("--find-entities left out that # document(s) had been marked done", done);
            }
            return document.raw();
        }
        let wording = "the input gave no entities for # document(s); --find-entities finds them";
        notices.add(wording, usize::from(lists_none));
        if self.ignore_decisions {
            return document.unlabelled();
        }
        let wording = "kept # document(s) marked done, with no new facts; --ignore-decisions gives the model's";
        notices.add(wording, done);
        notices.add("kept # confirmed or rejected fact(s) of the input", decisions);
        document
    }

    fn start(&mut self, document: Document, place: &str, mut share: BarShare) -> Result<Work> {
        let checksum = match self.replay.as_mut().map(|it| it.next(&document)).transpose()? {
            Some(Entry::Done(result)) => return Ok(Work::Resumed(result)),
            Some(Entry::Missing(checksum)) => Some(checksum),
            Some(Entry::Refused) | None => None,
        };
        let context = format!("{place}the document {:?}", document.id);
        let pending = self.extractor.submit(document, self.options, move |it| share.report(it));
        Ok(Work::Running { pending, context, checksum })
    }
}

/// The texts of a run in which some pairs of entities were too far apart to score.
#[derive(Default)]
struct LongTexts {
    count: usize,
    pairs: usize,
    distant_pairs: usize,
}

impl LongTexts {
    fn add(&mut self, Outcome { document, distant_pairs }: &Outcome) {
        if *distant_pairs > 0 {
            let entities = document.entities().len();
            self.count += 1;
            self.pairs += entities * (entities - 1) / 2;
            self.distant_pairs += distant_pairs;
        }
    }

    fn notice(&self) -> Option<String> {
        let Self { count, pairs, distant_pairs } = self;
        let texts = if *count == 1 { "text was" } else { "texts were" };
        (*count > 0).then(|| {
            format!(
                "{count} long {texts} read in passages, so {distant_pairs} of {pairs} pairs of \
                 entities there were too far apart to score"
            )
        })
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

pub fn with_advice(error: Error) -> anyhow::Error {
    match error {
        Error::UnknownEntityType { .. } => {
            anyhow!("{error}; --find-entities ignores the given ones")
        }
        error => error.into(),
    }
}
