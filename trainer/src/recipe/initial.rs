//! The model that a recipe starts from: a pretrained encoder, and new weights round it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use ncdre_document::Relation;
use ncdre_model::{ModelConfig, ModelFile, Tokenizer};

use super::{All, Recipe, TypePairs, locate};
use crate::encoder::Encoder;
use crate::labels::{self, Labels};
use crate::{files, relabel};

/// Labels that `recipe` does not give are those that its data `uses`.
pub fn model(recipe: &Recipe, uses: &Labels, data: &Path) -> Result<ModelFile> {
    let relations = match &recipe.relations {
        Some(path) => read_relations(&locate(data, path))?,
        None => uses.relations().collect(),
    };
    let type_words = recipe.entity_types.clone().unwrap_or_else(|| {
        uses.entity_types.iter().map(|kind| (kind.clone(), relabel::words_of(kind))).collect()
    });
    let encoder = Encoder::read(&recipe.encoder, data)
        .with_context(|| format!("the encoder {}", recipe.encoder))?;
    let mut config = ModelConfig {
        encoder: encoder.config,
        decoder_layers: recipe.decoder_layers,
        bilinear_block: recipe.bilinear_block,
        clue_form: recipe.clue_form,
        ablations: recipe.ablations,
        // An untrained tagger would find nonsense, so the model gets none.
        tagger_layers: if recipe.trains_tagger() { recipe.tagger_layers } else { 0 },
        entity_types: type_words.keys().cloned().collect(),
        relations,
        type_pairs: None,
        calibration: Default::default(),
    };
    config.type_pairs = match &recipe.type_pairs {
        Some(TypePairs::Keyword(All::All)) => None,
        Some(TypePairs::Listed(pairs)) => {
            Some(labels::numbered(pairs, &config).context("type_pairs")?)
        }
        None => {
            // A type that the recipe lacks is reported later, with its document.
            let mut seen = uses.type_pairs.clone();
            seen.retain(|pair| pair.iter().all(|kind| type_words.contains_key(kind)));
            Some(labels::numbered(&seen, &config)?)
        }
    };
    config.check()?;

    let mut weights = relabel::new_weights(&config, recipe.seed)?;
    weights.insert("embeddings.table".to_owned(), encoder.embeddings);
    for (name, tensor) in &encoder.bert {
        for owner in ["ncdre.encoder", "tagger"] {
            // The tagger has only the first layers.
            weights.entry(format!("{owner}.bert.{name}")).and_modify(|own| *own = tensor.clone());
        }
    }
    let tokenizer = Tokenizer::from_json(&encoder.tokenizer)?;
    for (kind, words) in type_words.values().enumerate() {
        relabel::start_markers(&mut weights, kind, words, &tokenizer)?;
    }
    Ok(ModelFile {
        name: recipe.name.clone(),
        config,
        tokenizer: encoder.tokenizer,
        weights,
        quantised: BTreeMap::new(),
        known_answer: Default::default(),
    })
}

fn read_relations(path: &Path) -> Result<Vec<Relation>> {
    let names: BTreeMap<String, String> = serde_json::from_str(&files::read_text(path)?)
        .with_context(|| path.display().to_string())?;
    Ok(names.into_iter().map(|(id, label)| Relation { id, label }).collect())
}
