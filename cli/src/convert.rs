//! `ncdre convert`.

use anyhow::Result;
use ncdre_document::{Document, RelationType};

use crate::args::ConvertArgs;
use crate::corpus::Corpus;
use crate::input::Inputs;
use crate::sink::Sink;

pub fn run(args: &ConvertArgs) -> Result<()> {
    let inputs = Inputs::find(&args.input)?;
    // DocRED and brat files hold only ids such as P19.
    let name_relations = |mut document: Document| {
        for relation in document.facts.iter_mut().map(|fact| &mut fact.relation) {
            let known = RelationType::built_in(&relation.id);
            if let Some(known) = known.filter(|_| relation.label == relation.id) {
                relation.label.clone_from(&known.label);
            }
        }
        document
    };
    let mut corpus = Corpus::new(Sink::open(&args.output, &inputs)?, &inputs)?;
    for item in inputs.items() {
        corpus.progress.inc(item.bytes);
        corpus.add(item.document.map(name_relations))?;
    }
    corpus.finish()
}
