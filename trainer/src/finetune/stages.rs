//! The stages of fine-tuning: their data, their length and their learning rates.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use anyhow::{Context, Result, ensure};
use ncdre_document::{Document, Prose};
use ncdre_kernels::backend::Cpu;
use ncdre_model::{ModelConfig, ModelFile, Precision};
use ncdre_pipeline::Pipeline;
use rayon::prelude::*;

use super::coverage::Coverage;
use super::excerpts::{self, Excerpt};
use super::rehearsal::{self, Disputed};
use super::soft_labels::{Teacher, is_held_true};
use super::{Finetuning, SEED};
use crate::Stage;
use crate::augmentation::Augmentation;
use crate::data::Corpus;
use crate::losses::{Example, Objective, RelationSettings};

/// The coreference scorer is tiny, so it can afford this many times the epochs.
const COREFERENCE_EPOCH_FACTOR: usize = 3;
/// Data with less text than this is small beside the built-in text.
const SMALL_DATA_BYTES: usize = 30_000;
/// Small data gets up to this many passes for each pass over the built-in text.
const PASSES_PER_REHEARSAL: usize = 4;
/// A new relation has the whole built-in text against it, so one example must come this often.
const NEW_RELATION_COPIES: usize = 60;
const TOKENS_PER_BATCH: usize = 250;
/// Each fact without a soft label pushes the threshold up a little, which loses old facts. Soft
/// labels take memory, so only the built-in text, whose size is fixed, has them far down.
const MIN_MARGIN: f32 = -5.0;
const MIN_REHEARSED_MARGIN: f32 = -8.0;
const TAGGER: Objective = Objective::Mentions { dropout: 0.0 };

/// A model with nothing but new labels has more to learn, and nothing to hold.
pub fn replacing(data: &[Corpus], epochs: usize) -> Vec<Stage> {
    let objective = Objective::Relations(RelationSettings::for_finetuning());
    let rates = [("ncdre.encoder.bert", 1.2e-4), ("ncdre", 5e-4)];
    let relations = Stage::new("relations", objective, [epochs, 2], rates);
    let stages = [relations, tagger(epochs, 2.0), linker(epochs, 2.0)];
    stages.map(|stage| stage.with_data(data.to_vec(), None)).into()
}

/// The stages that teach `model` the data, and rehearse what the starting model knew.
pub fn adding(
    finetuning: &Finetuning,
    coverage: &Coverage,
    model: &ModelFile,
) -> Result<Vec<Stage>> {
    let (mut data, mut hosts) = (finetuning.data.clone(), Vec::new());
    if finetuning.base.config.tagger_layers > 0 {
        let base = Pipeline::new(finetuning.base.clone(), Precision::Int8, &Default::default())?;
        hosts = rehearsal::texts()?;
        hosts.par_iter_mut().try_for_each(|text| find_entities(text, &base))?;
        for_each_document(&mut data, |document| {
            if document.done {
                let mut found = document.raw();
                find_entities(&mut found, &base)?;
                coverage.complete_entities(document, found.entities());
            }
            Ok(())
        })?;
    }
    let plan = Plan::new(finetuning, model, hosts);
    let [tagger, linker] = plan.entity_stages(data.clone())?;
    Ok(vec![plan.relation_stage(data)?, tagger, linker])
}

/// The stages that have something to learn from.
pub fn with_examples(candidates: Vec<Stage>, model: &ModelFile) -> Result<Vec<Stage>> {
    let mut stages = Vec::new();
    for stage in candidates {
        if stage.examples(model)?.iter().all(Vec::is_empty) {
            eprintln!("{}: the data has nothing for this part, which stays as it is", stage.name);
        } else {
            stages.push(stage);
        }
    }
    ensure!(!stages.is_empty(), "the data has nothing to learn from");
    Ok(stages)
}

/// What the stages that add to a model have in common.
struct Plan<'a> {
    base: &'a ModelConfig,
    model: &'a ModelFile,
    /// The built-in texts, with the starting model's entities. There are none if it has no tagger.
    hosts: Vec<Document>,
    is_small: bool,
    /// A stage's epoch has the built-in text once, and this many copies of the data.
    copies: usize,
    epochs: usize,
    rate_scale: f64,
}

