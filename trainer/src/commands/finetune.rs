//! `ncdre-train finetune`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use ncdre_document::Document;
use ncdre_model::{ModelConfig, ModelFile};
use ncdre_train::files::read_model;
use ncdre_train::{Corpus, Drift, Finetuning, Trainable, read_labelled, report};

use super::{at_least_one, ensure_not_an_input, write_model};
use crate::backend::{BackendChoice, Job};

#[derive(Args)]
pub struct FinetuneArgs {
    /// Your annotations, in any format that is read but brat
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The model to start from [default: the bundled model]
    #[arg(long, value_name = "PATH")]
    model: Option<PathBuf>,
    /// Where the new model goes
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    /// Score on this file, and train on all of the others [default: a tenth of the done documents]
    #[arg(long, value_name = "FILE")]
    held_out: Option<PathBuf>,
    /// Train on every document, and hold none out
    #[arg(long, conflicts_with = "held_out")]
    all: bool,
    /// Drop the model's relations and entity types, and learn only those of your data
    #[arg(long)]
    replace_labels: bool,
    /// These relations of your data have no direction; "all" stands for every one
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    symmetric: Vec<String>,
    /// Passes over the documents
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = at_least_one())]
    epochs: usize,
    /// Where checkpoints and logs go [default: the output's path with .run added]
    #[arg(long, value_name = "DIR")]
    run: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t = BackendChoice::Cpu)]
    pub backend: BackendChoice,
}

impl Job for FinetuneArgs {
    type Output = ();

    fn run<B: Trainable>(self, device: &B::Device) -> Result<()> {
        ensure_not_an_input(
            &self.output,
            self.files.iter().chain(&self.model).chain(&self.held_out),
        )?;
        ensure!(
            !self.output.is_dir(),
            "{} is a folder: name a file with -o",
            self.output.display()
        );
        let data = self.files.iter().map(|path| Corpus::read(path)).collect::<Result<_>>()?;
        let (base, base_crc32) = read_model(self.model.as_deref())?;
        let held_out = self.held_out.as_deref().map(read_labelled).transpose()?.unwrap_or_default();
        let (epochs, replaces_labels) = (self.epochs, self.replace_labels);
        let mut finetuning = Finetuning {
            base,
            base_crc32,
            data,
            held_out,
            epochs,
            replaces_labels,
            symmetric: self.symmetric.clone(),
        };
        if self.held_out.is_none() && !self.all {
            finetuning.hold_out();
        }
        ensure_disjoint(&finetuning.data, &finetuning.held_out)?;
        describe_data(&finetuning.data, finetuning.held_out.len());

        let folder = self.run.clone().unwrap_or_else(|| self.output.with_added_extension("run"));
        let mut run = match finetuning.migrated_run(&folder, self.model.is_none())? {
            Some(run) => run,
            None => finetuning.run(folder)?,
        };
        run.model.name = self.output.file_stem().unwrap_or_default().display().to_string();
        describe_labels(&finetuning.base.config, &run.model.config);
        let trained = run.train::<B>(device, |_, _| Ok(()))?;
        let stored = write_model(&trained, &self.output)?;
        Finetuning::remove_checkpoints(&run)?;

        let untrained = ModelFile::from_bytes(&pollster::block_on(run.model.to_bytes())?)?;
        print_report(finetuning, untrained, stored)
    }
}

/// Prints the scores, and the drift of the labels that were kept.
fn print_report(finetuning: Finetuning, untrained: ModelFile, trained: ModelFile) -> Result<()> {
    if finetuning.held_out.is_empty() {
        eprintln!("no document was held out, so the scores say nothing about other text");
    }
    let (mut tables, mut warning) =
        (report::scores(&finetuning, untrained, trained.clone())?, None);
    if !finetuning.replaces_labels && finetuning.base.config.tagger_layers == 0 {
        eprintln!(
            "the starting model has no tagger, so nothing was rehearsed and drift is unknown"
        );
    } else if !finetuning.replaces_labels {
        let drift = Drift::measure(finetuning.base, trained)?;
        tables += &format!("\n\n{drift}");
        warning = drift.warning();
    }
    let written = writeln!(io::stdout(), "{tables}");
    warning.inspect(|warning| eprintln!("warning: {warning}"));
    Ok(written?)
}

/// Fails if a held-out document is also trained on, which would inflate the scores.
fn ensure_disjoint(data: &[Corpus], held_out: &[Document]) -> Result<()> {
    let texts: HashSet<_> = held_out.iter().map(|document| &document.text).collect();
    for Corpus { name, documents, .. } in data {
        if let Some(shared) = documents.iter().find(|it| it.done && texts.contains(&it.text)) {
            bail!("{name}: the document {:?} is among the held-out ones too", shared.id);
        }
    }
    Ok(())
}

fn describe_data(data: &[Corpus], held_out: usize) {
    let documents = || data.iter().flat_map(|corpus| &corpus.documents);
    let done = documents().filter(|document| document.done).count();
    eprintln!(
        "documents: {done} done, {} with some facts decided, {held_out} held out, {} passed over \
         as undecided",
        documents().count() - done,
        data.iter().map(|corpus| corpus.undecided).sum::<usize>(),
    );
}

fn describe_labels(old: &ModelConfig, new: &ModelConfig) {
    let dropped = old.relations.iter().filter(|it| new.relation_index(&it.id).is_err()).count();
    if dropped > 0 {
        eprintln!("{dropped} of the model's relations are dropped");
    }
    let kinds = new.entity_types.iter().filter(|kind| !old.entity_types.contains(kind));
    let relations =
        new.relations.iter().map(|it| &it.id).filter(|id| old.relation_index(id).is_err());
    for (what, added) in
        [("entity types", Vec::from_iter(kinds)), ("relations", relations.collect())]
    {
        if !added.is_empty() {
            eprintln!("new {what}: {added:?}");
        }
    }
}
