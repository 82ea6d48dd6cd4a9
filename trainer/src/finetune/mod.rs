//! The run that adapts a model to someone's own annotations, with no recipe.

mod coverage;
mod drift;
mod excerpts;
mod migration;
mod rehearsal;
pub mod report;
mod soft_labels;
mod stages;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ncdre_document::Document;
use ncdre_model::ncdre::{CLASS_BIASES, THRESHOLD_CLASS};
use ncdre_model::{ModelConfig, ModelFile};

use crate::data::{Corpus, as_gold};
use crate::label_names::Renaming;
use crate::labels::Labels;
use crate::{Run, checkpoint, relabel, symmetry};
use coverage::Coverage;
pub use drift::Drift;

const SEED: u64 = 1;
/// Tells this version's checkpoints from those that [`migration`] resumes.
const PLAN_VERSION: u32 = 2;
/// One done document in this many is held out, and at most [`MAX_HELD_OUT`].
const HELD_OUT_EVERY: usize = 10;
const MAX_HELD_OUT: usize = 200;
/// The depth of the tagger that is added to a model that has none.
const TAGGER_LAYERS: usize = 3;
const CLASS_WEIGHTS: &str = "ncdre.classifier.bilinear.weight";
/// About the log odds that a pair has a given relation.
const PRIOR_MARGIN: f32 = -5.0;

pub struct Finetuning {
    pub base: ModelFile,
    /// The checksum of `base`'s file, which keeps a run from resuming with another model.
    pub base_crc32: u32,
    pub data: Vec<Corpus>,
    /// The documents that are scored, and never trained on.
    pub held_out: Vec<Document>,
    pub epochs: usize,
    /// Whether the data's labels take the place of the model's. Otherwise they are added.
    pub replaces_labels: bool,
    /// The ids of the relations that have no direction, or only "all".
    pub symmetric: Vec<String>,
}

impl Finetuning {
    /// Holds out some of the done documents. The choice is by a hash of the text, so a held-out
    /// document stays held out in the next round, when the file has grown.
    pub fn hold_out(&mut self) {
        if self.documents().filter(|it| it.done).count() < 2 * HELD_OUT_EVERY {
            return;
        }
        let is_held_out = |document: &mut Document| {
            let checksum = crc32fast::hash(document.text.as_bytes());
            document.done && (checksum as usize).is_multiple_of(HELD_OUT_EVERY)
        };
        let held_out = &mut self.held_out;
        for Corpus { documents, .. } in &mut self.data {
            let room = MAX_HELD_OUT.saturating_sub(held_out.len());
            held_out.extend(documents.extract_if(.., is_held_out).take(room).map(as_gold));
        }
        for Corpus { documents, .. } in &mut self.data {
            documents.retain(|document| held_out.iter().all(|held| held.text != document.text));
        }
    }

    /// The documents that are trained on.
    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.data.iter().flat_map(|corpus| &corpus.documents)
    }

    /// Builds the run. The documents are left as training reads them, with the model's names for
    /// their labels and with the relations that each was judged for.
    pub fn run(&mut self, folder: PathBuf) -> Result<Run> {
        if !self.replaces_labels {
            self.rename_labels();
        }
        let mut model = relabel::carry_over(self.base.clone(), self.config()?, SEED)?;
        let candidates = if self.replaces_labels {
            stages::replacing(&self.data, self.epochs)
        } else {
            start_below_threshold(&mut model, self.base.config.relations.len())?;
            let all = self.documents().chain(&self.held_out);
            let coverage = Coverage::of(all, &self.base.config);
            self.all_mut().for_each(|document| coverage.set_judged(document));
            stages::adding(self, &coverage, &model)?
        };
        let stages = stages::with_examples(candidates, &model)?;
        let source = serde_json::json!({"model_crc32": self.base_crc32, "plan": PLAN_VERSION});
        Ok(Run { model, source, seed: SEED, stages, folder })
    }

    /// Deletes the run's checkpoints. Call it once the model is saved.
    pub fn remove_checkpoints(run: &Run) -> Result<()> {
        let stand_in = checkpoint::path(&run.folder, migration::STAND_IN);
        if stand_in.exists() {
            std::fs::remove_file(stand_in)?;
        }
        run.remove_checkpoints()
    }

    fn all_mut(&mut self) -> impl Iterator<Item = &mut Document> {
        self.data.iter_mut().flat_map(|corpus| &mut corpus.documents).chain(&mut self.held_out)
    }

    fn rename_labels(&mut self) {
        let (all, config) = (|| self.documents().chain(&self.held_out), &self.base.config);
        let renaming = Renaming::of_relations(all(), config)
            .with_entity_types(&Labels::of(all()).entity_types, config);
        let relations = renaming.relations.iter().map(|(name, relation)| (name, &relation.id));
        for (name, own) in relations.chain(&renaming.entity_types) {
            eprintln!("{name:?} is read as the model's {own}");
        }
        self.all_mut().for_each(|document| renaming.apply(document));
    }

    /// The new model's config. It has the data's labels, and the held-out entity types.
    fn config(&self) -> Result<ModelConfig> {
        let mut used = Labels::of(self.documents());
        used.entity_types.extend(Labels::of(&self.held_out).entity_types);
        let mut config = self.base.config.clone();
        if self.replaces_labels {
            ensure!(
                used.relations().next().is_some(),
                "the data has no true fact, so it has no relation to replace the model's with"
            );
            (config.entity_types, config.relations, config.type_pairs) = Default::default();
            (config.symmetric, config.calibration) = Default::default();
        } else if config.entity_types.iter().all(|kind| !used.entity_types.contains(kind)) {
            eprintln!(
                "the data has none of the model's entity types, which are kept: for another field, \
                 --replace-labels drops the model's labels and learns faster"
            );
        }
        used.add_to(&mut config)?;
        // The model's own relations keep their directions unless the data has them.
        let symmetric = match self.symmetric == ["all"] {
            true => used.relations().map(|relation| relation.id).collect(),
            false => self.symmetric.clone(),
        };
        symmetry::declare(&mut config, &symmetric)?;
        if config.tagger_layers == 0 && self.documents().any(|it| it.done) {
            config.tagger_layers = TAGGER_LAYERS.min(config.encoder.layers);
        }
        config.check()?;
        Ok(config)
    }
}

/// Starts each relation after the first `old` as a copy of the threshold class, with a lower bias.
/// From random weights its first steps would only pull the threshold down, for every relation.
fn start_below_threshold(model: &mut ModelFile, old: usize) -> Result<()> {
    let classes = 1 + model.config.relations.len();
    for (name, shift) in [(CLASS_WEIGHTS, 0.0), (CLASS_BIASES, PRIOR_MARGIN)] {
        let tensor = model.weights.get_mut(name).context("the model has no classifier")?;
        let values = tensor.as_mut_slice::<f32>()?;
        let width = values.len() / classes;
        for class in 1 + old..classes {
            values
                .copy_within(THRESHOLD_CLASS * width..(THRESHOLD_CLASS + 1) * width, class * width);
            values[class * width..][..width].iter_mut().for_each(|value| *value += shift);
        }
    }
    Ok(())
}
