use burn::prelude::*;

use crate::Kernels;
use crate::ModelConfig;
use crate::bert::Embeddings;
use crate::linker::Linker;
use crate::ncdre::NcDre;
use crate::tagger::Tagger;

/// All that is learned. The path of fields to a parameter is its name in a model file.
#[derive(Module, Debug)]
pub struct Model<B: Backend> {
    pub embeddings: Embeddings<B>,
    pub tagger: Tagger<B>,
    pub linker: Linker<B>,
    pub ncdre: NcDre<B>,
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
