//! The run that adapts a model to someone's own annotations, with no recipe.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ncdre_document::{Document, Fact, Status};
use ncdre_kernels::backend::Cpu;
use ncdre_model::{ModelConfig, ModelFile, Precision};
use ncdre_pipeline::{Clues, Options, Pipeline};
use rayon::prelude::*;

use crate::data::{self, Corpus, as_gold};
use crate::labels::{Labels, types_of};
use crate::losses::{Objective, RelationSettings};
use crate::{Run, Stage, relabel};

const SEED: u64 = 1;
/// One done document in this many is held out, and at most [`MAX_HELD_OUT`].
const HELD_OUT_EVERY: usize = 10;
const MAX_HELD_OUT: usize = 200;
/// The depth of the tagger that is added to a model that has none.
const TAGGER_LAYERS: usize = 3;
/// The coreference scorer is tiny, so it can afford this many times the epochs.
const COREFERENCE_EPOCH_FACTOR: usize = 3;
/// With fewer documents than this, a new relation needs more epochs to pass its threshold.
const FEW_DOCUMENTS: usize = 10;
const FEW_DOCUMENTS_EPOCH_FACTOR: usize = 4;
/// A fact with a lower score gets no soft label, and counts as a negative.
const MIN_SOFT_LABEL: f32 = 0.02;

pub struct Finetuning {
    pub base: ModelFile,
    /// The checksum of `base`'s file, which keeps a run from resuming with another model.
    pub base_crc32: u32,
    pub data: Vec<Corpus>,
    pub epochs: usize,
}

impl Finetuning {
    /// Removes some done documents from the data, and returns them. The choice is by a hash of the
    /// text, so a held-out document stays held out in the next round, when the file has grown.
    pub fn hold_out(&mut self) -> Vec<Document> {
        let done = self.data.iter().flat_map(|it| &it.documents).filter(|it| it.done).count();
        if done < 2 * HELD_OUT_EVERY {
            return Vec::new();
        }
        let is_held_out = |document: &mut Document| {
            let checksum = crc32fast::hash(document.text.as_bytes());
            document.done && (checksum as usize).is_multiple_of(HELD_OUT_EVERY)
        };
        let mut held_out = Vec::new();
        for Corpus { documents, .. } in &mut self.data {
            let room = MAX_HELD_OUT - held_out.len();
            held_out.extend(documents.extract_if(.., is_held_out).take(room).map(as_gold));
        }
        for Corpus { documents, .. } in &mut self.data {
            documents.retain(|document| held_out.iter().all(|held| held.text != document.text));
        }
        held_out
    }

    /// Builds the run. The model gains the data's labels, and the entity types of `held_out`.
    pub fn run(mut self, held_out: &[Document], folder: PathBuf) -> Result<Run> {
        let documents = || self.data.iter().flat_map(|corpus| &corpus.documents);
        let mut used = Labels::of(documents());
        used.entity_types.extend(Labels::of(held_out).entity_types);
        let mut config = relabelled(&self.base.config, &used)?;
        if config.tagger_layers == 0 && documents().any(|it| it.done) {
            config.tagger_layers = TAGGER_LAYERS.min(config.encoder.layers);
        }
        config.check()?;
        // A model with nothing but new labels has more to learn, and less to forget.
        let replaces_labels =
            config.entity_types.iter().all(|it| !self.base.config.entity_types.contains(it));
        // Adam's step size does not shrink with the data, so a small set gets lower learning rates.
        let rate_scale =
            if replaces_labels { 2.0 } else { (0.5 + documents().count() as f64 / 100.0).min(1.0) };
        let adds_relation =
            !replaces_labels && config.relations.len() > self.base.config.relations.len();
        let is_scarce = adds_relation && documents().count() < FEW_DOCUMENTS;
        let relation_epochs = self.epochs * if is_scarce { FEW_DOCUMENTS_EPOCH_FACTOR } else { 1 };
        let can_replay = self.base.config.tagger_layers > 0;
        let changed = changed_type_pairs(documents(), &self.base.config);
        let model = relabel::carry_over(self.base, config, SEED)?;
        if !replaces_labels {
            // The loss works on raw logits, so the soft labels must be uncalibrated scores.
            let mut uncalibrated = model.clone();
            uncalibrated.config.calibration = Default::default();
            let pipeline = Pipeline::new(uncalibrated, Precision::F32, &Default::default())?;
            self.data.iter_mut().try_for_each(|corpus| add_soft_labels(corpus, &pipeline))?;
            if can_replay {
                self.data.push(replay_corpus(&pipeline, &changed)?);
            }
        }

        let epochs = self.epochs;
        let relations = Objective::Relations(RelationSettings {
            holds_undecided: !replaces_labels,
            ..RelationSettings::for_finetuning()
        });
        let candidates = [
            Stage::new(
                "relations",
                relations,
                [relation_epochs, 2],
                [("ncdre.encoder.bert", 6e-5 * rate_scale), ("ncdre", 2.5e-4 * rate_scale)],
            ),
            Stage::new(
                "tagger",
                Objective::Mentions { dropout: 0.0 },
                [epochs, 2],
                [("tagger.bert", 1e-4 * rate_scale), ("tagger", 1e-3 * rate_scale)],
            ),
            Stage::new(
                "linker",
                Objective::Entities,
                [COREFERENCE_EPOCH_FACTOR * epochs, 16],
                [("linker", 2e-3 * rate_scale * rate_scale)],
            ),
        ];
        let mut stages = Vec::new();
        for stage in candidates {
            let stage = stage.with_data(self.data.clone(), None);
            if stage.examples(&model)?.iter().all(Vec::is_empty) {
                eprintln!(
                    "{}: the data has nothing for this part, which stays as it is",
                    stage.name
                );
            } else {
                stages.push(stage);
            }
        }
        ensure!(!stages.is_empty(), "the data has nothing to learn from");
        let source = serde_json::json!({"model_crc32": self.base_crc32});
        Ok(Run { model, source, seed: SEED, stages, folder })
    }
}

