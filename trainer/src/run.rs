//! Takes a model through its stages, each from its checkpoint if it has one.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use ncdre_kernels::check_device;
use ncdre_model::weights::Weights;
use ncdre_model::{ModelFile, Precision};
use serde_json::{Value, json};

use crate::checkpoint::{self, CLEANING_VERSION, Checkpoint, Origin};
use crate::evaluate::Evaluation;
use crate::learner::{Learner, Trainable};
use crate::log::{Entry, Log};
use crate::losses::{Example, Objective};
use crate::scoring::Scores;
use crate::stage::Stage;

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(60);
/// Training runs at least this many times as long as saving takes, so a large model is saved less
/// often.
const TRAIN_TO_SAVE_TIME_RATIO: u32 = 20;
/// On a GPU an epoch may be faster than scoring and saving it, so those happen at most this often.
const MIN_GPU_SCORING_INTERVAL: Duration = Duration::from_secs(30);

pub struct Run {
    /// The initial model, with every weight in f32.
    pub model: ModelFile,
    /// Identifies where the initial weights came from, for comparison with a checkpoint.
    pub source: Value,
    pub seed: u64,
    pub stages: Vec<Stage>,
    /// Where checkpoints, logs and plots go.
    pub folder: PathBuf,
}

impl Run {
    /// Returns the trained model. `finished` is called after each stage with its name and model.
    pub fn train<B: Trainable>(
        &self,
        device: &B::Device,
        mut finished: impl FnMut(&str, &ModelFile) -> Result<()>,
    ) -> Result<ModelFile> {
        let named = |stage: &Stage| format!("stage {:?}", stage.name);
        // All data is checked first, so that a bad file for a late stage costs no training time.
        let check = |stage| self.batches_per_epoch(stage).with_context(|| named(stage));
        let counts: Vec<_> = self.stages.iter().map(check).collect::<Result<_>>()?;
        if !B::SHARES_HOST_MEMORY {
            let compared = self.model.compare_with_cpu::<B>(Precision::F32, device);
            pollster::block_on(compared).context("checking the GPU")?;
        }
        let _lock = self.lock()?;
        let (mut model, mut data_crc32) = (self.model.clone(), Vec::new());
        for (index, (stage, batches)) in self.stages.iter().zip(counts).enumerate() {
            data_crc32.push(stage.checksum());
            let recipe = json!({"source": self.source, "seed": self.seed, "model": model.config,
                "stages": self.stages[..=index]});
            // The round trip through text rounds floats as reading a checkpoint does.
            let recipe = serde_json::from_str(&recipe.to_string())?;
            let origin =
                Origin { recipe, data_crc32: data_crc32.clone(), cleaning: CLEANING_VERSION };
            model.weights = (self.train_stage::<B>(index, batches, origin, &model, device))
                .with_context(|| named(stage))?;
            finished(&stage.name, &model)?;
        }
        Ok(model)
    }

    /// Deletes the checkpoints, but not the logs or plots. Call it once the model is saved.
    pub fn remove_checkpoints(&self) -> Result<()> {
        Ok(self.stages.iter().try_for_each(|stage| fs::remove_file(self.checkpoint_path(stage)))?)
    }

    fn checkpoint_path(&self, stage: &Stage) -> PathBuf {
        checkpoint::path(&self.folder, &stage.name)
    }

