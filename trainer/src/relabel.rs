//! The weights that belong to a label: how they start, and how they move to a model with others.

use anyhow::{Context, Result};
use burn::prelude::*;
use ncdre_model::backend::Cpu;
use ncdre_model::ncdre::THRESHOLD_CLASS;
use ncdre_model::weights::{self, Weights};
use ncdre_model::{Extractor, ModelConfig, ModelFile, Precision, Tokenizer};

pub const CLASS_BIASES: &str = "ncdre.classifier.bilinear.bias";
const MARKERS: &str = "ncdre.encoder.markers";
/// About the log odds against a pair's having any relation. A threshold that starts there saves the
/// first few hundred steps.
const UNRELATED_ODDS: f32 = 2.4;
/// Until it is trained, the linker then joins only equal names.
const LINK_BIAS: f32 = -1.0;
/// About 1/√2, so that a sum of two embeddings is as long as one.
const MARKER_SCALE: f32 = 0.7;

pub fn new_weights(config: &ModelConfig, seed: u64) -> Result<Weights> {
    let device = Default::default();
    Cpu::seed(&device, seed);
    let mut weights = weights::collect(&config.init::<Cpu>(&device));
    let threshold = (UNRELATED_ODDS + (config.relations.len() as f32).ln()).round();
    values(&mut weights, CLASS_BIASES)?[THRESHOLD_CLASS] = threshold;
    values(&mut weights, "linker.output.bias")?[0] = LINK_BIAS;
    Ok(weights)
}

/// "CellLine" as "cell line".
pub fn words_of(kind: &str) -> String {
    let (mut words, mut after_lower) = (String::new(), false);
    for letter in kind.replace('_', " ").chars() {
        words.extend((after_lower && letter.is_uppercase()).then_some(' '));
        words.extend(letter.to_lowercase());
        after_lower = letter.is_lowercase();
    }
    words
}

/// A type's markers start as its `words` plus a bracket, which the encoder already understands.
pub fn start_markers(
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

/// `old` in f32, with the labels of `config`. A label that both have keeps its weights. If `old`
/// has no tagger and `config` has one, it starts as the first layers of NC-DRE's encoder.
pub fn carry_over(old: ModelFile, config: ModelConfig, seed: u64) -> Result<ModelFile> {
    // Loading is strict, so a tensor that is missing is not drawn anew below.
    Extractor::<Cpu>::new(old.clone(), Precision::F32, &Default::default())?;
    let mut known = old.weights;
    known.extend(old.rounded.into_iter().map(|(name, matrix)| (name, matrix.to_data())));
    let mut weights = new_weights(&config, seed)?;

    // For each new index along an axis, the old one.
    let kinds: Vec<_> =
        config.entity_types.iter().map(|it| old.config.entity_type_index(it).ok()).collect();
    let relations = config.relations.iter().map(|it| old.config.relation_index(&it.id).ok());
    let markers: Vec<_> =
        kinds.iter().flat_map(|it| [0, 1].map(|end| Some(2 * (*it)? + end))).collect();
    let after_first = |rest: &mut dyn Iterator<Item = Option<usize>>| {
        Vec::from_iter([Some(0)].into_iter().chain(rest.map(|index| Some(1 + index?))))
    };
    let (tags, mut classes) =
        (after_first(&mut markers.iter().copied()), after_first(&mut { relations }));
    if classes[1..].iter().all(Option::is_none) {
        // The old threshold knows only which pairs had none of the old relations.
        classes[THRESHOLD_CLASS] = None;
    }
    let old_kinds = old.config.entity_types.len();
    let one_hots = [0, old_kinds]
        .into_iter()
        .flat_map(|first| kinds.iter().map(move |it| Some(first + (*it)?)));
    let features: Vec<_> = one_hots
        .chain((2 * old_kinds..).map(Some))
        .take(weights["linker.hidden.weight"].shape[1])
        .collect();

    for (name, tensor) in &mut weights {
        let source = match name.strip_prefix("tagger.") {
            Some(rest) if old.config.tagger_layers == 0 => {
                known.get(&format!("ncdre.encoder.{rest}"))
            }
            _ => known.get(name),
        };
        let Some(source) = source else { continue };
        match name.as_str() {
            MARKERS => copy_along(0, &markers, source, tensor)?,
            "tagger.tags.weight" | "tagger.tags.bias" => copy_along(0, &tags, source, tensor)?,
            "linker.hidden.weight" => copy_along(1, &features, source, tensor)?,
            _ if name.starts_with("ncdre.classifier.bilinear") => {
                copy_along(0, &classes, source, tensor)?
            }
            _ => *tensor = source.clone(),
        }
    }
    let tokenizer = Tokenizer::from_json(&old.tokenizer)?;
    for (kind, name) in
        config.entity_types.iter().enumerate().filter(|(at, _)| kinds[*at].is_none())
    {
        start_markers(&mut weights, kind, &words_of(name), &tokenizer)?;
    }
    Ok(ModelFile { config, weights, rounded: Default::default(), ..old })
}

/// Index `i` of `to` along `axis` becomes index `sources[i]` of `from`, if there is one.
fn copy_along(
    axis: usize,
    sources: &[Option<usize>],
    from: &TensorData,
    to: &mut TensorData,
) -> Result<()> {
    let (inner, old_length) = (to.shape[axis + 1..].iter().product::<usize>(), from.shape[axis]);
    let blocks = to.as_mut_slice::<f32>()?.chunks_mut(sources.len() * inner);
    for (to, from) in blocks.zip(from.as_slice::<f32>()?.chunks(old_length * inner)) {
        for (to, source) in to.chunks_mut(inner).zip(sources) {
            source.inspect(|source| to.copy_from_slice(&from[source * inner..][..inner]));
        }
    }
    Ok(())
}

fn values<'a>(weights: &'a mut Weights, name: &str) -> Result<&'a mut [f32]> {
    Ok(weights.get_mut(name).with_context(|| format!("the model has no {name}"))?.as_mut_slice()?)
}
