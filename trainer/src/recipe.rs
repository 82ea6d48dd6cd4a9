//! A recipe: the model's shape, and the stages that train it. See `docs/training.md`.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ncdre_model::ClueForm;
use serde::{Deserialize, Serialize};

use crate::files;
use crate::objectives::Objective;

/// The recipes that are part of the program, by name.
pub const BUILT_IN_RECIPES: [(&str, &str); 1] =
    [("bundled", include_str!("../recipes/bundled.toml"))];

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub name: String,
    /// A folder under the data folder, or else a name on the Hugging Face hub.
    pub encoder: String,
    /// A JSON object from relation ids to their names.
    pub relations: PathBuf,
    pub seed: u64,
    pub decoder_layers: usize,
    pub bilinear_block: usize,
    #[serde(default)]
    pub clue_form: ClueForm,
    pub tagger_layers: usize,
    /// Each entity type, with the word whose embedding its markers start from.
    pub entity_types: BTreeMap<String, String>,
    #[serde(rename = "stage")]
    pub stages: Vec<Stage>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stage {
    pub name: String,
    pub objective: Objective,
    pub data: Vec<Source>,
    /// Scored after each epoch. It changes no weight, so it may change while a run is under way.
    #[serde(skip_serializing)]
    pub held_out: Option<Source>,
    pub epochs: usize,
    pub documents_per_step: usize,
    /// Peak learning rates by the start of a parameter's name.
    pub rates: BTreeMap<String, f64>,
}

/// Some documents of a labelled file.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub file: PathBuf,
    /// Leaves out the titles in this file, before `skip` and `take`.
    pub except: Option<PathBuf>,
    #[serde(default)]
    pub skip: usize,
    pub take: Option<usize>,
    /// A DocRED-HWE file that gives clue words for some of the facts.
    pub clues: Option<PathBuf>,
}

impl Recipe {
    /// The file at `path`, or else the built-in recipe of that name.
    pub fn read(path: &Path) -> Result<Self> {
        let text = match BUILT_IN_RECIPES.iter().find(|(name, _)| path == *name) {
            Some(&(_, text)) if !path.is_file() => text.to_owned(),
            _ => files::read_text(path)?,
        };
        let parse = || -> Result<Self> {
            let recipe: Self = toml::from_str(&text)?;
            let mut names = HashSet::from([&recipe.name]);
            for Stage { name, epochs, documents_per_step, rates, .. } in &recipe.stages {
                ensure!(names.insert(name), "the name {name:?} is used twice");
                ensure!(epochs * documents_per_step > 0, "the stage {name:?} has no steps");
                ensure!(!rates.is_empty(), "the stage {name:?} has no learning rate");
            }
            Ok(recipe)
        };
        parse().with_context(|| path.display().to_string())
    }

    /// All that the weights depend on at the end of the stage with this index.
    pub fn through(&self, stage: usize) -> Result<serde_json::Value> {
        Ok(serde_json::to_value(Self { stages: self.stages[..=stage].to_vec(), ..self.clone() })?)
    }
}

impl Stage {
    /// The rate of the longest prefix that `parameter` has. With none, the parameter is frozen.
    pub fn rate(&self, parameter: &str) -> Option<f64> {
        self.rates.iter().rfind(|(prefix, _)| parameter.starts_with(*prefix)).map(|(_, &rate)| rate)
    }
}