/// The head's and the tail's type of each fact that was rejected, or has a new relation.
fn changed_type_pairs<'a>(
    documents: impl Iterator<Item = &'a Document>,
    old: &ModelConfig,
) -> BTreeSet<[String; 2]> {
    let is_change = |fact: &&Fact| {
        fact.status == Status::Rejected || old.relation_index(&fact.relation.id).is_err()
    };
    let changes = |document: &'a Document| {
        document
            .facts
            .iter()
            .filter(is_change)
            .map(|fact| types_of([fact.head, fact.tail], document))
    };
    documents.flat_map(changes).collect()
}

/// The built-in paragraphs with the model's predictions as soft labels, replayed to limit
/// forgetting. Pairs of the `changed` types are ignored, so that a correction can generalise.
fn replay_corpus(pipeline: &Pipeline<Cpu>, changed: &BTreeSet<[String; 2]>) -> Result<Corpus> {
    let mut corpus = Corpus::new("the samples", data::samples()?);
    add_soft_labels(&mut corpus, pipeline)?;
    for document in &mut corpus.documents {
        let count = document.entities().len();
        let pairs = (0..count).flat_map(|head| (0..count).map(move |tail| [head, tail]));
        let ignored: Vec<_> =
            pairs.filter(|&pair| changed.contains(&types_of(pair, document))).collect();
        document.facts.retain(|fact| !ignored.contains(&[fact.head, fact.tail]));
        document.ignored_pairs = ignored;
    }
    Ok(corpus)
}

/// Adds the model's predictions, as soft labels, to the decided facts of each document that is not
/// done. Without this self-distillation, a dozen rejections halve the model's recall.
fn add_soft_labels(corpus: &mut Corpus, pipeline: &Pipeline<Cpu>) -> Result<()> {
    let options = Options { threshold: MIN_SOFT_LABEL, clues: Clues::Top(0), ..Options::default() };
    let score = |document: &mut Document| -> Result<()> {
        let reading = pollster::block_on(pipeline.extract(document.clone(), options, |_| ()));
        let mut decided = std::mem::take(&mut document.facts);
        decided.retain(|fact| fact.status != Status::Predicted);
        *document =
            reading.with_context(|| format!("the document {:?}", document.id))?.into_document();
        let same = |a: &Fact, b: &Fact| {
            (a.head, a.tail, &a.relation.id) == (b.head, b.tail, &b.relation.id)
        };
        document.facts.retain(|fact| !decided.iter().any(|other| same(fact, other)));
        document.facts.extend(decided);
        Ok(())
    };
    let undecided = corpus.documents.par_iter_mut().filter(|it| !it.done);
    undecided.try_for_each(score).with_context(|| corpus.name.clone())
}

/// Adds the data's new labels to the model's. Data that uses none of the old labels is from another
/// domain, so they are dropped: the model would forget them anyway.
fn relabelled(old: &ModelConfig, used: &Labels) -> Result<ModelConfig> {
    let shares_labels = old.entity_types.iter().any(|kind| used.entity_types.contains(kind))
        || used.relations().any(|relation| old.relation_index(&relation.id).is_ok());
    let mut config = old.clone();
    if !shares_labels && used.relations().next().is_some() {
        (config.entity_types, config.relations, config.type_pairs) = Default::default();
        config.calibration = Default::default();
    }
    used.add_to(&mut config)?;
    Ok(config)
}
