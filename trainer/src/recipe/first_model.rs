//! Builds a recipe's initial model, from a model file or from a pretrained encoder.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use ncdre_model::{ModelConfig, ModelFile, Tokenizer};

use super::{All, Recipe, TypePairs, locate};
use crate::encoder::Encoder;
use crate::labels::{self, Labels, read_relations};
use crate::relabel;

impl Recipe {
    /// Returns `old` with `data_labels` added and its calibration reset.
    pub(super) fn model_from(&self, old: ModelFile, data_labels: &Labels) -> Result<ModelFile> {
        let gives_shape = self.encoder.is_some()
            || self.decoder_layers.or(self.bilinear_block).is_some()
            || (self.clue_form, self.ablations, self.init, self.tagger_layers)
                != Default::default();
        let gives_labels =
            self.relations.is_some() || self.entity_types.is_some() || self.type_pairs.is_some();
        ensure!(
            !gives_shape && !gives_labels,
            "with start_from, the model file gives the encoder, the shape and the labels"
        );
        ensure!(
            old.config.tagger_layers > 0 || !self.trains_tagger(),
            "a stage for mentions needs a model that has a tagger"
        );
        let mut config = ModelConfig { calibration: Default::default(), ..old.config.clone() };
        for (key, given, width) in [
            ("coreference_context", self.coreference_context, &mut config.coreference_context),
            ("prototype_width", self.prototype_width, &mut config.prototype_width),
        ] {
            let Some(given) = given else { continue };
            ensure!([0, given].contains(width), "{key} cannot change once a model has one");
            *width = given;
        }
        data_labels.add_to(&mut config)?;
        Ok(ModelFile { name: self.name.clone(), ..relabel::carry_over(old, config, self.seed)? })
    }

    /// Builds a model on the pretrained encoder. Labels that the recipe omits come from the data.
    pub(super) fn new_model(&self, data_labels: &Labels, data: &Path) -> Result<ModelFile> {
        let (Some(encoder), Some(decoder_layers), Some(bilinear_block)) =
            (&self.encoder, self.decoder_layers, self.bilinear_block)
        else {
            bail!("a recipe needs start_from, or else encoder, decoder_layers and bilinear_block");
        };
        let relations = match &self.relations {
            Some(path) => read_relations(&locate(data, path))?,
            None => data_labels.relations().collect(),
        };
        let type_words = self.entity_types.clone().unwrap_or_else(|| {
            data_labels
                .entity_types
                .iter()
                .map(|kind| (kind.clone(), relabel::words_of(kind)))
                .collect()
        });
        let encoder =
            Encoder::read(encoder, data).with_context(|| format!("the encoder {encoder}"))?;
        let mut config = ModelConfig {
            encoder: encoder.config,
            decoder_layers,
            bilinear_block,
            clue_form: self.clue_form,
            ablations: self.ablations,
            // An untrained tagger would find nonsense, so the model gets none.
            tagger_layers: if self.trains_tagger() { self.tagger_layers } else { 0 },
            coreference_context: self.coreference_context.unwrap_or(0),
            prototype_width: self.prototype_width.unwrap_or(0),
            entity_types: type_words.keys().cloned().collect(),
            relations,
            symmetric: Default::default(),
            type_pairs: None,
            calibration: Default::default(),
        };
        config.type_pairs = match &self.type_pairs {
            Some(TypePairs::Keyword(All::All)) => None,
            Some(TypePairs::Listed(pairs)) => {
                Some(labels::type_pair_indices(pairs, &config).context("type_pairs")?)
            }
            None => {
                // A type that the recipe lacks is reported later, with its document.
                let mut seen = data_labels.type_pairs.clone();
                seen.retain(|pair| pair.iter().all(|kind| type_words.contains_key(kind)));
                Some(labels::type_pair_indices(&seen, &config)?)
            }
        };
        config.check()?;

        let mut weights = relabel::new_weights(&config, self.seed)?;
        self.init.apply(&mut weights)?;
        weights.insert("embeddings.table".to_owned(), encoder.embeddings);
        for (name, tensor) in &encoder.bert {
            for owner in ["ncdre.encoder", "tagger"] {
                // The tagger has only the first layers.
                weights
                    .entry(format!("{owner}.bert.{name}"))
                    .and_modify(|own| *own = tensor.clone());
            }
        }
        let tokenizer = Tokenizer::from_json(&encoder.tokenizer)?;
        for (kind, words) in type_words.values().enumerate() {
            relabel::init_markers(&mut weights, kind, words, &tokenizer)?;
        }
        Ok(ModelFile {
            name: self.name.clone(),
            config,
            tokenizer: encoder.tokenizer,
            weights,
            quantised: BTreeMap::new(),
            known_answer: Default::default(),
        })
    }
}
