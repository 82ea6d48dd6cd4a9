//! What each part of the model learns from one labelled document.

mod coreference;
mod heatmap;
mod mentions;
mod names;
mod relations;
mod threshold;
mod total;

use anyhow::{Context, Result, ensure};
use burn::prelude::*;
use ncdre_document::Document;
use ncdre_kernels::Kernels;
use ncdre_model::nn::Dropout;
use ncdre_model::{Model, ModelConfig, Tokenizer};
use serde::{Deserialize, Serialize};

pub use names::{Names, Wordings};
pub use relations::Settings as RelationSettings;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Objective {
    Relations(RelationSettings),
    Mentions {
        #[serde(default)]
        dropout: f32,
    },
    Entities,
}

pub enum Example<'a> {
    Relations(relations::Example),
    Mentions(mentions::Example),
    Entities(coreference::Example<'a>),
}

impl Objective {
    /// The document's examples: none if it has nothing to learn from, and several if it is long.
    pub fn examples<'a>(
        self,
        document: &'a Document,
        config: &ModelConfig,
        tokenizer: &Tokenizer,
    ) -> Result<Vec<Example<'a>>> {
        let build = || -> Result<Vec<_>> {
            Ok(match self {
                Self::Relations(settings) => {
                    let examples = relations::examples(document, settings, config, tokenizer)?;
                    examples.into_iter().map(Example::Relations).collect()
                }
                // Until a document is done, its mentions may be only the model's own guesses.
                _ if !document.done => Vec::new(),
                Self::Mentions { .. } => {
                    let examples = mentions::examples(document, config, tokenizer)?;
                    examples.into_iter().map(Example::Mentions).collect()
                }
                Self::Entities => Vec::from_iter(
                    coreference::example(document, config, tokenizer)?.map(Example::Entities),
                ),
            })
        };
        build().with_context(|| format!("the document {:?}", document.id))
    }

    /// The document's example, if it has exactly one. A coreference example borrows from its
    /// document, so it is never returned.
    pub(crate) fn only_example(
        self,
        document: &Document,
        config: &ModelConfig,
        tokenizer: &Tokenizer,
    ) -> Option<Example<'static>> {
        match <[_; 1]>::try_from(self.examples(document, config, tokenizer).ok()?).ok()? {
            [Example::Relations(example)] => Some(Example::Relations(example)),
            [Example::Mentions(example)] => Some(Example::Mentions(example)),
            [Example::Entities(_)] => None,
        }
    }

    pub(crate) fn check(self) -> Result<()> {
        let dropout = match self {
            Self::Relations(settings) => {
                ensure!(settings.negative_pairs != Some(0), "negative_pairs must be above 0");
                [settings.dropout, settings.encoder_dropout]
            }
            Self::Mentions { dropout } => [dropout; 2],
            Self::Entities => [0.0; 2],
        };
        ensure!(
            dropout.iter().all(|it| (0.0..1.0).contains(it)),
            "dropout must be from 0 to below 1"
        );
        Ok(())
    }

    /// The summed loss of a batch. Each example comes with the seed for its sampling and dropout.
    pub fn loss<B: Kernels>(
        self,
        batch: &[(&Example, u64)],
        relation_names: &Names,
        model: &Model<B>,
        device: &B::Device,
    ) -> Tensor<B, 1> {
        let (mut pairs, mut words, mut names) = (Vec::new(), Vec::new(), Vec::new());
        for &(example, seed) in batch {
            match example {
                Example::Relations(example) => pairs.push((example, seed)),
                Example::Mentions(example) => words.push(example),
                Example::Entities(example) => names.push(example),
            }
        }
        match self {
            Self::Relations(settings) => settings.loss(&pairs, relation_names, model, device),
            Self::Mentions { dropout } => {
                mentions::loss(&words, model, &mut Dropout::new([dropout; 2], batch[0].1))
            }
            Self::Entities => coreference::loss(&names, model, device),
        }
    }
}

impl Example<'_> {
    /// Multiplies the loss of each of its pairs by `weight`, if it is an example for relations.
    pub(crate) fn weighted(mut self, weight: f32) -> Self {
        if let Self::Relations(example) = &mut self {
            example.weight = weight;
        }
        self
    }

    /// The number of tokens that the encoder reads. A coreference example counts as 1.
    pub fn tokens(&self) -> usize {
        match self {
            Self::Relations(example) => example.tokens(),
            Self::Mentions(example) => example.tokens(),
            Self::Entities(_) => 1,
        }
    }
}
