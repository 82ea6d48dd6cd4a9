//! The coreference loss: binary cross-entropy on each link from a mention to a longer name.

use std::collections::HashMap;

use anyhow::Result;
use burn::prelude::*;
use burn::tensor::activation::log_sigmoid;
use ncdre_document::Document;
use ncdre_kernels::{Kernels, floats};
use ncdre_model::coreference::{Link, Names};
use ncdre_model::{Model, ModelConfig, Tokenizer};

/// A fixed divisor, about one document's links, gives every link the same weight.
const TYPICAL_LINKS: f32 = 10.0;

pub struct Example<'a> {
    names: Names<'a>,
    /// For each link, 1 if its two ends corefer and -1 if they do not.
    signs: Vec<f32>,
}

pub fn example<'a>(
    document: &'a Document,
    config: &ModelConfig,
    tokenizer: &Tokenizer,
) -> Result<Option<Example<'a>>> {
    let mentions = super::mentions::typed_mentions(document, config)?;
    let names = Names::new(&document.text, tokenizer.words(&document.raw())?, &mentions, config);
    let entity_at: HashMap<_, _> = document.mentions().into_iter().collect();
    let sign = |Link { candidate, mention }: &Link| {
        let holds =
            names.mentions(candidate.long).iter().any(|it| entity_at[it] == entity_at[mention]);
        if holds { 1.0 } else { -1.0 }
    };
    let signs: Vec<_> = names.links.iter().map(sign).collect();
    Ok((!signs.is_empty()).then_some(Example { names, signs }))
}

pub fn loss<B: Kernels>(batch: &[&Example], model: &Model<B>, device: &B::Device) -> Tensor<B, 1> {
    let links: Vec<_> = batch.iter().flat_map(|it| it.names.each_link()).collect();
    let logits = model.linker.forward(&links, &model.embeddings, device);
    let signs =
        floats(batch.iter().flat_map(|it| it.signs.clone()).collect(), logits.dims(), device);
    -log_sigmoid(logits * signs).sum() / TYPICAL_LINKS
}
