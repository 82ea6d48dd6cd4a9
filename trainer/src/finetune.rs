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
/// For a model that had no tagger.
const TAGGER_LAYERS: usize = 3;
/// The linker is tiny, and its epochs cost next to nothing.
const LINKER_EPOCHS_PER_EPOCH: usize = 3;
/// With fewer documents, a new relation needs this many times the epochs to pass its threshold.
const FEW_DOCUMENTS: usize = 10;
const EPOCHS_PER_EPOCH_FOR_FEW: usize = 4;
/// A lower score is held at 0.
const LOWEST_HELD_SCORE: f32 = 0.02;

pub struct Finetuning {
    pub base: ModelFile,
    /// Tells `base` from any other model.
    pub base_crc32: u32,
    pub data: Vec<Corpus>,
    pub epochs: usize,
}

impl Finetuning {
    /// Takes some done documents out of the data. A document's text decides, so that one that was
    /// held out is not trained on in the next round, when the file has grown.
    pub fn hold_out(&mut self) -> Vec<Document> {
        let done = self.data.iter().flat_map(|it| &it.documents).filter(|it| it.done).count();
        if done < 2 * HELD_OUT_EVERY {
            return Vec::new();
        }
        let is_drawn = |document: &mut Document| {
            let checksum = crc32fast::hash(document.text.as_bytes());
            document.done && (checksum as usize).is_multiple_of(HELD_OUT_EVERY)
        };
        let mut held_out = Vec::new();
        for Corpus { documents, .. } in &mut self.data {
            let room = MAX_HELD_OUT - held_out.len();
            held_out.extend(documents.extract_if(.., is_drawn).take(room).map(as_gold));
        }
        for Corpus { documents, .. } in &mut self.data {
            documents.retain(|document| held_out.iter().all(|held| held.text != document.text));
        }
        held_out
    }

    /// The model gets the labels of the data, and also the entity types of `held_out`.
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
        let is_new =
            config.entity_types.iter().all(|it| !self.base.config.entity_types.contains(it));
        // Adam's steps are as long after one document as after many, so a few get lower rates.
        let pace = if is_new { 2.0 } else { (0.5 + documents().count() as f64 / 100.0).min(1.0) };
        let adds_relation = !is_new && config.relations.len() > self.base.config.relations.len();
        let is_scarce = adds_relation && documents().count() < FEW_DOCUMENTS;
        let relation_epochs = self.epochs * if is_scarce { EPOCHS_PER_EPOCH_FOR_FEW } else { 1 };
        let has_samples = self.base.config.tagger_layers > 0;
        let changed = changed_type_pairs(documents(), &self.base.config);
        let model = relabel::carry_over(self.base, config, SEED)?;
        if !is_new {
            // Training holds logits, so their scores must be the plain ones.
            let mut plain = model.clone();
            plain.config.calibration = Default::default();
            let extractor = Pipeline::new(plain, Precision::F32, &Default::default())?;
            self.data.iter_mut().try_for_each(|corpus| score_undecided(corpus, &extractor))?;
            if has_samples {
                self.data.push(samples(&extractor, &changed)?);
            }
        }

        let epochs = self.epochs;
        let relations = Objective::Relations(RelationSettings {
            holds_undecided: !is_new,
            ..RelationSettings::usual()
        });
        let candidates = [
            Stage::new(
                "relations",
                relations,
                [relation_epochs, 2],
                [("ncdre.encoder.bert", 6e-5 * pace), ("ncdre", 2.5e-4 * pace)],
            ),
            Stage::new(
                "tagger",
                Objective::Mentions { dropout: 0.0 },
                [epochs, 2],
                [("tagger.bert", 1e-4 * pace), ("tagger", 1e-3 * pace)],
            ),
            Stage::new(
                "linker",
                Objective::Entities,
                [LINKER_EPOCHS_PER_EPOCH * epochs, 16],
                [("linker", 2e-3 * pace * pace)],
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

/// Built-in text with the model's predictions. Pairs of the `changed` types are left out, since
/// holding those would keep a correction from reaching other text.
fn samples(extractor: &Pipeline<Cpu>, changed: &BTreeSet<[String; 2]>) -> Result<Corpus> {
    let mut corpus = Corpus::new("the samples", data::samples()?);
    score_undecided(&mut corpus, extractor)?;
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

/// Gives each document that is not done the model's predictions, beside a person's decisions.
/// Training holds those where they are. Without that, a dozen rejections halve the model's recall.
fn score_undecided(corpus: &mut Corpus, extractor: &Pipeline<Cpu>) -> Result<()> {
    let options =
        Options { threshold: LOWEST_HELD_SCORE, clues: Clues::Top(0), ..Options::default() };
    let score = |document: &mut Document| -> Result<()> {
        let reading = pollster::block_on(extractor.extract(document.clone(), options, |_| ()));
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

/// New labels are added to the old. If the data has none of the old, it is of another field, and
/// they are dropped: the model would only forget them.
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
