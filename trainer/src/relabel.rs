//! Initialises the weights that depend on the labels, in a new model or one whose labels change.

use anyhow::{Context, Result};
use burn::prelude::*;
use ncdre_kernels::backend::Cpu;
use ncdre_model::ncdre::{CLASS_BIASES, THRESHOLD_CLASS};
use ncdre_model::weights::{self, Weights};
use ncdre_model::{ModelConfig, ModelFile, Precision, Tokenizer};
use ncdre_pipeline::Pipeline;

const MARKERS: &str = "ncdre.encoder.markers";
/// About the log odds that a pair has no relation. Starting the threshold's bias from this prior
/// saves the first few hundred steps.
const UNRELATED_LOG_ODDS: f32 = 2.4;
/// With this initial bias, an untrained coreference scorer joins only identical names.
const LINK_BIAS: f32 = -1.0;
/// This is about 1/√2, so that the scaled sum of two embeddings has the norm of one.
const MARKER_SCALE: f32 = 0.7;

pub fn new_weights(config: &ModelConfig, seed: u64) -> Result<Weights> {
    let device = Default::default();
    Cpu::seed(&device, seed);
    let mut weights = weights::collect(&config.init::<Cpu>(&device));
    let threshold = (UNRELATED_LOG_ODDS + (config.relations.len() as f32).ln()).round();
    values(&mut weights, CLASS_BIASES)?[THRESHOLD_CLASS] = threshold;
    values(&mut weights, "linker.output.bias")?[0] = LINK_BIAS;
    Ok(weights)
}

/// Spells an entity type as lower-case words, such as "cell line" for "CellLine".
pub fn words_of(kind: &str) -> String {
    let (mut words, mut after_lower) = (String::new(), false);
    for letter in kind.replace('_', " ").chars() {
        words.extend((after_lower && letter.is_uppercase()).then_some(' '));
        words.extend(letter.to_lowercase());
        after_lower = letter.is_lowercase();
    }
    words
}

/// Initialises an entity type's two markers to the embedding of `words` plus that of a bracket,
/// both of which the pretrained encoder knows.
pub fn init_markers(
    weights: &mut Weights,
    kind: usize,
    words: &str,
    tokenizer: &Tokenizer,
) -> Result<()> {
    let table = weights.get("embeddings.table").context("the model has no embeddings")?;
    let (width, table) = (table.shape[1], table.as_slice::<f32>()?);
    let embedding = |words: &str| -> Result<Vec<f32>> {
        let pieces = tokenizer.pieces(words)?;
        let sum = |column| pieces.iter().map(|piece| table[piece * width + column]).sum::<f32>();
        Ok((0..width).map(|column| sum(column) / (pieces.len().max(1) as f32).sqrt()).collect())
    };
    let mut markers = Vec::new();
    for bracket in ["[", "]"] {
        let parts = embedding(words)?.into_iter().zip(embedding(bracket)?);
        markers.extend(parts.map(|(word, bracket)| MARKER_SCALE * (word + bracket)));
    }
    values(weights, MARKERS)?[2 * kind * width..][..2 * width].copy_from_slice(&markers);
    Ok(())
}

/// Returns `old` in f32, with the labels of `config`. A label that both have keeps its weights. If
/// only `config` has a tagger, it starts as a copy of the first layers of NC-DRE's encoder.
pub fn carry_over(old: ModelFile, config: ModelConfig, seed: u64) -> Result<ModelFile> {
    // The strict loader rejects a missing tensor, which would otherwise be left random below.
    Pipeline::<Cpu>::new(old.clone(), Precision::F32, &Default::default())?;
    let mut known = old.weights;
    known.extend(old.quantised.into_iter().map(|(name, matrix)| (name, matrix.to_data())));
    let mut weights = new_weights(&config, seed)?;

    for (name, tensor) in &mut weights {
        let source = match name.strip_prefix("tagger.") {
            Some(rest) if old.config.tagger_layers == 0 => {
                known.get(&format!("ncdre.encoder.{rest}"))
            }
            _ => known.get(name),
        };
        source.inspect(|source| config.carry_over(&old.config, name, source, tensor));
    }
    let tokenizer = Tokenizer::from_json(&old.tokenizer)?;
    for (kind, name) in config
        .entity_types
        .iter()
        .enumerate()
        .filter(|(_, kind)| !old.config.entity_types.contains(kind))
    {
        init_markers(&mut weights, kind, &words_of(name), &tokenizer)?;
    }
    Ok(ModelFile { config, weights, quantised: Default::default(), ..old })
}

fn values<'a>(weights: &'a mut Weights, name: &str) -> Result<&'a mut [f32]> {
    Ok(weights.get_mut(name).with_context(|| format!("the model has no {name}"))?.as_mut_slice()?)
}
