//! `ncdre convert`.

use anyhow::Result;
use ncdre_document::Document;
use ncdre_formats::Notices;

use crate::args::ConvertArgs;
use crate::corpus::Corpus;
use crate::input::Inputs;
use crate::sink::Sink;
use crate::table::Entities;

pub fn run(args: &ConvertArgs) -> Result<()> {
    let inputs = Inputs::find(&args.input)?;
    let mut corpus = Corpus::new(Sink::open(&args.output, &inputs)?, &inputs)?;
    for item in inputs.items() {
        corpus.progress.inc(item.bytes);
        corpus.notices.merge(item.notices, &item.place);
        let mut document = item.document;
        if let Some(document) = document.as_mut().ok().filter(|it| args.mark_done && !it.done) {
            mark_done(document, &mut corpus.notices);
        }
        corpus.add(document, Entities::Given)?;
    }
    corpus.finish()
}

/// A text that nobody has annotated cannot have been checked.
fn mark_done(document: &mut Document, notices: &mut Notices) {
    if document.entities.is_none() {
        return notices.add("did not mark # document(s) done, for lack of any annotation", 1);
    }
    notices.add("marked # document(s) done", 1);
    notices.add("confirmed # prediction(s)", document.facts.len() - document.decisions().count());
    document.mark_done();
}
