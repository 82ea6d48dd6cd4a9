//! Resumes a run that version 0.1.0 started. It had other stages and rehearsed less text, and its
//! checkpoints can only go on under that plan, so the plan is kept here.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ncdre_document::{Document, Fact, Status};
use ncdre_kernels::backend::Cpu;
use ncdre_model::{ModelConfig, ModelFile, Precision};
use ncdre_pipeline::{Clues, Options, Pipeline};
use serde::Deserialize;

use super::stages::{self, for_each_document};
use super::{Finetuning, SEED};
use crate::checkpoint::{self, Checkpoint};
use crate::data::{self, Corpus};
use crate::labels::{Labels, types_of};
use crate::losses::{Objective, RelationSettings};
use crate::{Run, Stage, relabel};

const STAGES: [&str; 3] = ["relations", "tagger", "linker"];
/// The checksum of the model that 0.1.0 bundled, and its number of relations. It had the tokenizer
/// and the entity types of today's.
const BUNDLED_CRC32: u32 = 2_443_006_728;
const BUNDLED_RELATIONS: usize = 96;
/// The name of the checkpoint that keeps the weights which stand in for that model's.
pub const STAND_IN: &str = "start";
/// With fewer documents, a new relation got this many times the epochs.
const FEW_DOCUMENTS: usize = 10;
const FEW_DOCUMENTS_EPOCH_FACTOR: usize = 4;
const MIN_HELD_SCORE: f32 = 0.02;

/// What a checkpoint of fine-tuning says about its run.
#[derive(Deserialize)]
struct Recipe {
    source: Source,
    model: ModelConfig,
}

#[derive(Deserialize)]
struct Source {
    model_crc32: u32,
    /// Only later versions write it.
    plan: Option<u32>,
}

impl Finetuning {
    /// The run whose checkpoints version 0.1.0 left in `folder`, if there is one. `is_bundled` says
    /// that the starting model is the default, which then means the one that 0.1.0 bundled.
    pub fn migrated_run(&mut self, folder: &Path, is_bundled: bool) -> Result<Option<Run>> {
        let paths = STAGES.map(|stage| checkpoint::path(folder, stage));
        let Some(path) = paths.iter().find(|path| path.exists()) else { return Ok(None) };
        let first = Checkpoint::read(path)?;
        let Ok(Recipe { source: Source { model_crc32, plan: None }, model: config }) =
            Recipe::deserialize(&first.origin.recipe)
        else {
            return Ok(None);
        };
        config.check()?;
        let old = &self.base.config;
        let replaces = config.entity_types.iter().all(|kind| !old.entity_types.contains(kind));
        let lacks_base = is_bundled && model_crc32 == BUNDLED_CRC32;
        let mut with_labels = config.clone();
        Labels::of(self.documents()).add_to(&mut with_labels)?;
        ensure!(
            (lacks_base || model_crc32 == self.base_crc32)
                && (replaces || !self.replaces_labels)
                && with_labels == config,
            "{} comes from a different model or different labels: delete it, or choose another \
             --run folder",
            path.display()
        );
        eprintln!("version 0.1.0 started this run, so it goes on with that version's settings");
        self.replaces_labels = replaces;
        let has_tagger = old.tagger_layers > 0;
        let mut old_relations = old.relations.len();
        if lacks_base {
            old_relations = old_relations.min(BUNDLED_RELATIONS);
            self.base = stand_in(first, config.clone(), &self.base.tokenizer, folder)?;
        }
        let model = relabel::carry_over(self.base.clone(), config, SEED)?;
        let stages = match replaces {
            true => stages::replacing(&self.data, self.epochs),
            false => self.adding_stages(&model, old_relations, has_tagger)?,
        };
        let stages = stages::with_examples(stages, &model)?;
        let source = serde_json::json!({"model_crc32": model_crc32});
        Ok(Some(Run { model, source, seed: SEED, stages, folder: folder.to_owned() }))
    }

