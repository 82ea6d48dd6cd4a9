//! Runs the same short workload on any back end, so that results and speed can be compared.

use std::collections::HashMap;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use ncdre_document::Status;
use ncdre_engine::device_test;
use ncdre_kernels::backend::Cpu;
use ncdre_model::{ModelFile, Precision};
use ncdre_pipeline::{Options, Pipeline};
use pollster::block_on;

use crate::checkpoint::{Checkpoint, Origin};
use crate::data::{self, Corpus};
use crate::learner::{Learner, Trainable};
use crate::log::Step;
use crate::losses::{Objective, RelationSettings};
use crate::{Stage, relabel};

const MAX_DOCUMENTS: usize = 32;
const DOCUMENTS_PER_STEP: usize = 8;
/// Facts are collected down to this score. A fact that one device omits counts as having it.
const MIN_SCORE: f32 = 0.05;

pub struct DeviceCheck {
    /// The model as it was stored, with int8 weights.
    stored: ModelFile,
    /// The model with every weight in f32, as training needs it.
    model: ModelFile,
    /// A training stage whose documents were labelled by the model itself.
    stage: Stage,
    steps: usize,
}

pub struct Outcome {
    /// Each fact's score, by document, head, tail and relation.
    scores: HashMap<(usize, usize, usize, String), f32>,
    steps: Vec<Step>,
    /// The mean inference time for a document, after the shaders are compiled.
    pub reading_seconds: f64,
    /// The mean number of tokens in a training step.
    pub tokens_per_step: usize,
}

impl DeviceCheck {
    /// Prepares a check on the first documents of `file`, or else on made-up ones of 1 to 8
    /// `sentences`, each of about 64 tokens.
    pub fn new(
        model: ModelFile,
        file: Option<&Path>,
        sentences: usize,
        steps: usize,
    ) -> Result<Self> {
        let mut documents = match file {
            Some(path) => data::read_any(path)?,
            None => vec![
                device_test::document(sentences, &model.config.entity_types)?;
                DOCUMENTS_PER_STEP
            ],
        };
        documents.truncate(MAX_DOCUMENTS);
        let pipeline = Pipeline::<Cpu>::new(model.clone(), Precision::F32, &Default::default())?;
        for document in &mut documents {
            *document = block_on(pipeline.extract(document.clone(), Options::default(), |_| ()))?
                .into_document();
            document.facts.iter_mut().for_each(|fact| fact.status = Status::Confirmed);
            document.done = true;
        }
        // Dropout runs but drops next to nothing, because each back end draws different masks.
        let objective = Objective::Relations(RelationSettings {
            dropout: f32::MIN_POSITIVE,
            ..RelationSettings::for_finetuning()
        });
        let corpus = Corpus::new("the documents", documents);
        let stage = Stage::new("trial", objective, [steps, DOCUMENTS_PER_STEP], [("ncdre", 2e-5)]);
        let config = model.config.clone();
        Ok(Self {
            stored: model.clone(),
            model: relabel::carry_over(model, config, 0)?,
            stage: stage.with_data(vec![corpus], None),
            steps,
        })
    }

    pub fn run<B: Trainable>(&self, device: &B::Device) -> Result<Outcome> {
        let pipeline =
            Pipeline::<B::InnerBackend>::new(self.model.clone(), Precision::F32, device)?;
        let options = Options { threshold: MIN_SCORE, ..Options::default() };
        let (mut scores, mut reading_seconds) = (HashMap::new(), 0.0);
        for _warm_up_and_then_timed in 0..2 {
            let started = Instant::now();
            for (index, document) in self.stage.documents().enumerate() {
                let reading = block_on(pipeline.extract(document.clone(), options, |_| ()))?;
                for fact in reading.into_document().facts {
                    let key = (index, fact.head, fact.tail, fact.relation.id);
                    scores.insert(key, fact.score.unwrap_or(0.0));
                }
            }
            reading_seconds =
                started.elapsed().as_secs_f64() / self.stage.documents().count() as f64;
        }

        let examples = Vec::from_iter(self.stage.examples(&self.model)?.into_iter().flatten());
        ensure!(!examples.is_empty(), "the documents have no pair of entities");
        let tokens: usize = examples.iter().map(|example| example.tokens()).sum();
        let tokens_per_step = tokens / examples.len().div_ceil(DOCUMENTS_PER_STEP);
        let (origin, weights) = (Origin::default(), self.model.weights.clone());
        let state = Checkpoint { step: 0, origin, weights, moments: Default::default() };
        let mut learner = Learner::<B>::new(state, &self.stage, &self.model, device)?;
        let plan = (0..)
            .flat_map(|epoch| self.stage.steps(Vec::from_iter(&examples), examples.len(), epoch));
        let steps = plan.take(self.steps).map(|batches| learner.step(&batches, self.steps));
        let steps = steps.collect::<Result<_>>()?;
        // This comes last, so that every shader has been compiled even if the numbers are wrong.
        block_on(Pipeline::<B::InnerBackend>::checked(
            self.stored.clone(),
            Precision::F32,
            device,
        ))?;
        Ok(Outcome { scores, steps, reading_seconds, tokens_per_step })
    }
}

impl Outcome {
    /// The largest difference from `other` in a score.
    pub fn score_difference(&self, other: &Self) -> f64 {
        let score = |of: &Self, key| of.scores.get(key).copied().unwrap_or(MIN_SCORE);
        let keys = self.scores.keys().chain(other.scores.keys());
        keys.map(|key| (score(self, key) - score(other, key)).abs()).fold(0.0, f32::max).into()
    }

    /// The largest relative difference from `other` in a step's loss or its gradient's norm.
    pub fn training_difference(&self, other: &Self) -> f64 {
        let steps = self.steps.iter().zip(&other.steps);
        let pairs = steps.flat_map(|(a, b)| [(a.loss, b.loss), (a.gradient_norm, b.gradient_norm)]);
        pairs.map(|(a, b)| (a - b).abs() / a.abs().max(b.abs())).fold(0.0, f64::max)
    }

    /// The time of the first step, which compiles the shaders, and the median time of all steps.
    pub fn step_seconds(&self) -> [f64; 2] {
        let mut seconds: Vec<_> = self.steps.iter().map(|step| step.seconds).collect();
        let first = seconds[0];
        seconds.sort_by(f64::total_cmp);
        [first, seconds[(seconds.len() - 1) / 2]]
    }
}
