//! Compares a device with the CPU, on an input that spans several of a shader's tiles.
//!
//! Every layer runs the same shaders, so the first of each kind stands for all. That keeps the
//! CPU's part quick and small.

use std::collections::HashSet;

use ncdre_kernels::backend::Cpu;
use ncdre_kernels::{Kernels, all_to_host};

use super::ModelFile;
use crate::config::ModelConfig;
use crate::error::{Error, Result};
use crate::model::{Model, Precision};
use crate::ncdre::{Input, Mention, Token};
use crate::nn::Dropout;
use crate::weights;

/// The sequences' lengths in tokens. None fills a whole number of tiles, and two are padded.
const LENGTHS: [usize; 3] = [75, 157, 27];
/// The longest sequence then has 13 entities and 156 pairs.
const TOKENS_PER_MENTION: usize = 12;
const TOKENS_PER_SENTENCE: usize = 3 * TOKENS_PER_MENTION;
/// As a share of an output's largest value. It allows for the rounding of 16-bit products.
const TOLERANCE: f32 = 0.01;
const OUTPUTS: [&str; 4] = ["tags", "token vectors", "logits", "attention weights"];

type Outputs = [Vec<f32>; OUTPUTS.len()];

impl ModelFile {
    /// Fails unless `device` gives what the CPU does in f32, for a padded batch of made-up tokens.
    pub async fn compare_with_cpu<B: Kernels>(
        &self,
        precision: Precision,
        device: &B::Device,
    ) -> Result<()> {
        self.config.check()?;
        let inputs = LENGTHS.map(|length| input(length, &self.config));
        let expected =
            outputs(self.first_layers::<Cpu>(Precision::F32, &Default::default())?, &inputs)
                .await?;
        let given = outputs(self.first_layers::<B>(precision, device)?, &inputs).await?;
        for ((name, expected), given) in OUTPUTS.iter().zip(expected).zip(given) {
            let largest = expected.iter().fold(0.0, |largest, value| value.abs().max(largest));
            let error = expected.iter().zip(&given).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
            if expected.len() != given.len() || error > TOLERANCE * largest {
                let cause = format!("its {name} differ from the CPU's by {error:.3}");
                return Err(Error::Device(cause));
            }
        }
        Ok(())
    }

    fn first_layers<B: Kernels>(
        &self,
        precision: Precision,
        device: &B::Device,
    ) -> Result<Model<B>> {
        let mut config = self.config.clone();
        for layers in
            [&mut config.encoder.layers, &mut config.tagger_layers, &mut config.decoder_layers]
        {
            *layers = 1.min(*layers);
        }
        let names = weights::names(&config.init::<Cpu>(&Default::default()));
        let names: HashSet<_> = names.into_values().collect();
        let weights = self.weights.iter().filter(|(name, _)| names.contains(*name));
        let quantised = self.quantised.iter().filter(|(name, _)| names.contains(*name));
        Model::load(
            &config,
            weights.map(|(name, data)| (name.clone(), data.clone())).collect(),
            quantised.map(|(name, matrix)| (name.clone(), matrix.clone())).collect(),
            precision,
            device,
        )
    }
}

fn input(length: usize, config: &ModelConfig) -> Input {
    let piece = |at: usize| Token::Piece((at + length) * 2003 % config.encoder.vocabulary);
    let mut tokens: Vec<_> = (0..length).map(piece).collect();
    let markers = (0..length - 2).step_by(TOKENS_PER_MENTION).enumerate();
    let mention =
        |(entity, marker)| Mention { marker, sentence: marker / TOKENS_PER_SENTENCE, entity };
    let mentions: Vec<_> = markers.map(mention).collect();
    for &Mention { marker, .. } in &mentions {
        (tokens[marker], tokens[marker + 2]) = (Token::Open(0), Token::Close(0));
    }
    let starts = (0..length).step_by(TOKENS_PER_SENTENCE);
    let sentences = starts.map(|start| start..length.min(start + TOKENS_PER_SENTENCE)).collect();
    Input { tokens, sentences, mentions }
}

/// The outputs without their padding, which are the same however the inputs are batched.
async fn outputs<B: Kernels>(model: Model<B>, inputs: &[Input]) -> Result<Outputs> {
    let mut all = Outputs::default();
    for batch in inputs.chunks(if B::PREFERS_BATCHES { inputs.len() } else { 1 }) {
        let cased = Vec::from_iter(batch.iter().map(cased_pieces));
        let runs = Vec::from_iter(cased.iter().map(Vec::as_slice));
        let (tags, layout) = model.tagger.forward(&runs, &model.embeddings, &mut Dropout::off());

        let encoding =
            model.ncdre.encode(&Vec::from_iter(batch), &model.embeddings, &mut Dropout::off());
        let pairs = Vec::from_iter(batch.iter().map(all_pairs));
        let output =
            model.ncdre.classify(&encoding, &Vec::from_iter(pairs.iter().map(Vec::as_slice)));
        let (encoded, [_, padded]) = (encoding.encoded, output.attention.dims());
        let tokens = encoded.layout.unpad(encoded.tokens);
        let mut parts =
            all_to_host(vec![layout.unpad(tags), tokens, output.logits, output.attention]).await?;

        let attention = parts.pop().expect("it was the last");
        let lengths = (batch.iter().zip(&pairs))
            .flat_map(|(input, pairs)| std::iter::repeat_n(input.tokens.len(), pairs.len()));
        let rows = attention.chunks(padded).zip(lengths).flat_map(|(row, length)| &row[..length]);
        parts.push(rows.copied().collect());
        all.iter_mut().zip(parts).for_each(|(all, part)| all.extend(part));
    }
    Ok(all)
}

fn cased_pieces(input: &Input) -> Vec<(usize, usize)> {
    let piece = |token: &Token| if let Token::Piece(piece) = *token { piece } else { 0 };
    input.tokens.iter().map(piece).map(|piece| (piece, piece % 2)).collect()
}

fn all_pairs(input: &Input) -> Vec<[usize; 2]> {
    let count = input.mentions.len();
    let pairs = (0..count).flat_map(|head| (0..count).map(move |tail| [head, tail]));
    pairs.filter(|[head, tail]| head != tail).collect()
}
