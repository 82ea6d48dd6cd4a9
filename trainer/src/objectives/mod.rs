//! What each part of the model learns from one labelled document.

mod entities;
mod mentions;
mod relations;
mod threshold;

use anyhow::{Context, Result};
use burn::prelude::*;
use ncdre_document::Document;
use ncdre_model::tagger::TypedSpan;
use ncdre_model::{Kernels, Model, ModelConfig, Tokenizer};
use serde::{Deserialize, Serialize};

pub use relations::Settings as RelationSettings;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Objective {
    Relations(RelationSettings),
    Mentions,
    Entities,
}

pub enum Example<'a> {
    Relations(relations::Example),
    Mentions(mentions::Example),
    Entities(entities::Example<'a>),
}

impl Objective {
    /// None for a document with nothing to learn from, and several for a long one.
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
                Self::Mentions => {
                    let examples = mentions::examples(document, config, tokenizer)?;
                    examples.into_iter().map(Example::Mentions).collect()
                }
                Self::Entities => {
                    Vec::from_iter(entities::example(document, config)?.map(Example::Entities))
                }
            })
        };
        build().with_context(|| format!("the document {:?}", document.id))
    }

    pub(crate) fn check(self) -> Result<()> {
        if let Self::Relations(settings) = self { settings.check() } else { Ok(()) }
    }

    /// The sum over a batch of this objective's examples. Each has the seed of what is random in it.
    pub fn loss<B: Kernels>(
        self,
        batch: &[(&Example, u64)],
        model: &Model<B>,
        device: &B::Device,
    ) -> Tensor<B, 1> {
        let (mut pairs, mut words, mut losses) = (Vec::new(), Vec::new(), Vec::new());
        for &(example, seed) in batch {
            match example {
                Example::Relations(example) => pairs.push((example, seed)),
                Example::Mentions(example) => words.push(example),
                Example::Entities(example) => losses.push(example.loss(model, device)),
            }
        }
        match self {
            Self::Relations(settings) => losses = settings.losses(&pairs, model, device),
            Self::Mentions => losses = mentions::losses(&words, model, device),
            Self::Entities => {}
        }
        losses.into_iter().reduce(Tensor::add).expect("a batch has an example")
    }
}

impl Example<'_> {
    /// How many the encoder reads, and at least 1.
    pub fn tokens(&self) -> usize {
        match self {
            Self::Relations(example) => example.tokens(),
            Self::Mentions(example) => example.tokens(),
            Self::Entities(_) => 1,
        }
    }
}

/// The true mentions, as a perfect tagger would give them.
fn typed_mentions(document: &Document, config: &ModelConfig) -> Result<Vec<TypedSpan>> {
    let typed = |(span, entity): (_, usize)| {
        Ok(TypedSpan { span, kind: config.entity_type_index(&document.entities()[entity].kind)? })
    };
    document.mentions().into_iter().map(typed).collect()
}
