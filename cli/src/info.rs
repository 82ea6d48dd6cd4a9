//! `ncdre info`.

use std::path::Path;

use anyhow::Result;
use ncdre_engine::{Device, FORMAT_VERSION, GpuSearch, Model, Settings};

use crate::model;
use crate::output::Output;
use crate::terminal::table;

pub fn run(path: Option<&Path>) -> Result<()> {
    let settings = Settings { device: Device::Cpu, ..Settings::default() };
    let info = model::load(Model::open_or_bundled(path)?, path, settings)?.info();
    let source = path.map_or("bundled".to_owned(), |path| path.display().to_string());
    let gpu = GpuSearch::blocking();
    let summary = [
        ("Model", format!("{} ({source})", info.name)),
        ("Parameters", format!("{:.1} million", info.parameters as f64 / 1e6)),
        ("Encoder", format!("{} layers, width {}", info.encoder_layers, info.width)),
        ("I-Decoder", format!("{} layers", info.decoder_layers)),
        ("Tagger", format!("{} layers", info.tagger_layers)),
        ("Entity types", info.schema.entity_types.join(", ")),
        ("Model formats", format!("up to {FORMAT_VERSION}")),
        ("GPU adapter", gpu.name()),
        (
            "auto picks",
            gpu.objection().map_or("wgpu for a large job, if it is faster".to_owned(), |reason| {
                format!("cpu ({reason})")
            }),
        ),
    ];
    let mut relations = info.schema.relations;
    relations.sort_by(|a, b| a.label.cmp(&b.label));

    let mut output = Output::stdout();
    let count = relations.len();
    let relations = table(relations.into_iter().map(|relation| [relation.id, relation.label]));
    output.write(&format!("{count} relations\n{relations}\n"))?;
    output.write(&table(summary.map(|(name, value)| [name.to_owned(), value])))?;
    output.finish()
}
