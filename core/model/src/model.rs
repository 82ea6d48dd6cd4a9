use std::collections::BTreeMap;

use burn::prelude::*;
use ncdre_kernels::{Kernels, QuantisedMatrix};

use crate::config::ModelConfig;
use crate::coreference::{self, Coreference};
use crate::encoder::Embeddings;
use crate::error::Result;
use crate::mentions::{self, Tagger};
use crate::ncdre::{self, NcDre};
use crate::nn::{Projection, VisitProjections, visit_projections};
use crate::relabel::LabelMap;
use crate::weights::{self, Weights};

/// All learned parameters. The path of fields to a parameter is its name in a model file.
#[derive(Module, Debug)]
pub struct Model<B: Backend> {
    pub embeddings: Embeddings<B>,
    pub tagger: Tagger<B>,
    /// Model files and recipes call the coreference scorer the linker.
    pub linker: Coreference<B>,
    pub ncdre: NcDre<B>,
}

visit_projections!(Model: tagger, ncdre);

/// How the large matrices are multiplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// All arithmetic is in f32. Every back end then gives the same results, to 1e-4.
    F32,
    /// Weights stay int8, and inputs are quantised too. This is much faster on the CPU. A GPU
    /// instead rounds the inputs of its large products to f16, if it has that type.
    Int8,
}

impl Precision {
    pub fn fastest_on<B: Kernels>() -> Self {
        if B::PREFERS_INT8 { Self::Int8 } else { Self::F32 }
    }
}

impl ModelConfig {
    /// A model with random weights, each drawn only when it is first used.
    pub fn init<B: Kernels>(&self, device: &B::Device) -> Model<B> {
        Model {
            embeddings: self.encoder.init_embeddings(device),
            tagger: Tagger::new(self, device),
            linker: Coreference::new(self, device),
            ncdre: NcDre::new(self, device),
        }
    }

    /// Copies the parameter `name` from a model with the config `old` into `new`, its tensor in
    /// this model, matching labels by name. The entries of labels that `old` lacks are left
    /// unchanged.
    pub fn carry_over(&self, old: &Self, name: &str, from: &TensorData, new: &mut TensorData) {
        let labels = LabelMap::new(old, self);
        let reindexing = match name.split_once('.') {
            Some(("tagger", parameter)) => mentions::reindexing(parameter, &labels),
            Some(("linker", parameter)) => coreference::reindexing(parameter, &labels),
            Some(("ncdre", parameter)) => ncdre::reindexing(parameter, &labels),
            _ => None,
        };
        match reindexing {
            Some(reindexing) => reindexing.copy(from, new),
            None => *new = from.clone(),
        }
    }
}

impl<B: Kernels> Model<B> {
    /// Builds a model from its weights. A missing, extra or misshapen tensor is an error.
    pub fn load(
        config: &ModelConfig,
        mut weights: Weights,
        mut quantised: BTreeMap<String, QuantisedMatrix>,
        precision: Precision,
        device: &B::Device,
    ) -> Result<Self> {
        let mut model = config.init::<B>(device);
        let names = weights::names(&model);
        let stored = &mut |id, shape: Shape| {
            let fits = quantised.get(&names[&id])?.shape() == shape.dims();
            fits.then(|| quantised.remove(&names[&id]))?
        };
        model.embeddings.keep_quantised(stored);
        if B::INT8_SHADERS.is_some() {
            let biases = |id, shape: Shape| {
                weights.get(&names[&id]).filter(|it| it.shape == shape)?.as_slice().ok()
            };
            let allows_f16 = precision == Precision::Int8;
            model.visit_groups(&mut |group| {
                Projection::upload(group, stored, &biases, allows_f16, device);
            });
        } else if precision == Precision::Int8 {
            model.visit_projections(&mut |projection| projection.pack(stored));
        }
        weights.extend(quantised.into_iter().map(|(name, matrix)| (name, matrix.to_data())));
        weights::load(model, weights, device)
    }

    /// Turns on mixed precision for training: the large projections may use 16-bit operands.
    pub fn use_mixed_precision(&mut self) {
        self.visit_projections(&mut Projection::use_mixed_precision);
    }
}
