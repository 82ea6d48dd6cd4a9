//! The weights of one stage on their device, and the step that trains them.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use burn::prelude::*;
use burn::tensor::backend::AutodiffBackend;
use ncdre_model::weights::{self, Weights, flatten};
use ncdre_model::{Error, Kernels, ModelConfig};
use rayon::prelude::*;

use crate::checkpoint::Checkpoint;
use crate::objectives::Example;
use crate::optimizer::{self, Tensors, Trained};
use crate::recipe::Stage;

/// Examples are sorted by cost within this many steps, so that no thread waits long for another.
const STEPS_SORTED_TOGETHER: usize = 32;

/// An example's index, and the seed of what is random in its loss.
pub type Draw = (usize, u64);

pub struct Learner<'a, B: AutodiffBackend> {
    config: &'a ModelConfig,
    device: &'a B::Device,
    frozen: Tensors<B::InnerBackend>,
    trained: BTreeMap<String, Trained<B::InnerBackend>>,
    /// Current in its step alone. [`Self::checkpoint`] brings the tensors up to date.
    state: Checkpoint,
}

/// Every step of a stage. It depends on the seed alone, so a resumed run takes the same ones.
pub fn plan(stage: &Stage, examples: &[Example], seed: u64) -> Vec<Vec<Draw>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let epoch = |_| {
        let mut draws: Vec<_> = (0..examples.len()).map(|index| (index, random.u64(..))).collect();
        random.shuffle(&mut draws);
        for pool in draws.chunks_mut(STEPS_SORTED_TOGETHER * stage.documents_per_step) {
            pool.sort_by_key(|&(index, _)| examples[index].cost());
        }
        let mut steps: Vec<_> = draws.chunks(stage.documents_per_step).map(<[_]>::to_vec).collect();
        random.shuffle(&mut steps);
        steps
    };
    (0..stage.epochs).flat_map(epoch).collect()
}

impl<'a, B: AutodiffBackend + Kernels> Learner<'a, B> {
    pub fn new(
        state: Checkpoint,
        stage: &Stage,
        config: &'a ModelConfig,
        device: &'a B::Device,
    ) -> Self {
        let (mut frozen, mut trained) = (Tensors::new(), BTreeMap::new());
        for (name, data) in &state.weights {
            let value = flatten(data.clone(), device);
            if let Some(peak_rate) = stage.rate(name) {
                let moments = state.moments.each_ref().map(|moments| match moments.get(name) {
                    Some(data) => flatten(data.clone(), device),
                    None => value.zeros_like(),
                });
                trained.insert(name.clone(), Trained { value, moments, peak_rate });
            } else {
                frozen.insert(name.clone(), value);
            }
        }
        Self { config, device, frozen, trained, state }
    }

    pub fn steps_done(&self) -> usize {
        self.state.step
    }

    /// Takes the next step of `plan`, with one thread for each example, and gives its mean loss.
    pub fn step(&mut self, plan: &[Vec<Draw>], examples: &[Example]) -> Result<f64> {
        let draws = &plan[self.state.step];
        let results: Vec<_> = (draws.par_iter())
            .map(|&(index, seed)| self.differentiate(&examples[index], seed))
            .collect::<Result<_>>()?;
        // Summed in a fixed order, so that the weights do not depend on the threads' timing.
        let (mut loss, mut sums) = (0.0, Tensors::new());
        for (example_loss, gradients) in results {
            loss += example_loss / draws.len() as f64;
            for (name, gradient) in gradients {
                let sum = match sums.remove(&name) {
                    Some(sum) => sum + gradient,
                    None => gradient,
                };
                sums.insert(name, sum);
            }
        }
        ensure!(!sums.is_empty(), "none of the parameters that have a rate serves this objective");
        let norm = optimizer::norm(&sums);
        ensure!(
            loss.is_finite() && norm.is_finite(),
            "the loss is not finite at step {}; the last checkpoint is kept",
            self.state.step + 1
        );
        optimizer::step(
            &mut self.trained,
            &sums,
            (draws.len(), norm),
            (self.state.step, plan.len()),
        );
        self.state.step += 1;
        Ok(loss)
    }

    pub fn checkpoint(&mut self) -> &Checkpoint {
        for (name, Trained { value, moments, .. }) in &self.trained {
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

    /// Each call makes leaves of its own: threads that shared them would share an autodiff lock.
    fn differentiate(
        &self,
        example: &Example,
        seed: u64,
    ) -> Result<(f64, Tensors<B::InnerBackend>)> {
        let leaf = |trained: &Trained<_>| Tensor::from_inner(trained.value.clone()).require_grad();
        let leaves: Tensors<B> =
            self.trained.iter().map(|(name, trained)| (name.clone(), leaf(trained))).collect();
        let model = weights::assign(self.config.init::<B>(self.device), |name, _| {
            (leaves.get(name).cloned())
                .or_else(|| self.frozen.get(name).cloned().map(Tensor::from_inner))
                .ok_or_else(|| Error::DamagedModel(format!("the tensor {name} is missing")))
        })?;
        let loss = example.loss(&model, seed, self.device);
        let mut gradients = loss.backward();
        let gradients = (leaves.into_iter())
            .filter_map(|(name, leaf)| Some((name, leaf.grad_remove(&mut gradients)?)))
            .collect();
        Ok((loss.into_scalar().elem(), gradients))
    }
}
