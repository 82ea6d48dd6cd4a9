//! A recipe: the model's shape, and the stages that train it. See `docs/training.md`.

mod first_model;
mod init;
mod source;
mod variant;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ncdre_document::Document;
use ncdre_model::{Ablations, ClueForm};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::json;

use crate::augmentation::Augmentation;
use crate::labels::Labels;
use crate::losses::Objective;
use crate::pseudo_labels::{PseudoLabelling, Teacher};
use crate::scoring::KnownFacts;
use crate::{Goal, Run, Stage, files, symmetry};
use init::{DecoderInit, Init};
use source::{Source, locate};
pub use variant::Variant;

/// The recipes that are part of the program, by name.
pub const BUILT_IN_RECIPES: [(&str, &str); 13] = [
    ("bundled", include_str!("../../recipes/bundled.toml")),
    ("wikipedia", include_str!("../../recipes/wikipedia.toml")),
    ("teacher", include_str!("../../recipes/teacher.toml")),
    ("docred", include_str!("../../recipes/docred.toml")),
    ("cdr", include_str!("../../recipes/cdr.toml")),
    ("gda", include_str!("../../recipes/gda.toml")),
    ("docred-bert", include_str!("../../recipes/docred-bert.toml")),
    ("cdr-bert", include_str!("../../recipes/cdr-bert.toml")),
    ("docred-ablation", include_str!("../../recipes/docred-ablation.toml")),
    ("docred-medium", include_str!("../../recipes/docred-medium.toml")),
    ("docred-small", include_str!("../../recipes/docred-small.toml")),
    ("cdr-small", include_str!("../../recipes/cdr-small.toml")),
    ("gda-small", include_str!("../../recipes/gda-small.toml")),
];

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub name: String,
    /// A folder under the data folder, or else a name on the Hugging Face hub.
    pub encoder: Option<String>,
    /// A model file to start from, in place of an encoder. It also decides the model's shape.
    start_from: Option<PathBuf>,
    pub seed: u64,
    decoder_layers: Option<usize>,
    bilinear_block: Option<usize>,
    #[serde(default)]
    clue_form: ClueForm,
    #[serde(default)]
    ablations: Ablations,
    #[serde(default)]
    init: Init,
    #[serde(default)]
    tagger_layers: usize,
    coreference_context: Option<usize>,
    prototype_width: Option<usize>,
    /// A JSON object from relation ids to their names.
    relations: Option<PathBuf>,
    /// Each entity type, with the word whose embedding its markers start from.
    entity_types: Option<BTreeMap<String, String>>,
    type_pairs: Option<TypePairs>,
    /// The ids of the relations that have no direction, or `["all"]`.
    #[serde(default)]
    symmetric: Vec<String>,
    #[serde(rename = "stage")]
    stages: Vec<StageRecipe>,
    /// What the finished model's threshold and scores are fitted to.
    calibration: Option<CalibrationRecipe>,
    /// What the finished model is scored on.
    test: Option<Source>,
    /// The DocRED training file whose facts Ign F1 leaves out of the test score.
    known_facts: Option<PathBuf>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = r#"type_pairs must be "all", or a list such as [["PER", "LOC"]]"#)]
