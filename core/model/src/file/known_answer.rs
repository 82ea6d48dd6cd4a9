//! A fixed input whose answer each model file stores, to check a device against the CPU.
//!
//! The input is part of the file format: changing it fails every stored model. It goes through
//! every weight, but is smaller than a shader's tile, so `device_check.rs` adds a larger one.

use ncdre_kernels::{Kernels, all_to_host};
use serde::{Deserialize, Serialize};

use crate::config::ModelConfig;
use crate::error::{Error, Result};
use crate::model::{Model, Precision};
use crate::ncdre::{Input, Mention, Token};
use crate::nn::Dropout;

/// This is far above rounding differences between devices, and far below a failed shader's error.
const TOLERANCE: f32 = 0.01;
/// The same for a GPU that may multiply in f16.
const F16_TOLERANCE: f32 = 0.1;

/// The CPU's outputs for the fixed input.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct KnownAnswer(Vec<f32>);

impl KnownAnswer {
    pub(super) async fn compute(model: &Model<impl Kernels>, config: &ModelConfig) -> Result<Self> {
        outputs(model, config).await.map(Self)
    }

    /// Fails if `model` gives another answer on its device.
    pub async fn check(
        &self,
        model: &Model<impl Kernels>,
        config: &ModelConfig,
        precision: Precision,
    ) -> Result<()> {
        let tolerance = if precision == Precision::F32 { TOLERANCE } else { F16_TOLERANCE };
        let answer = outputs(model, config).await?;
        let max_error = answer.iter().zip(&self.0).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        if answer.len() == self.0.len() && max_error <= tolerance {
            Ok(())
        } else {
            Err(Error::Device(format!("it failed the known-answer check, by {max_error:.3}")))
        }
    }
}

async fn outputs<B: Kernels>(model: &Model<B>, config: &ModelConfig) -> Result<Vec<f32>> {
    let pieces: Vec<_> = (1..=8).map(|index| index * 2003 % config.encoder.vocabulary).collect();
    let mut tokens: Vec<_> = pieces.iter().copied().map(Token::Piece).collect();
    let mentions = [(0, 0, 0), (4, 0, 1), (9, 1, 0)];
    for (marker, ..) in mentions {
        tokens.insert(marker, Token::Open(0));
        tokens.insert(marker + 2, Token::Close(0));
    }
    let mentions = mentions.map(|(marker, sentence, entity)| Mention { marker, sentence, entity });
    let input = Input { tokens, sentences: vec![0..8, 8..14], mentions: mentions.into() };

    let cased: Vec<_> = pieces.iter().map(|&piece| (piece, piece % 2)).collect();
    let (tags, layout) = model.tagger.forward(&[&cased], &model.embeddings, &mut Dropout::off());
    let encoding = model.ncdre.encode(&[&input], &model.embeddings, &mut Dropout::off());
    let pairs = model.ncdre.classify(&encoding, &[&[[0, 1], [1, 0]]]);
    let parts = all_to_host(vec![layout.unpad(tags), pairs.logits, pairs.attention]).await?;
    let attention = parts[2].chunks(parts[2].len() / 2).flat_map(|row| &row[..input.tokens.len()]);
    Ok(parts[..2].iter().flatten().chain(attention).copied().collect())
}
