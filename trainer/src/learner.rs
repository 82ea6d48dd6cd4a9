//! The weights of one stage on their device, and the step that trains them.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::{Result, ensure};
use burn::prelude::*;
use burn::tensor::backend::AutodiffBackend;
use ncdre_kernels::{AdamKernels, Kernels, check_device};
use ncdre_model::nn::tokens_that_fit;
use ncdre_model::weights::{self, Weights, flatten};
use ncdre_model::{Error, ModelConfig, ModelFile};

use crate::batching::Batch;
use crate::checkpoint::Checkpoint;
use crate::evaluate::par_map;
use crate::log::Step;
use crate::losses::{Example, Names, Objective};
use crate::optimizer::{self, Parameter, Tensors};
use crate::stage::Stage;

/// The most tokens in a merged GPU batch, padding included. A larger step accumulates gradients
/// over several batches, which bounds its memory.
const TOKENS_PER_BATCH: usize = 8192;

/// A back end that the model trains on.
pub trait Trainable: AutodiffBackend<InnerBackend: Kernels + AdamKernels> + Kernels {}

impl<B: AutodiffBackend<InnerBackend: Kernels + AdamKernels> + Kernels> Trainable for B {}

pub struct Learner<'a, B: AutodiffBackend> {
    objective: Objective,
    names: Names,
    bf16: bool,
    config: &'a ModelConfig,
    device: &'a B::Device,
    frozen: Tensors<B::InnerBackend>,
    trained: BTreeMap<String, Parameter<B::InnerBackend>>,
    /// Only `state.step` is kept current. [`Self::checkpoint`] copies the tensors back into it.
    state: Checkpoint,
}

impl<'a, B: Trainable> Learner<'a, B> {
    pub fn new(
        state: Checkpoint,
        stage: &Stage,
        model: &'a ModelFile,
        device: &'a B::Device,
    ) -> Result<Self> {
        let (mut frozen, mut trained) = (Tensors::new(), BTreeMap::new());
        for (name, data) in &state.weights {
            let value = flatten(data.clone(), device);
            if let Some(peak_rate) = stage.rate(name) {
                let [mean, square] =
                    state.moments.each_ref().map(|moments| match moments.get(name) {
                        Some(data) => flatten(data.clone(), device),
                        None => value.zeros_like(),
                    });
                trained.insert(name.clone(), Parameter { state: [value, mean, square], peak_rate });
            } else {
                frozen.insert(name.clone(), value);
            }
        }
        Ok(Self {
            objective: stage.objective,
            names: stage.names(model)?,
            bf16: stage.bf16,
            config: &model.config,
            device,
            frozen,
            trained,
            state,
        })
    }

    pub fn steps_done(&self) -> usize {
        self.state.step
    }

    /// Takes the next of `steps` steps. On the CPU each of its batches gets a thread.
    pub fn step(&mut self, batches: &[Batch], steps: usize) -> Result<Step> {
        let started = Instant::now();
        let tokens = TOKENS_PER_BATCH.min(tokens_that_fit::<B::InnerBackend>(self.device));
        let merged = B::PREFERS_BATCHES.then(|| merge(batches, tokens)).flatten();
        let threads = if B::SCALES_WITH_THREADS { rayon::current_num_threads() } else { 1 };

        let (mut loss, mut sums) = (0.0, Tensors::new());
        for chunk in merged.as_deref().unwrap_or(batches).chunks(threads) {
            // Gradients are summed in a fixed order, so the weights do not depend on thread timing.
            for (batch_loss, gradients) in
                par_map::<B, _, _>(chunk, |it| self.loss_and_gradients(it))?
            {
                loss += batch_loss / batches.len() as f64;
                optimizer::add(&mut sums, gradients);
            }
        }
        ensure!(!sums.is_empty(), "none of the parameters that have a rate serves this objective");
        let norm = optimizer::norm(&sums);
        check_device::<B::InnerBackend>(self.device)?;
        ensure!(
            loss.is_finite() && norm.is_finite(),
            "the loss is not finite at step {}; the last checkpoint is kept",
            self.state.step + 1
        );
        optimizer::step(&mut self.trained, &sums, (batches.len(), norm), (self.state.step, steps));
        check_device::<B::InnerBackend>(self.device)?;
        self.state.step += 1;
        let (gradient_norm, seconds) =
            (norm / batches.len() as f64, started.elapsed().as_secs_f64());
        Ok(Step { step: self.state.step, loss, gradient_norm, seconds })
    }

    pub fn checkpoint(&mut self) -> &Checkpoint {
        for (name, Parameter { state: [value, moments @ ..], .. }) in &self.trained {
            self.state
                .weights
                .entry(name.clone())
                .and_modify(|data| data.bytes = value.to_data().bytes);
            for (stored, moment) in self.state.moments.iter_mut().zip(moments) {
                stored.insert(name.clone(), moment.to_data());
            }
        }
        &self.state
    }

    pub fn into_weights(mut self) -> Weights {
        self.checkpoint();
        self.state.weights
    }

    /// Each call makes its own leaf tensors, because threads that shared them would contend for an
    /// autodiff lock.
    fn loss_and_gradients(
        &self,
        batch: &[(&Example, u64)],
    ) -> Result<(f64, Tensors<B::InnerBackend>)> {
        let leaf =
            |trained: &Parameter<_>| Tensor::from_inner(trained.state[0].clone()).require_grad();
        let leaves: Tensors<B> =
            self.trained.iter().map(|(name, trained)| (name.clone(), leaf(trained))).collect();
        let mut model = weights::assign(self.config.init::<B>(self.device), |name, _| {
            (leaves.get(name).cloned())
                .or_else(|| self.frozen.get(name).cloned().map(Tensor::from_inner))
                .ok_or_else(|| Error::DamagedModel(format!("the tensor {name} is missing")))
        })?;
        if self.bf16 {
            model.use_mixed_precision();
        }
        let loss = self.objective.loss(batch, &self.names, &model, self.device);
        let mut gradients = loss.backward();
        let gradients = (leaves.into_iter())
            .filter_map(|(name, leaf)| Some((name, leaf.grad_remove(&mut gradients)?)))
            .collect();
        Ok((loss.into_scalar().elem(), gradients))
    }
}

/// Merges a step's single-example batches, which have similar lengths, into batches for a GPU.
/// Returns `None` if the examples are already packed.
fn merge<'a>(step: &[Batch<'a>], tokens: usize) -> Option<Vec<Batch<'a>>> {
    let examples = step.concat();
    let longest = examples.iter().map(|(example, _)| example.tokens()).max()?;
    let batches = examples.chunks((tokens / longest).max(1));
    (examples.len() == step.len()).then(|| batches.map(<[_]>::to_vec).collect())
}
