//! Takes a model through its stages, each from its checkpoint if it has one.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use ncdre_model::weights::Weights;
use ncdre_model::{ModelFile, Precision};
use serde_json::{Value, json};

use crate::checkpoint::{Checkpoint, Origin};
use crate::evaluate::Evaluation;
use crate::learner::{Learner, Trainable};
use crate::log::{Entry, Log};
use crate::objectives::{Example, Objective};
use crate::scoring::Scores;
use crate::stage::Stage;

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(60);
/// A large model is saved less often, so that it trains this many times as long as it is written.
const TRAINING_PER_WRITING: u32 = 20;

pub struct Run {
    /// As it starts, with every weight in f32.
    pub model: ModelFile,
    /// Says where those weights came from.
    pub source: Value,
    pub seed: u64,
    pub stages: Vec<Stage>,
    /// Where checkpoints, logs and plots go.
    pub folder: PathBuf,
}

impl Run {
    /// The trained model. `finished` gets each stage's name, and the model after it.
    pub fn train<B: Trainable>(
        &self,
        device: &B::Device,
        mut finished: impl FnMut(&str, &ModelFile) -> Result<()>,
    ) -> Result<ModelFile> {
        let named = |stage: &Stage| format!("stage {:?}", stage.name);
        // All data is checked first, so that a bad file for a late stage costs no training time.
        let examples: Vec<_> = (self.stages.iter())
            .map(|stage| self.examples(stage).with_context(|| named(stage)))
            .collect::<Result<_>>()?;
        let _lock = self.lock()?;
        let (mut model, mut data_crc32) = (self.model.clone(), Vec::new());
        for (index, (stage, examples)) in self.stages.iter().zip(examples).enumerate() {
            data_crc32.push(stage.checksum());
            let recipe = json!({"source": self.source, "seed": self.seed, "model": model.config,
                "stages": self.stages[..=index]});
            // Through text, as a checkpoint has it: that rounds an f32 in its own way.
            let recipe = serde_json::from_str(&recipe.to_string())?;
            let origin = Origin { recipe, data_crc32: data_crc32.clone() };
            model.weights = (self.train_stage::<B>(index, &examples, origin, &model, device))
                .with_context(|| named(stage))?;
            finished(&stage.name, &model)?;
        }
        Ok(model)
    }

    /// Once the model is safe elsewhere. The logs and plots stay.
    pub fn remove_checkpoints(&self) -> Result<()> {
        Ok(self.stages.iter().try_for_each(|stage| fs::remove_file(self.checkpoint_path(stage)))?)
    }

    fn checkpoint_path(&self, stage: &Stage) -> PathBuf {
        self.folder.join(format!("{}.checkpoint", stage.name))
    }

    fn examples<'a>(&self, stage: &'a Stage) -> Result<Vec<Example<'a>>> {
        let examples = stage.examples(&self.model)?;
        ensure!(!examples.is_empty(), "its data has nothing to learn from");
        if let Some(held_out) = &stage.held_out {
            Evaluation::check(&self.model.config, held_out).context("its held-out data")?;
        }
        Ok(examples)
    }

    fn lock(&self) -> Result<File> {
        let name = self.folder.display();
        fs::create_dir_all(&self.folder).with_context(|| format!("cannot create {name}"))?;
        let lock = File::create(self.folder.join("lock"))
            .with_context(|| format!("cannot write to {name}"))?;
        lock.try_lock().with_context(|| format!("another run is using {name}"))?;
        Ok(lock)
    }

    fn resume(&self, stage: &Stage, origin: Origin, model: &ModelFile) -> Result<Checkpoint> {
        let path = self.checkpoint_path(stage);
        if !path.exists() {
            let (weights, moments) = (model.weights.clone(), Default::default());
            return Ok(Checkpoint { step: 0, origin, weights, moments });
        }
        let state = Checkpoint::read(&path)?;
        ensure!(
            state.origin == origin,
            "{} comes from a different recipe or different data: delete it, or choose another \
             --run folder",
            path.display()
        );
        Ok(state)
    }

    fn train_stage<B: Trainable>(
        &self,
        index: usize,
        examples: &[Example],
        origin: Origin,
        model: &ModelFile,
        device: &B::Device,
    ) -> Result<Weights> {
        let stage = &self.stages[index];
        let state = self.resume(stage, origin, model)?;
        let plan = stage.plan(examples, self.seed.wrapping_add(index as u64));
        let mut log = Log::open(&self.folder, &stage.name, state.step, plan.len())?;
        let mut learner = Learner::<B>::new(state, stage, &model.config, device);
        eprintln!("{}: {} of {} steps done", stage.name, learner.steps_done(), plan.len());
        let style = ProgressStyle::with_template("{wide_bar} step {pos} of {len}, {eta} left")?;
        let bar = ProgressBar::new(plan.len() as u64).with_style(style);
        bar.set_position(learner.steps_done() as u64);
        bar.reset_eta();

        let (mut saved, mut interval) = (Instant::now(), CHECKPOINT_INTERVAL);
        while learner.steps_done() < plan.len() {
            log.push(learner.step(&plan, examples)?);
            bar.inc(1);
            let step = learner.steps_done();
            let ends_epoch = step.is_multiple_of(plan.len() / stage.epochs);
            if !ends_epoch && saved.elapsed() < interval {
                continue;
            }
            let (checkpoint, progress) = (learner.checkpoint(), log.progress());
            if ends_epoch {
                let current = || ModelFile { weights: checkpoint.weights.clone(), ..model.clone() };
                if let Some(scores) = held_out::<B>(stage, step == plan.len(), current, device)? {
                    bar.suspend(|| eprintln!("{}: held out\n{scores}", stage.name));
                    log.push(Entry::Scores { step, held_out: scores.to_json() });
                }
            }
            // The log goes first: what it has past the checkpoint is dropped on resuming.
            let started = Instant::now();
            log.write()?;
            checkpoint.write(&self.checkpoint_path(stage))?;
            interval = CHECKPOINT_INTERVAL.max(started.elapsed() * TRAINING_PER_WRITING);
            saved = Instant::now();
            bar.suspend(|| eprintln!("{}: {progress}", stage.name));
        }
        bar.finish_and_clear();
        Ok(learner.into_weights())
    }
}

/// Relations are scored after every epoch, and the other parts, from raw text, after the last.
fn held_out<B: Trainable>(
    stage: &Stage,
    is_last: bool,
    model: impl FnOnce() -> ModelFile,
    device: &B::Device,
) -> Result<Option<Scores>> {
    let on_relations = matches!(stage.objective, Objective::Relations(_));
    let Some(gold) = stage.held_out.as_ref().filter(|_| is_last || on_relations) else {
        return Ok(None);
    };
    let evaluation =
        Evaluation { find_entities: !on_relations, precision: Precision::F32, known: None };
    let (mut scores, _) = evaluation.run::<B::InnerBackend>(model(), gold, device)?;
    scores.by_relation.clear();
    Ok(Some(scores))
}
