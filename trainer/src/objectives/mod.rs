//! What each part of the model learns from one labelled document.

mod entities;
mod mentions;
mod relations;

use anyhow::{Context, Result};
use burn::prelude::*;
use ncdre_document::Document;
use ncdre_model::tagger::TypedSpan;
use ncdre_model::{Kernels, Model, ModelConfig, Tokenizer};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Objective {
    Relations(relations::Settings),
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
                Self::Mentions => Vec::from_iter(
                    mentions::example(document, config, tokenizer)?.map(Example::Mentions),
                ),
                Self::Entities => {
                    Vec::from_iter(entities::example(document, config)?.map(Example::Entities))
                }
            })
        };
        build().with_context(|| format!("the document {:?}", document.id))
    }
}

impl Example<'_> {
    /// Roughly how long it takes, in a unit of the objective's own.
    pub fn cost(&self) -> usize {
        match self {
            Self::Relations(example) => example.tokens(),
            Self::Mentions(example) => example.tokens(),
            Self::Entities(_) => 1,
        }
    }

    /// `seed` decides all that is random in it.
    pub fn loss<B: Kernels>(
        &self,
        model: &Model<B>,
        seed: u64,
        device: &B::Device,
    ) -> Tensor<B, 1> {
        match self {
            Self::Relations(example) => example.loss(model, seed, device),
            Self::Mentions(example) => example.loss(model, device),
            Self::Entities(example) => example.loss(model, device),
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