impl<'a> Plan<'a> {
    fn new(finetuning: &'a Finetuning, model: &'a ModelFile, hosts: Vec<Document>) -> Self {
        let bytes: usize = finetuning.documents().map(|it| it.text.len()).sum();
        let is_small = bytes < SMALL_DATA_BYTES;
        let epochs = finetuning.epochs.div_ceil(if is_small { PASSES_PER_REHEARSAL } else { 1 });
        let copies = finetuning.epochs.div_ceil(epochs);
        // Adam's step size does not shrink with the data, so a small set gets lower learning rates.
        let rate_scale = (0.5 + finetuning.documents().count() as f64 / 100.0).min(1.0);
        Self { base: &finetuning.base.config, model, hosts, is_small, copies, epochs, rate_scale }
    }

    fn relation_stage(&self, mut data: Vec<Corpus>) -> Result<Stage> {
        let documents = || data.iter().flat_map(|corpus| &corpus.documents);
        let was_done: Vec<_> = documents().map(|document| document.done).collect();
        let teacher = Teacher::new(self.model, self.base)?;
        for_each_document(&mut data, |document| teacher.label(document, MIN_MARGIN))?;
        let own = cleaned(&data, |_| true);
        describe_held(own.iter().zip(was_done).filter_map(|(it, done)| done.then_some(it)));

        // The text round an excerpt would turn its unjudged relations into negatives.
        let whole = own.iter().filter(|document| document.judged.is_none());
        let excerpts = whole.flat_map(|it| Excerpt::of_corrections(it, self.base)).collect();
        let adds_relation = self.model.config.relations.len() > self.base.relations.len();
        let min_copies = if adds_relation { NEW_RELATION_COPIES } else { 0 };
        let mut texts = excerpts::embed(excerpts, &self.hosts, min_copies, SEED);
        let disputed = Disputed::of(own.iter());
        texts.par_iter_mut().try_for_each(|text| teacher.label(text, MIN_REHEARSED_MARGIN))?;
        texts.iter_mut().for_each(|text| disputed.release(text));

        let mut settings = RelationSettings::for_finetuning();
        (settings.holds_undecided, settings.least_marked_pairs) = (true, Some(8));
        if self.is_small {
            // Most pairs are then rehearsed. Dropout would move their scores off the teacher's, and
            // as negatives they would outweigh the few examples.
            (settings.dropout, settings.negative_pairs) = (0.0, Some(40));
        }
        let objective = Objective::Relations(settings);
        let mut stage = Stage::new("relations", objective, [self.epochs, 2], self.relation_rates());
        let chances = serde_json::json!({"cropped": 0.1, "joined": 0.25, "renamed": 0.3});
        stage.vary = serde_json::from_value(chances)?;
        self.with_rehearsal(stage, data, texts)
    }

    /// The markers of a new entity type are learnt through every layer. Otherwise the lower layers
    /// stay as they are, which spares them the backward pass.
    fn relation_rates(&self) -> Vec<(String, f64)> {
        let [encoder, rest] = [1e-4, 2e-4].map(|rate| rate * self.rate_scale);
        let mut rates =
            vec![("ncdre".to_owned(), rest), ("ncdre.encoder.bert".to_owned(), encoder)];
        if self.model.config.entity_types == self.base.entity_types {
            let layers = self.base.encoder.layers;
            let first = if self.is_small { 2 * layers / 3 } else { layers / 3 };
            let upper = (first..layers).map(|it| (format!("encoder.bert.layers.{it}."), encoder));
            let head = ["encoder.norm", "decoder", "clue_attention", "classifier"];
            let parts = upper.chain(head.map(|part| (part.to_owned(), rest)));
            rates = parts.map(|(part, rate)| (format!("ncdre.{part}"), rate)).collect();
        }
        rates.retain(|(prefix, _)| self.model.weights.keys().any(|it| it.starts_with(prefix)));
        rates
    }

