//! The linker's loss: binary cross-entropy on whether two names are one entity.

use std::collections::HashMap;

use anyhow::Result;
use burn::prelude::*;
use burn::tensor::activation::log_sigmoid;
use ncdre_document::Document;
use ncdre_kernels::{Kernels, floats};
use ncdre_model::coreference::{Candidate, Names};
use ncdre_model::{Model, ModelConfig};

/// A fixed divisor, about one document's candidates, gives every candidate the same weight.
const TYPICAL_CANDIDATES: f32 = 10.0;

pub struct Example<'a> {
    names: Names<'a>,
    /// For each candidate, 1 if its names share an entity and -1 if not.
    signs: Vec<f32>,
}

pub fn example<'a>(document: &'a Document, config: &ModelConfig) -> Result<Option<Example<'a>>> {
    let mentions = super::typed_mentions(document, config)?;
    let names = Names::new(&document.text, &mentions, config.entity_types.len());
    let entity_at: HashMap<_, _> = document.mentions().into_iter().collect();
    let entities = |name| names.mentions(name).iter().map(|span| entity_at[span]);
    let sign = |&Candidate { short, long }: &Candidate| {
        if entities(short).any(|a| entities(long).any(|b| a == b)) { 1.0 } else { -1.0 }
    };
    let signs: Vec<_> = names.candidates.iter().map(sign).collect();
    Ok((!signs.is_empty()).then_some(Example { names, signs }))
}

pub fn loss<B: Kernels>(batch: &[&Example], model: &Model<B>, device: &B::Device) -> Tensor<B, 1> {
    let candidates: Vec<_> = batch.iter().flat_map(|it| it.names.each_candidate()).collect();
    let odds = model.linker.forward(&candidates, device);
    let signs = floats(batch.iter().flat_map(|it| it.signs.clone()).collect(), odds.dims(), device);
    -log_sigmoid(odds * signs).sum() / TYPICAL_CANDIDATES
}
