//! `ncdre extract`.

use anyhow::{Context, Result, bail};
use ncdre_document::formats::json;
use ncdre_document::{Document, Fact, OffsetUnit};
use ncdre_model::{Extractor, Kernels, Options};
use rayon::prelude::*;

use crate::args::{self, ExtractArgs, ExtractFormat};
use crate::backend::{self, Job};
use crate::input::Inputs;
use crate::output::Output;
use crate::terminal::{self, plain};

/// Enough that threads seldom wait for the last document of a batch.
const BATCH_PER_THREAD: usize = 16;

struct Extraction<'a> {
    args: &'a ExtractArgs,
    inputs: Inputs<'a>,
    output: Output,
}

pub fn run(args: &ExtractArgs) -> Result<()> {
    let inputs = Inputs::find(&args.input)?;
    let output = Output::open(args.output.as_deref(), &inputs.files)?;
    backend::run(&args.engine, Extraction { args, inputs, output })
}

impl Job for Extraction<'_> {
    fn run<B: Kernels>(mut self, extractor: &Extractor<B>, threads: usize) -> Result<()> {
        let format = args::format(self.args.format, self.args.output.as_ref());
        let options = Options { threshold: self.args.threshold, clues: self.args.clues };
        let extract = |document: Result<Document>| -> Result<Document> {
            let document = document?;
            let name = format!("the document {:?}", document.id);
            let reading = pollster::block_on(extractor.extract(document, options, |_| ()));
            Ok(reading.context(name)?.into_document())
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let mut documents = self.inputs.documents().peekable();
        let (mut written, mut failed) = (0, 0);
        while documents.peek().is_some() {
            let batch: Vec<_> = documents.by_ref().take(threads * BATCH_PER_THREAD).collect();
            let is_alone = written + failed == 0 && batch.len() == 1;
            let batch = batch.into_par_iter().with_max_len(1);
            for result in pool.install(|| batch.map(extract).collect::<Vec<_>>()) {
                match result {
                    Ok(document) => {
                        self.output.write(&render(&document, format, is_alone))?;
                        written += 1;
                    }
                    Err(error) if is_alone => return Err(error),
                    Err(error) => {
                        terminal::report(&error);
                        failed += 1;
                    }
                }
            }
        }
        if written > 0 || failed == 0 {
            self.output.finish()?;
        }
        if failed > 0 {
            bail!("{failed} of {} documents failed", written + failed);
        }
        if written == 0 {
            eprintln!("ncdre: the input holds no document");
        }
        Ok(())
    }
}

fn render(document: &Document, format: Option<ExtractFormat>, is_alone: bool) -> String {
    match format {
        Some(ExtractFormat::Jsonl) => json::write_document(document, OffsetUnit::CodePoints) + "\n",
        _ if is_alone => table(document),
        _ => format!("# {}\n{}\n", plain(&document.id), table(document)),
    }
}

fn table(document: &Document) -> String {
    let entities = document.entities();
    if document.facts.is_empty() {
        let cause = match entities {
            [] if document.text.trim().is_empty() => "the text is empty".to_owned(),
            [] => "the text names no entity".to_owned(),
            [only] => format!("the text names only one entity, {}", plain(&only.name)),
            _ => format!("none was found between the text's {} entities", entities.len()),
        };
        return format!("No facts: {cause}.\n");
    }
    let row = |fact: &Fact| {
        let clues: Vec<_> = fact.clues.iter().map(|clue| clue.span.of(&document.text)).collect();
        [
            entities[fact.head].name.clone(),
            fact.relation.label.clone(),
            entities[fact.tail].name.clone(),
            fact.score.map_or_else(String::new, |score| format!("{score:.2}")),
            clues.join(", "),
        ]
    };
    let headings = ["HEAD", "RELATION", "TAIL", "SCORE", "CLUES"].map(String::from);
    terminal::table([headings].into_iter().chain(document.facts.iter().map(row)))
}
