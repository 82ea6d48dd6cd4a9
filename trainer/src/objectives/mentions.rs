//! The tagger's loss: cross-entropy on each word's first piece.

use anyhow::Result;
use burn::prelude::*;
use burn::tensor::activation::log_softmax;
use ncdre_document::Document;
use ncdre_model::tagger::TaggerInput;
use ncdre_model::{Kernels, Model, ModelConfig, Tokenizer, indices};

/// A fixed divisor, about one document's words, gives every word the same weight.
const TYPICAL_WORDS: f32 = 200.0;

pub struct Example {
    input: TaggerInput,
    tags: Vec<usize>,
}

pub fn example(
    document: &Document,
    config: &ModelConfig,
    tokenizer: &Tokenizer,
) -> Result<Option<Example>> {
    // The words are those of the raw text, which is all that the tagger sees in use.
    let input = TaggerInput::new(&document.text, &tokenizer.words(&document.raw())?);
    let tags = input.tags(&super::typed_mentions(document, config)?);
    Ok((!tags.is_empty()).then_some(Example { input, tags }))
}

impl Example {
    pub fn tokens(&self) -> usize {
        self.input.pieces.len()
    }

    pub fn loss<B: Kernels>(&self, model: &Model<B>, device: &B::Device) -> Tensor<B, 1> {
        let logits = model.tagger.forward(&self.input.pieces, &model.embeddings);
        let by_word = logits.select(0, indices(self.input.first_pieces.iter().copied(), device));
        let tags = indices(self.tags.iter().copied(), device).unsqueeze_dim(1);
        -log_softmax(by_word, 1).gather(1, tags).sum() / TYPICAL_WORDS
    }
}
