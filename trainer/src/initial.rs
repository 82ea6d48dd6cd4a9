//! The model that a recipe starts from: a pretrained encoder, and new weights round it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use burn::prelude::*;
use ncdre_document::Relation;
use ncdre_model::backend::Cpu;
use ncdre_model::ncdre::THRESHOLD_CLASS;
use ncdre_model::weights::{self, Weights};
use ncdre_model::{ModelConfig, ModelFile, Pretrained, Tokenizer};

use crate::recipe::Recipe;
use crate::{files, hub};

/// Nearly all pairs are unrelated. Starting there saves the first few hundred steps.
const THRESHOLD_BIAS: f32 = 7.0;
/// About 1/√2, so that a sum of two embeddings is as long as one.
const MARKER_SCALE: f32 = 0.7;

pub fn model(recipe: &Recipe, data: &Path) -> Result<ModelFile> {
    let encoder_file = |name| encoder_file(&recipe.encoder, name, data);
    let tokenizer_json = files::read_text(&encoder_file("tokenizer.json")?)?;
    let tokenizer = Tokenizer::from_json(&tokenizer_json)?;
    let pretrained = Pretrained::read(
        &files::read_text(&encoder_file("config.json")?)?,
        &files::read(&encoder_file("model.safetensors")?)?,
        &tokenizer,
    )?;
    let config = ModelConfig {
        encoder: pretrained.config,
        decoder_layers: recipe.decoder_layers,
        bilinear_block: recipe.bilinear_block,
        clue_form: recipe.clue_form,
        tagger_layers: recipe.tagger_layers,
        entity_types: recipe.entity_types.keys().cloned().collect(),
        relations: relations(&data.join(&recipe.relations))?,
    };
    config.check()?;

    // Drawn on the CPU, so that every back end starts from the same weights.
    let device = Default::default();
    Cpu::seed(&device, recipe.seed);
    let mut weights = weights::collect(&config.init::<Cpu>(&device));
    let markers = markers(recipe, &pretrained, &tokenizer)?;
    values(&mut weights, "ncdre.encoder.markers")?.copy_from_slice(&markers);
    values(&mut weights, "ncdre.classifier.bilinear.bias")?[THRESHOLD_CLASS] = THRESHOLD_BIAS;
    weights.insert("embeddings.table".to_owned(), pretrained.embeddings);
    for (name, tensor) in &pretrained.bert {
        for owner in ["ncdre.encoder", "tagger"] {
            // The tagger has only the first layers.
            weights.entry(format!("{owner}.bert.{name}")).and_modify(|own| *own = tensor.clone());
        }
    }
    let name = recipe.name.clone();
    Ok(ModelFile {
        name,
        config,
        tokenizer: tokenizer_json,
        weights,
        rounded: BTreeMap::new(),
        known_answer: Vec::new(),
    })
}

fn encoder_file(encoder: &str, name: &str, data: &Path) -> Result<PathBuf> {
    let folder = data.join(encoder);
    if folder.is_dir() {
        return Ok(folder.join(name));
    }
    hub::file(encoder, name).with_context(|| {
        format!("{} is no folder, and the hub did not give {name} of {encoder}", folder.display())
    })
}

fn relations(path: &Path) -> Result<Vec<Relation>> {
    let names: BTreeMap<String, String> = serde_json::from_str(&files::read_text(path)?)
        .with_context(|| path.display().to_string())?;
    Ok(names.into_iter().map(|(id, label)| Relation { id, label }).collect())
}

/// Each marker starts as its type's word plus a bracket, which the encoder already understands.
fn markers(recipe: &Recipe, pretrained: &Pretrained, tokenizer: &Tokenizer) -> Result<Vec<f32>> {
    let (table, width) = (pretrained.embeddings.as_slice::<f32>()?, pretrained.config.width);
    let embedding = |word: &str| {
        let pieces = tokenizer.pieces(word)?;
        ensure!(!pieces.is_empty(), "an entity type needs a word to start its markers from");
        Ok(&table[pieces[0] * width..][..width])
    };
    let mut markers = Vec::new();
    for word in recipe.entity_types.values() {
        for bracket in ["[", "]"] {
            let parts = embedding(word)?.iter().zip(embedding(bracket)?);
            markers.extend(parts.map(|(word, bracket)| MARKER_SCALE * (word + bracket)));
        }
    }
    Ok(markers)
}

fn values<'a>(weights: &'a mut Weights, name: &str) -> Result<&'a mut [f32]> {
    Ok(weights.get_mut(name).with_context(|| format!("the model has no {name}"))?.as_mut_slice()?)
}
