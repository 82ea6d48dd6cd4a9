//! A fixed input whose answer each model file stores, to check a device against the CPU.
//!
//! The input is part of the file format: changing it fails every stored model.

use crate::Kernels;
use crate::layers::all_to_host;
use crate::ncdre::{Input, Mention, Token};
use crate::{Dropout, Error, Model, ModelConfig, Result};

/// Far above rounding differences between devices, and far below what a failed shader does.
const TOLERANCE: f32 = 0.01;

pub(crate) async fn compute<B: Kernels>(
    model: &Model<B>,
    config: &ModelConfig,
) -> Result<Vec<f32>> {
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

pub(crate) fn compare(answer: &[f32], known: &[f32]) -> Result<()> {
    let worst = answer.iter().zip(known).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
    if answer.len() == known.len() && worst <= TOLERANCE {
        Ok(())
    } else {
        Err(Error::Device(format!("it failed the known-answer check, by {worst:.3}")))
    }
}
