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
use crate::losses::{Example, Objective};
use crate::scoring::Scores;
use crate::stage::Stage;

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(60);
/// A large model is saved less often, so that it trains this many times as long as it is written.
const TRAINING_PER_WRITING: u32 = 20;
/// A GPU may take less time for an epoch than for scoring and saving it.
const LEAST_BETWEEN_GPU_EPOCHS: Duration = Duration::from_secs(30);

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
        let check = |stage| self.batches_in(stage).with_context(|| named(stage));
        let counts: Vec<_> = self.stages.iter().map(check).collect::<Result<_>>()?;
        let _lock = self.lock()?;
        let (mut model, mut data_crc32) = (self.model.clone(), Vec::new());
        for (index, (stage, batches)) in self.stages.iter().zip(counts).enumerate() {
            data_crc32.push(stage.checksum());
            let recipe = json!({"source": self.source, "seed": self.seed, "model": model.config,
                "stages": self.stages[..=index]});
            // Through text, as a checkpoint has it: that rounds an f32 in its own way.
            let recipe = serde_json::from_str(&recipe.to_string())?;
            let origin = Origin { recipe, data_crc32: data_crc32.clone() };
            model.weights = (self.train_stage::<B>(index, batches, origin, &model, device))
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

    /// How many batches an epoch has.
    fn batches_in(&self, stage: &Stage) -> Result<usize> {
        let batches = stage.batch_count(stage.examples(&self.model)?.iter().flatten());
        ensure!(batches > 0, "its data has nothing to learn from");
        if let Some(held_out) = &stage.held_out {
            Evaluation::check(&self.model.config, held_out).context("its held-out data")?;
        }
        Ok(batches)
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
            let mut weights = model.weights.clone();
            for (name, tensor) in weights.iter_mut().filter(|_| stage.restart) {
                stage.rate(name).inspect(|_| *tensor = self.model.weights[name].clone());
            }
            return Ok(Checkpoint { step: 0, origin, weights, moments: Default::default() });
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
        batches: usize,
        origin: Origin,
        model: &ModelFile,
        device: &B::Device,
    ) -> Result<Weights> {
        let stage = &self.stages[index];
        let state = self.resume(stage, origin, model)?;
        let in_epoch = batches.div_ceil(stage.documents_per_step);
        let steps = in_epoch * stage.epochs;
        let mut log = Log::open(&self.folder, &stage.name, state.step, steps)?;
        eprintln!("{}: {} of {steps} steps done", stage.name, state.step);
        if state.step == steps {
            return Ok(state.weights);
        }
        let completed = stage.completed::<B::InnerBackend>(model, device)?;
        let stage = completed.as_ref().unwrap_or(stage);
        let (plain, varied) = (stage.examples(model)?, stage.varied(model)?);
        let mut learner = Learner::<B>::new(state, stage, &model.config, device);
        let style = ProgressStyle::with_template("{wide_bar} step {pos} of {len}, {eta} left")?;
        let bar = ProgressBar::new(steps as u64).with_style(style);
        bar.set_position(learner.steps_done() as u64);
        bar.reset_eta();

        let (mut saved, mut scored, mut interval) =
            (Instant::now(), Instant::now(), CHECKPOINT_INTERVAL);
        for epoch in learner.steps_done() / in_epoch..stage.epochs {
            let seed = self.seed.wrapping_add((index as u64) << 48 | (epoch as u64) << 24);
            let varied = varied(seed);
            let plan = stage.steps(with_stand_ins(&plain, &varied), batches, seed);
            for draws in &plan[learner.steps_done() % in_epoch..] {
                log.push(learner.step(draws, steps)?);
                bar.inc(1);
                let step = learner.steps_done();
                let is_due = B::SHARES_HOST_MEMORY || scored.elapsed() > LEAST_BETWEEN_GPU_EPOCHS;
                let ends_epoch = step == steps || (step.is_multiple_of(in_epoch) && is_due);
                if !ends_epoch && saved.elapsed() < interval {
                    continue;
                }
                let (checkpoint, progress) = (learner.checkpoint(), log.progress());
                if ends_epoch {
                    let current =
                        || ModelFile { weights: checkpoint.weights.clone(), ..model.clone() };
                    if let Some(scores) = held_out::<B>(stage, step == steps, current, device)? {
                        bar.suspend(|| eprintln!("{}: held out\n{scores}", stage.name));
                        log.push(Entry::Scores { step, held_out: scores.to_json() });
                    }
                    scored = Instant::now();
                }
                // The log goes first: what it has past the checkpoint is dropped on resuming.
                let started = Instant::now();
                log.write()?;
                checkpoint.write(&self.checkpoint_path(stage))?;
                interval = CHECKPOINT_INTERVAL.max(started.elapsed() * TRAINING_PER_WRITING);
                saved = Instant::now();
                bar.suspend(|| eprintln!("{}: {progress}", stage.name));
            }
        }
        bar.finish_and_clear();
        Ok(learner.into_weights())
    }
}

/// An epoch keeps its length: only a document's one example is replaced.
fn with_stand_ins<'a>(
    plain: &'a [Vec<Example>],
    varied: &'a [Option<Example>],
) -> Vec<&'a Example<'a>> {
    let examples = plain.iter().zip(varied).flat_map(|(plain, varied)| match varied {
        Some(varied) if plain.len() == 1 => std::slice::from_ref(varied),
        _ => plain,
    });
    examples.collect()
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
    let evaluation = Evaluation { find_entities: !on_relations, ..Evaluation::new(Precision::F32) };
    let (mut scores, _) = evaluation.run::<B::InnerBackend>(model(), gold, device)?;
    scores.by_relation.clear();
    Ok(Some(scores))
}
