//! `ncdre graph`: runs the model where facts are missing, and merges all the documents.

use std::collections::VecDeque;

use anyhow::{Context, Result};
use ncdre_engine::{Clues, Document, Extractor, Model, Options, Pending};

use crate::args::GraphArgs;
use crate::corpus::Corpus;
use crate::extract::with_advice;
use crate::graph_sink::GraphSink;
use crate::input::{Inputs, Item};
use crate::model::{self, KnownDevice};
use crate::sink::Sink;
use crate::table::Entities;
use crate::terminal::language_notice;

/// One item of the input, on its way to the graph.
enum Job {
    Ready(Result<Box<Document>>),
    /// With the start of an error message, which names the document.
    Running(Pending, String),
}

pub fn run(args: &GraphArgs) -> Result<()> {
    let inputs = Inputs::find(&args.input)?;
    let sink = Sink::Graph(Box::new(GraphSink::open(args, &inputs)?));
    let mut corpus = Corpus::new(sink, &inputs)?;
    let options = Options { clues: Clues::Top(0), ..Options::default() };
    // The model is started only if a document needs it.
    let mut engine = None::<(Extractor, KnownDevice)>;
    let mut jobs = VecDeque::new();
    for Item { place, document, notices, bytes, lists_relations } in inputs.items() {
        corpus.notices.merge(notices, &place);
        let job = match document {
            Ok(document) if !has_been_read(&document, lists_relations) => {
                let (extractor, _) = match &mut engine {
                    Some(started) => started,
                    none => none.insert(corpus.progress.suspend(|| start(args))?),
                };
                language_notice(&document).inspect(|it| corpus.notice(&format!("{place}{it}")));
                let context = format!("{place}the document {:?}", document.id);
                let document = if args.engine.find_entities { document.raw() } else { document };
                Job::Running(extractor.submit(document, options, |_| {}), context)
            }
            read => {
                let selects = args.engine.schema.is_some() || !args.engine.relations.is_empty();
                let wording =
                    "--relation and --schema do not apply to # document(s) that were read before";
                corpus.notices.add(wording, usize::from(selects && read.is_ok()));
                Job::Ready(read.map(Box::new))
            }
        };
        jobs.push_back((job, bytes));
        let ahead = engine.as_ref().map_or(0, |(extractor, _)| extractor.queue_length());
        jobs.drain(..jobs.len().saturating_sub(ahead)).try_for_each(|job| add(job, &mut corpus))?;
        tell_device(&mut engine, &corpus);
    }
    jobs.into_iter().try_for_each(|job| add(job, &mut corpus))?;
    tell_device(&mut engine, &corpus);
    drop(engine);
    corpus.finish()
}

/// Whether anyone has looked for its facts. `extract` writes `"relations": []` if it found none.
fn has_been_read(document: &Document, lists_relations: bool) -> bool {
    let has_none = lists_relations && document.entities.is_some();
    !document.facts.is_empty() || document.done || (has_none && !document.has_only_entity_labels())
}

fn tell_device(engine: &mut Option<(Extractor, KnownDevice)>, corpus: &Corpus) {
    let news = engine.as_mut().and_then(|(extractor, device)| device.news(extractor));
    news.inspect(|news| corpus.notice(news));
}

fn start(args: &GraphArgs) -> Result<(Extractor, KnownDevice)> {
    model::start(Model::open_or_bundled(args.engine.model.as_deref())?, &args.engine)
}

fn add((job, bytes): (Job, u64), corpus: &mut Corpus) -> Result<()> {
    let document = match job {
        Job::Ready(document) => document.map(|document| *document),
        Job::Running(pending, context) => pending.wait().map_err(with_advice).context(context),
    };
    corpus.progress.inc(bytes);
    corpus.add(document, Entities::Given)
}
