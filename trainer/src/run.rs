//! Runs a recipe's stages in order, each from its checkpoint if it has one.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use burn::tensor::backend::AutodiffBackend;
use ncdre_document::formats::json;
use ncdre_document::{Document, OffsetUnit, Prose};
use ncdre_model::weights::Weights;
use ncdre_model::{Kernels, ModelFile, Precision, Tokenizer};

use crate::checkpoint::{Checkpoint, Origin};
use crate::evaluate::Evaluation;
use crate::objectives::{Example, Objective};
use crate::recipe::{Recipe, Stage};
use crate::stage::{Learner, plan};
use crate::{files, initial};

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(60);

pub struct Run {
    pub recipe: Recipe,
    /// The folder that the recipe's paths start from.
    pub data: PathBuf,
    /// Where checkpoints and models go.
    pub folder: PathBuf,
}

struct StageData<'a> {
    examples: Vec<Example<'a>>,
    held_out: Option<Vec<Document>>,
    /// Of the training documents, so that a file that was edited is not taken as already learnt.
    checksum: u32,
}

impl Run {
    pub fn train<B: AutodiffBackend + Kernels>(&self, device: &B::Device) -> Result<()> {
        let mut model = initial::model(&self.recipe, &self.data)?;
        // All data is read first, so that a bad file for a late stage costs no training time.
        let stages = &self.recipe.stages;
        let clean = |document: &Document| Prose::of(document).apply(document);
        let read = |stage: &Stage| {
            let sources = stage.data.iter();
            sources.map(|source| Ok(source.read(&self.data)?.iter().map(clean).collect())).collect()
        };
        let documents: Vec<Vec<_>> = stages.iter().map(read).collect::<Result<_>>()?;
        let prepared: Vec<_> = (stages.iter().zip(&documents))
            .map(|(stage, documents)| self.prepare(stage, documents, &model))
            .collect::<Result<_>>()?;

        fs::create_dir_all(&self.folder)
            .with_context(|| format!("cannot create {}", self.folder.display()))?;
        for (index, stage) in stages.iter().enumerate() {
            model.weights = (self.train_stage::<B>(index, &prepared, &model, device))
                .with_context(|| format!("stage {:?}", stage.name))?;
            self.write_model(&model, &stage.name)?;
        }
        self.write_model(&model, &self.recipe.name)
    }

    fn prepare<'a>(
        &self,
        stage: &Stage,
        documents: &'a [Vec<Document>],
        model: &ModelFile,
    ) -> Result<StageData<'a>> {
        for prefix in stage.rates.keys() {
            let exists = model.weights.keys().any(|name| name.starts_with(prefix));
            ensure!(exists, "stage {:?}: no parameter's name starts with {prefix:?}", stage.name);
        }
        let tokenizer = Tokenizer::from_json(&model.tokenizer)?;
        let (mut examples, mut checksum) = (Vec::new(), crc32fast::Hasher::new());
        for (source, documents) in stage.data.iter().zip(documents) {
            for document in documents {
                checksum.update(json::write_document(document, OffsetUnit::CodePoints).as_bytes());
                let found = stage.objective.examples(document, &model.config, &tokenizer);
                examples.extend(found.with_context(|| source.file.display().to_string())?);
            }
        }
        ensure!(!examples.is_empty(), "stage {:?}: its data has nothing to learn from", stage.name);
        let held_out = stage.held_out.as_ref().map(|source| source.read(&self.data)).transpose()?;
        Ok(StageData { examples, held_out, checksum: checksum.finalize() })
    }

    fn train_stage<B: AutodiffBackend + Kernels>(
        &self,
        index: usize,
        prepared: &[StageData],
        model: &ModelFile,
        device: &B::Device,
    ) -> Result<Weights> {
        let stage = &self.recipe.stages[index];
        let data = &prepared[index];
        let data_crc32 = prepared[..=index].iter().map(|data| data.checksum).collect();
        let origin = Origin { recipe: self.recipe.through(index)?, data_crc32 };
        let path = self.folder.join(format!("{}.checkpoint", stage.name));
        let state = if path.exists() {
            let state = Checkpoint::read(&path)?;
            ensure!(
                state.origin == origin,
                "{} comes from a different recipe or different data: \
                 choose another --run folder",
                path.display()
            );
            state
        } else {
            Checkpoint {
                step: 0,
                origin,
                weights: model.weights.clone(),
                moments: Default::default(),
            }
        };
        let plan = plan(stage, &data.examples, self.recipe.seed.wrapping_add(index as u64));
        let mut learner = Learner::<B>::new(state, stage, &model.config, device);
        eprintln!("{}: {} of {} steps done", stage.name, learner.steps_done(), plan.len());

        let (mut since, mut losses) = (Instant::now(), Vec::new());
        while learner.steps_done() < plan.len() {
            losses.push(learner.step(&plan, &data.examples)?);
            let (done, elapsed) = (learner.steps_done(), since.elapsed());
            let ends_epoch = done.is_multiple_of(plan.len() / stage.epochs);
            if !ends_epoch && elapsed < CHECKPOINT_INTERVAL {
                continue;
            }
            let checkpoint = learner.checkpoint();
            checkpoint.write(&path)?;
            let step_seconds = elapsed.as_secs_f64() / losses.len() as f64;
            eprintln!(
                "{}: step {done} of {}, loss {:.4}, {step_seconds:.3} s a step, {:.0} min left",
                stage.name,
                plan.len(),
                losses.iter().sum::<f64>() / losses.len() as f64,
                (plan.len() - done) as f64 * step_seconds / 60.0,
            );
            let on_relations = matches!(stage.objective, Objective::Relations(_));
            if let Some(held_out) = &data.held_out
                && (done == plan.len() || (ends_epoch && on_relations))
            {
                let current = ModelFile { weights: checkpoint.weights.clone(), ..model.clone() };
                let evaluation = Evaluation {
                    find_entities: !on_relations,
                    precision: Precision::F32,
                    known: None,
                };
                let (mut scores, _) = evaluation.run(current, held_out)?;
                scores.by_relation.clear();
                eprintln!("{}: held out\n{scores}", stage.name);
            }
            (since, losses) = (Instant::now(), Vec::new());
        }
        Ok(learner.into_weights())
    }

    fn write_model(&self, model: &ModelFile, name: &str) -> Result<()> {
        let path = self.folder.join(format!("{name}.ncdre"));
        files::write_atomically(&path, &pollster::block_on(model.to_bytes())?)?;
        eprintln!("wrote {}", path.display());
        Ok(())
    }
}