enum TypePairs {
    Keyword(All),
    Listed(BTreeSet<[String; 2]>),
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "lowercase")]
enum All {
    All,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct StageRecipe {
    name: String,
    objective: Objective,
    data: Vec<Source>,
    held_out: Option<Source>,
    epochs: usize,
    documents_per_step: usize,
    tokens_per_batch: Option<NonZeroUsize>,
    rates: BTreeMap<String, f64>,
    #[serde(default)]
    vary: Augmentation,
    completion: Option<PseudoLabelling>,
    teacher: Option<PathBuf>,
    /// A JSON object from relation ids to lists of their further names.
    wordings: Option<PathBuf>,
    #[serde(default)]
    restart: bool,
    #[serde(default)]
    bf16: bool,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct CalibrationRecipe {
    data: Vec<Source>,
    #[serde(default)]
    find_entities: bool,
    beta: Option<f64>,
}

pub struct TestSet {
    pub gold: Vec<Document>,
    pub known: Option<KnownFacts>,
}

impl Recipe {
    /// The file at `path`, or else the built-in recipe of that name.
    pub fn read(path: &Path) -> Result<Self> {
        let text = match BUILT_IN_RECIPES.iter().find(|(name, _)| path == *name) {
            Some(&(_, text)) if !path.is_file() => text.to_owned(),
            _ => files::read_text(path).with_context(|| {
                let names = BUILT_IN_RECIPES.map(|(name, _)| name).join(", ");
                format!("a recipe is a TOML file, or one of {names}")
            })?,
        };
        let parse = || -> Result<Self> {
            let recipe: Self = toml::from_str(&text)?;
            recipe.check().map(|()| recipe)
        };
        parse().with_context(|| path.display().to_string())
    }

    /// Caps the epochs of each stage and the documents taken from each file, for a quick trial.
    pub fn shorten(&mut self, epochs: Option<usize>, documents: Option<usize>) {
        let sources = self.stages.iter_mut().flat_map(|stage| {
            stage.epochs = stage.epochs.min(epochs.unwrap_or(usize::MAX));
            stage.data.iter_mut().chain(&mut stage.held_out)
        });
        for source in sources.chain(&mut self.test) {
            source.take = source.take.into_iter().chain(documents).min();
        }
    }

    /// Makes the change that `variant` stands for.
    pub fn apply(&mut self, variant: Variant) {
        match variant {
            Variant::Full => {}
            Variant::NoCMsa => self.ablations.c_msa = false,
            Variant::PlainAttention => self.ablations.structured_masks = false,
            Variant::NoDecoder => self.decoder_layers = Some(0),
            Variant::PrintedClues => self.clue_form = ClueForm::Printed,
            Variant::IdentityStart => self.init.decoder = DecoderInit::Identity,
            Variant::OneLayer => self.decoder_layers = Some(1),
            Variant::TwoLayers => self.decoder_layers = Some(2),
            Variant::FourLayers => self.decoder_layers = Some(4),
        }
    }

    /// Builds the run, reading first the documents under `data` and then the initial model.
    pub fn run(&self, data: &Path, folder: PathBuf) -> Result<Run> {
        let stages: Vec<_> = self.stages.par_iter().map(|stage| stage.read(data)).collect();
        let stages: Vec<_> = stages.into_iter().collect::<Result<_>>()?;
        let labels = Labels::of(stages.iter().flat_map(Stage::documents));
        let (mut model, source) = match &self.start_from {
            Some(path) => {
                let (old, crc32) = files::read_model(Some(&data.join(path)))?;
                (self.model_from(old, &labels)?, json!({"model_crc32": crc32}))
            }
            None => {
                let mut source = json!({"encoder": self.encoder, "markers": self.entity_types});
                if self.init != Init::default() {
                    source["init"] = json!(self.init);
                }
                (self.new_model(&labels, data)?, source)
            }
        };
        symmetry::declare(&mut model.config, &self.symmetric)?;
        Ok(Run { model, source, seed: self.seed, stages, folder })
    }

    pub fn test_set(&self, data: &Path) -> Result<Option<TestSet>> {
        let Some(test) = &self.test else { return Ok(None) };
        let known =
            |train: &PathBuf| KnownFacts::read(&locate(data, train), &locate(data, &test.file));
        Ok(Some(TestSet {
            gold: test.gold(data)?,
            known: self.known_facts.as_ref().map(known).transpose()?,
        }))
    }

    /// The documents to calibrate on, and the goal of the calibration.
    pub fn calibration_set(&self, data: &Path) -> Result<Option<(Vec<Document>, Goal)>> {
        let Some(calibration) = &self.calibration else { return Ok(None) };
        let gold: Vec<_> =
            calibration.data.iter().map(|it| it.gold(data)).collect::<Result<_>>()?;
        let CalibrationRecipe { find_entities, beta, .. } = *calibration;
        Ok(Some((gold.concat(), Goal { find_entities, beta: beta.unwrap_or(1.0) })))
    }

    fn check(&self) -> Result<()> {
        let mut names = HashSet::new();
        for name in self.stages.iter().map(|stage| &stage.name).chain([&self.name]) {
            ensure!(names.insert(name), "the name {name:?} is used twice");
            let is_plain = Path::new(name).file_name().is_some_and(|file| file == name.as_str());
            ensure!(is_plain, "the name {name:?} cannot be that of a file");
        }
        for stage in &self.stages {
            stage.check().with_context(|| format!("the stage {:?}", stage.name))?;
        }
        ensure!(
            !self.trains_tagger() || self.tagger_layers > 0 || self.start_from.is_some(),
            "a stage for mentions needs tagger_layers of 1 or more"
        );
        ensure!(self.known_facts.is_none() || self.test.is_some(), "known_facts needs a test");
        Ok(())
    }

    fn trains_tagger(&self) -> bool {
        self.stages.iter().any(|stage| matches!(stage.objective, Objective::Mentions { .. }))
    }
}

impl StageRecipe {
    fn check(&self) -> Result<()> {
        ensure!(self.epochs.min(self.documents_per_step) > 0, "it has no steps");
        ensure!(!self.rates.is_empty(), "it has no learning rate");
        let has_completion = self.completion.is_some();
        ensure!(
            has_completion == self.data.iter().any(|source| source.incomplete),
            "it needs both a completion and an incomplete source, or neither"
        );
        ensure!(has_completion || self.teacher.is_none(), "a teacher needs a completion");
        ensure!(
            !has_completion || matches!(self.objective, Objective::Relations(_)),
            "only a stage for relations has a completion"
        );
        ensure!(
            matches!(self.objective, Objective::Relations(_))
                || self.data.iter().all(|it| it.weight.is_none()),
            "only a stage for relations weighs its sources: list one twice instead"
        );
        let augments = self.vary != Augmentation::default()
            || self.data.iter().any(|source| source.vary.is_some());
        ensure!(
            !augments || !matches!(self.objective, Objective::Entities),
            "a stage for entities cannot vary its documents"
        );
        Ok(())
    }

    fn read(&self, folder: &Path) -> Result<Stage> {
        let data = self.data.iter().map(|source| source.corpus(folder)).collect::<Result<_>>()?;
        let held_out = self.held_out.as_ref().map(|source| source.gold(folder)).transpose()?;
        let teacher =
            self.teacher.as_ref().map(|it| Teacher::read(&folder.join(it))).transpose()?;
        let Self { mut objective, vary, completion, restart, bf16, tokens_per_batch, .. } = *self;
        if let Objective::Relations(settings) = &mut objective {
            settings.holds_undecided = completion.is_some();
        }
        let length = [self.epochs, self.documents_per_step];
        let stage = Stage::new(&self.name, objective, length, self.rates.clone());
        let stage = Stage { vary, completion, restart, bf16, teacher, tokens_per_batch, ..stage };
        let wordings = self.wordings.as_ref().map(|it| files::read_json(&folder.join(it)));
        let wordings = wordings.transpose()?.unwrap_or_default();
        Ok(Stage { wordings, ..stage }.with_data(data, held_out))
    }
}