    /// The tagger's stage and coreference's. Only done documents teach them.
    fn entity_stages(&self, data: Vec<Corpus>) -> Result<[Stage; 2]> {
        let done = |document: &Document| Document { done: true, ..document.clone() };
        let own = cleaned(&data, |document| document.done);
        let excerpts = own.iter().flat_map(Excerpt::of_mentions).collect();
        let texts = excerpts::embed(excerpts, &self.hosts, 0, SEED);
        let tagger = tagger(self.epochs, self.rate_scale);
        let linker = linker(self.epochs, self.rate_scale);
        Ok([
            self.with_rehearsal(tagger, data.clone(), texts.iter().map(done).collect())?,
            self.with_rehearsal(linker, data, self.hosts.iter().map(done).collect())?,
        ])
    }

    /// Gives the stage the copies of `data`, and the rehearsed `texts` if `data` teaches it anything.
    fn with_rehearsal(
        &self,
        stage: Stage,
        data: Vec<Corpus>,
        texts: Vec<Document>,
    ) -> Result<Stage> {
        let mut stage = stage.with_data(vec![data; self.copies].concat(), None);
        let tokens: usize = stage.examples(self.model)?.iter().flatten().map(Example::tokens).sum();
        if tokens == 0 {
            return Ok(stage);
        }
        let batches = texts.len() + tokens.div_ceil(TOKENS_PER_BATCH);
        let vary = Some(Augmentation::default());
        stage.data.push(Corpus { vary, ..Corpus::new("the built-in text", texts) });
        if !matches!(stage.objective, Objective::Entities) {
            // The batches are counted first, so that the excerpts that were drawn do not change
            // their number. More data then never means fewer steps.
            let all: usize =
                stage.examples(self.model)?.iter().flatten().map(Example::tokens).sum();
            (stage.tokens_per_batch, stage.bf16) = (NonZeroUsize::new(all.div_ceil(batches)), true);
        }
        Ok(stage)
    }
}

pub fn tagger(epochs: usize, rate_scale: f64) -> Stage {
    let rates = [("tagger.bert", 1e-4 * rate_scale), ("tagger", 1e-3 * rate_scale)];
    Stage::new("tagger", TAGGER, [epochs, 2], rates)
}

pub fn linker(epochs: usize, rate_scale: f64) -> Stage {
    let rates = [("linker", 2e-3 * rate_scale * rate_scale)];
    Stage::new("linker", Objective::Entities, [COREFERENCE_EPOCH_FACTOR * epochs, 16], rates)
}

fn find_entities(document: &mut Document, pipeline: &Pipeline<Cpu>) -> Result<()> {
    let found =
        pollster::block_on(pipeline.find_entities(std::slice::from_mut(document), &mut drop));
    found.with_context(|| format!("the document {:?}", document.id))
}

pub fn for_each_document(
    data: &mut [Corpus],
    work: impl Fn(&mut Document) -> Result<()> + Sync,
) -> Result<()> {
    data.iter_mut().try_for_each(|Corpus { name, documents, .. }| {
        documents.par_iter_mut().try_for_each(&work).with_context(|| name.clone())
    })
}

/// The clean copy of each document that is `wanted`.
fn cleaned(data: &[Corpus], wanted: fn(&&Document) -> bool) -> Vec<Document> {
    let documents = data.iter().flat_map(|corpus| &corpus.documents).filter(wanted);
    documents.map(|document| Prose::of(document).apply(document)).collect()
}

/// Says which of the model's facts in done documents are not taken for false.
fn describe_held<'a>(done: impl Iterator<Item = &'a Document>) {
    let held: Vec<_> = done.flat_map(|it| &it.facts).filter(|fact| is_held_true(fact)).collect();
    let labels: BTreeSet<_> = held.iter().map(|fact| &fact.relation.label).collect();
    if !held.is_empty() {
        eprintln!(
            "the model finds {} fact(s) in done documents whose relations were not marked there. \
             They are kept, unless you reject them or list their relations in `judged`: {:?}",
            held.len(),
            Vec::from_iter(labels),
        );
    }
}
