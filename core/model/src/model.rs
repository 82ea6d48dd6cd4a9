use std::collections::BTreeMap;

use burn::prelude::*;

use crate::bert::Embeddings;
use crate::layers::Projection;
use crate::linker::Linker;
use crate::ncdre::NcDre;
use crate::tagger::Tagger;
use crate::weights::{self, Weights};
use crate::{Kernels, ModelConfig, Result, Rounded};

/// All that is learned. The path of fields to a parameter is its name in a model file.
#[derive(Module, Debug)]
pub struct Model<B: Backend> {
    pub embeddings: Embeddings<B>,
    pub tagger: Tagger<B>,
    pub linker: Linker<B>,
    pub ncdre: NcDre<B>,
}

/// How the large matrices are multiplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// The same on every back end, to 1e-4.
    F32,
    /// As stored, with their inputs rounded too. This is for the CPU, where it is much faster.
    Int8,
}

impl Precision {
    pub fn fastest_on<B: Kernels>() -> Self {
        if B::TAKES_BATCHES { Self::F32 } else { Self::Int8 }
    }
}

impl ModelConfig {
    /// A model with random weights, each drawn only when it is first used.
    pub fn init<B: Kernels>(&self, device: &B::Device) -> Model<B> {
        Model {
            embeddings: self.encoder.init_embeddings(device),
            tagger: Tagger::new(self, device),
            linker: Linker::new(self, device),
            ncdre: NcDre::new(self, device),
        }
    }
}

impl<B: Kernels> Model<B> {
    /// Strictly: a missing, extra or misshapen tensor is an error.
    pub(crate) fn load(
        config: &ModelConfig,
        (mut weights, mut rounded): (Weights, BTreeMap<String, Rounded>),
        precision: Precision,
        device: &B::Device,
    ) -> Result<Self> {
        let mut model = config.init::<B>(device);
        let names = weights::names(&model);
        let stored = &mut |id, shape: Shape| {
            let fits = rounded.get(&names[&id])?.shape() == shape.dims();
            fits.then(|| rounded.remove(&names[&id]))?
        };
        model.embeddings.keep_rounded(stored);
        if precision == Precision::Int8 {
            model.projections().for_each(|projection| projection.pack(stored));
        }
        weights.extend(rounded.into_iter().map(|(name, matrix)| (name, matrix.to_data())));
        weights::load(model, weights, device)
    }

    /// Lets the large products of training round their factors, where the back end gains by it.
    pub fn round_to_bf16(&mut self) {
        self.projections().for_each(Projection::round_to_bf16);
    }

    fn projections(&mut self) -> impl Iterator<Item = &mut Projection<B>> {
        self.tagger.bert.projections().into_iter().chain(self.ncdre.projections())
    }
}