    /// The starting model had the first `old_relations` of `model`.
    fn adding_stages(
        &self,
        model: &ModelFile,
        old_relations: usize,
        has_tagger: bool,
    ) -> Result<Vec<Stage>> {
        let mut uncalibrated = model.clone();
        uncalibrated.config.calibration = Default::default();
        let teacher = Pipeline::new(uncalibrated, Precision::F32, &Default::default())?;
        let mut data = self.data.clone();
        for_each_document(&mut data, |document| add_soft_labels(document, &teacher))?;
        if has_tagger {
            data.push(samples(&teacher, &self.changed_type_pairs(&model.config, old_relations))?);
        }

        let count = self.documents().count();
        let is_scarce = model.config.relations.len() > old_relations && count < FEW_DOCUMENTS;
        let epochs = self.epochs * if is_scarce { FEW_DOCUMENTS_EPOCH_FACTOR } else { 1 };
        let scale = (0.5 + count as f64 / 100.0).min(1.0);
        let settings =
            RelationSettings { holds_undecided: true, ..RelationSettings::for_finetuning() };
        let rates = [("ncdre.encoder.bert", 6e-5 * scale), ("ncdre", 2.5e-4 * scale)];
        let stages = [
            Stage::new("relations", Objective::Relations(settings), [epochs, 2], rates),
            stages::tagger(self.epochs, scale),
            stages::linker(self.epochs, scale),
        ];
        Ok(stages.map(|stage| stage.with_data(data.clone(), None)).into())
    }

    /// The head's and the tail's type of each fact that was rejected, or has a new relation.
    fn changed_type_pairs(&self, config: &ModelConfig, old_relations: usize) -> TypePairs {
        let is_old = |id: &str| config.relation_index(id).is_ok_and(|index| index < old_relations);
        let is_change =
            |fact: &&Fact| fact.status == Status::Rejected || !is_old(&fact.relation.id);
        let mut pairs = TypePairs::new();
        for document in self.documents() {
            let changes = document.facts.iter().filter(is_change);
            pairs.extend(changes.map(|fact| types_of([fact.head, fact.tail], document)));
        }
        pairs
    }
}

type TypePairs = BTreeSet<[String; 2]>;

/// The run's own weights, as the starting model. They were trained to keep that model's scores, so
/// they can give the soft labels. A copy is kept, so that those stay the same after another stop.
fn stand_in(
    first: Checkpoint,
    config: ModelConfig,
    tokenizer: &str,
    folder: &Path,
) -> Result<ModelFile> {
    eprintln!(
        "the model that it started from is no longer bundled, so the checkpoint stands for that \
         model in the held scores and in the report"
    );
    let path = checkpoint::path(folder, STAND_IN);
    // A copy from an earlier run in this folder has another recipe.
    let kept = path.exists().then(|| Checkpoint::read(&path)).transpose()?;
    let weights = match kept.filter(|kept| kept.origin.recipe == first.origin.recipe) {
        Some(kept) => kept.weights,
        None => {
            let copy = Checkpoint { moments: Default::default(), ..first };
            copy.write(&path)?;
            copy.weights
        }
    };
    let (name, quantised, known_answer) = Default::default();
    Ok(ModelFile { name, config, tokenizer: tokenizer.into(), weights, quantised, known_answer })
}

/// The built-in paragraphs with soft labels, and with the pairs of the `changed` types ignored.
fn samples(teacher: &Pipeline<Cpu>, changed: &TypePairs) -> Result<Corpus> {
    let mut documents = data::samples()?;
    for document in &mut documents {
        add_soft_labels(document, teacher)?;
        let count = document.entities().len();
        let pairs = (0..count).flat_map(|head| (0..count).map(move |tail| [head, tail]));
        let ignored: Vec<_> =
            pairs.filter(|&pair| changed.contains(&types_of(pair, document))).collect();
        document.facts.retain(|fact| !ignored.contains(&[fact.head, fact.tail]));
        document.ignored_pairs = ignored;
    }
    Ok(Corpus::new("the built-in text", documents))
}

/// Gives a document that is not done the teacher's predictions, beside a person's decisions.
fn add_soft_labels(document: &mut Document, teacher: &Pipeline<Cpu>) -> Result<()> {
    if document.done {
        return Ok(());
    }
    let options = Options { threshold: MIN_HELD_SCORE, clues: Clues::Top(0), ..Options::default() };
    let reading = pollster::block_on(teacher.extract(document.unlabelled(), options, |_| ()));
    let mut read =
        reading.with_context(|| format!("the document {:?}", document.id))?.into_document();
    read.keep_decisions_of(document, |_| false);
    (document.sentences, document.entities) = (read.sentences, read.entities);
    document.facts = read.facts;
    Ok(())
}
