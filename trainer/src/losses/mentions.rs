//! The tagger's loss: cross-entropy on each word's first piece.

use anyhow::Result;
use burn::prelude::*;
use burn::tensor::activation::log_softmax;
use ncdre_document::Document;
use ncdre_kernels::{Kernels, floats};
use ncdre_model::mentions::{TaggerInput, TypedSpan};
use ncdre_model::nn::Dropout;
use ncdre_model::{Model, ModelConfig, Tokenizer};

use super::total::total;

/// A fixed divisor, about one document's words, gives every word the same weight.
const TYPICAL_WORDS: f32 = 200.0;
/// A document with more word pieces is split, which bounds memory. No DocRED document has more.
const MAX_PIECES: usize = 1024;

#[derive(Default)]
pub struct Example {
    pieces: Vec<(usize, usize)>,
    first_pieces: Vec<usize>,
    tags: Vec<usize>,
}

pub fn examples(
    document: &Document,
    config: &ModelConfig,
    tokenizer: &Tokenizer,
) -> Result<Vec<Example>> {
    // The words come from the raw text, which is all that the tagger sees at inference.
    let input = TaggerInput::new(&document.text, &tokenizer.words(&document.raw())?);
    let tags = input.tags(&typed_mentions(document, config)?);
    let ends = input.first_pieces.iter().copied().skip(1).chain([input.pieces.len()]);
    let mut examples: Vec<Example> = Vec::new();
    for ((&start, end), tag) in input.first_pieces.iter().zip(ends).zip(tags) {
        if examples.last().is_none_or(|last| last.tokens() + end - start > MAX_PIECES) {
            examples.push(Example::default());
        }
        let example = examples.last_mut().expect("there is one now");
        example.first_pieces.push(example.pieces.len());
        example.pieces.extend(&input.pieces[start..end]);
        example.tags.push(tag);
    }
    Ok(examples)
}

pub fn loss<B: Kernels>(
    batch: &[&Example],
    model: &Model<B>,
    dropout: &mut Dropout,
) -> Tensor<B, 1> {
    let sequences: Vec<_> = batch.iter().map(|example| &example.pieces[..]).collect();
    let (logits, layout) = model.tagger.forward(&sequences, &model.embeddings, dropout);
    let [rows, tags] = logits.dims();
    let mut one_hot = vec![0.0; rows * tags];
    for (sequence, example) in batch.iter().enumerate() {
        for (&piece, tag) in example.first_pieces.iter().zip(&example.tags) {
            one_hot[layout.row(sequence, piece) * tags + tag] = 1.0;
        }
    }
    let one_hot = floats(one_hot, [rows, tags], &logits.device());
    -total(log_softmax(logits, 1) * one_hot) / TYPICAL_WORDS
}

impl Example {
    pub fn tokens(&self) -> usize {
        self.pieces.len()
    }
}

/// The true mentions, as a perfect tagger would give them.
pub fn typed_mentions(document: &Document, config: &ModelConfig) -> Result<Vec<TypedSpan>> {
    let typed = |(span, entity): (_, usize)| {
        Ok(TypedSpan { span, kind: config.entity_type_index(&document.entities()[entity].kind)? })
    };
    document.mentions().into_iter().map(typed).collect()
}
