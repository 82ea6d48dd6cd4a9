//! `ncdre info`.

use std::path::Path;

use anyhow::Result;
use ncdre_model::backend::Cpu;
use ncdre_model::{Extractor, FORMAT_VERSION, Precision};

use crate::output::Output;
use crate::terminal::table;
use crate::{backend, model};

pub fn run(path: Option<&Path>) -> Result<()> {
    let extractor =
        Extractor::<Cpu>::new(model::read(path)?, Precision::Int8, &Default::default())?;
    let config = extractor.config();
    let source = path.map_or("bundled".to_owned(), |path| path.display().to_string());
    let [adapter, automatic] = backend::describe();
    let summary = [
        ("Model", format!("{} ({source}, format {FORMAT_VERSION})", extractor.name())),
        ("Parameters", format!("{:.1} million", extractor.parameters() as f64 / 1e6)),
        ("Encoder", format!("{} layers, width {}", config.encoder.layers, config.encoder.width)),
        ("I-Decoder", format!("{} layers", config.decoder_layers)),
        ("Tagger", format!("{} layers", config.tagger_layers)),
        ("Entity types", config.entity_types.join(", ")),
        ("GPU adapter", adapter),
        ("auto picks", automatic),
    ];
    let mut relations = config.relations.clone();
    relations.sort_by(|a, b| a.label.cmp(&b.label));

    let mut output = Output::stdout();
    let count = relations.len();
    let relations = table(relations.into_iter().map(|relation| [relation.id, relation.label]));
    output.write(&format!("{count} relations\n{relations}\n"))?;
    output.write(&table(summary.map(|(name, value)| [name.to_owned(), value])))?;
    output.finish()
}