    /// Checks the stage's data, and returns the number of batches in an epoch.
    fn batches_per_epoch(&self, stage: &Stage) -> Result<usize> {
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
        let mut state = Checkpoint::read(&path)?;
        // The built-in recipes of 0.1.0 have gained an `init`, which matters only before the first step.
        if let Some(init) = self.source.get("init").filter(|_| state.origin.is_from_first_release())
        {
            let source = state.origin.recipe.get_mut("source").and_then(Value::as_object_mut);
            source.map(|source| source.insert("init".to_owned(), init.clone()));
        }
        let has_same_data = state.origin.data_crc32 == origin.data_crc32;
        ensure!(
            state.origin.recipe == origin.recipe
                && (has_same_data || state.origin.cleaning != origin.cleaning),
            "{} comes from a different recipe or different data: delete it, or choose another \
             --run folder",
            path.display()
        );
        if !has_same_data {
            eprintln!(
                "{} is from a version that cleaned text differently, so its data cannot be checked: \
                 if you have changed the data, delete it",
                path.display()
            );
        }
        Ok(Checkpoint { origin, ..state })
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
        let steps_per_epoch = batches.div_ceil(stage.documents_per_step);
        let steps = steps_per_epoch * stage.epochs;
        let mut log = Log::open(&self.folder, &stage.name, state.step, steps)?;
        eprintln!("{}: {} of {steps} steps done", stage.name, state.step);
        if state.step == steps {
            return Ok(state.weights);
        }
        let pseudo_labelled = stage.pseudo_labelled::<B::InnerBackend>(model, device)?;
        let stage = pseudo_labelled.as_ref().unwrap_or(stage);
        let (original, augment) = (stage.examples(model)?, stage.augmenter(model)?);
        let mut learner = Learner::<B>::new(state, stage, model, device)?;
        let style = ProgressStyle::with_template("{wide_bar} step {pos} of {len}, {eta} left")?;
        let bar = ProgressBar::new(steps as u64).with_style(style);
        bar.set_position(learner.steps_done() as u64);
        bar.reset_eta();

        let (mut saved, mut scored, mut interval) =
            (Instant::now(), Instant::now(), CHECKPOINT_INTERVAL);
        for epoch in learner.steps_done() / steps_per_epoch..stage.epochs {
            let seed = self.seed.wrapping_add((index as u64) << 48 | (epoch as u64) << 24);
            let augmented = augment(seed);
            let plan = stage.steps(with_augmented(&original, &augmented), batches, seed);
            for step_batches in &plan[learner.steps_done() % steps_per_epoch..] {
                log.push(learner.step(step_batches, steps)?);
                bar.inc(1);
                let step = learner.steps_done();
                let is_due = B::SHARES_HOST_MEMORY || scored.elapsed() > MIN_GPU_SCORING_INTERVAL;
                let ends_epoch = step == steps || (step.is_multiple_of(steps_per_epoch) && is_due);
                if !ends_epoch && saved.elapsed() < interval {
                    continue;
                }
                let (checkpoint, progress) = (learner.checkpoint(), log.progress());
                check_device::<B::InnerBackend>(device)?;
                if ends_epoch {
                    let current =
                        || ModelFile { weights: checkpoint.weights.clone(), ..model.clone() };
                    if let Some(scores) = held_out::<B>(stage, step == steps, current, device)? {
                        bar.suspend(|| eprintln!("{}: held out\n{scores}", stage.name));
                        log.push(Entry::Scores { step, held_out: scores.to_json() });
                    }
                    scored = Instant::now();
                }
                // The log is written first, because resuming drops any entries past the checkpoint.
                let started = Instant::now();
                log.write()?;
                checkpoint.write(&self.checkpoint_path(stage))?;
                interval = CHECKPOINT_INTERVAL.max(started.elapsed() * TRAIN_TO_SAVE_TIME_RATIO);
                saved = Instant::now();
                bar.suspend(|| eprintln!("{}: {progress}", stage.name));
            }
        }
        bar.finish_and_clear();
        Ok(learner.into_weights())
    }
}

/// Swaps in the augmented example of each document that has exactly one example, so that every
/// epoch has the same length.
fn with_augmented<'a>(
    original: &'a [Vec<Example>],
    augmented: &'a [Option<Example>],
) -> Vec<&'a Example<'a>> {
    let examples =
        original.iter().zip(augmented).flat_map(|(original, augmented)| match augmented {
            Some(augmented) if original.len() == 1 => std::slice::from_ref(augmented),
            _ => original,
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
