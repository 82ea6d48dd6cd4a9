//! One stage of training: what it learns from, and in which order.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use anyhow::{Context, Result, ensure};
use ncdre_document::{Document, OffsetUnit, Prose};
use ncdre_formats::json;
use ncdre_kernels::Kernels;
use ncdre_model::{ModelFile, Precision, Tokenizer};
use ncdre_pipeline::Pipeline;
use rayon::prelude::*;
use serde::Serialize;

use crate::augmentation::{Augmentation, Lexicon};
use crate::batching::{self, Batch};
use crate::data::Corpus;
use crate::losses::{Example, Names, Objective, Wordings};
use crate::pseudo_labels::{PseudoLabelling, Rules, Teacher};

/// A stage's settings and data. A run resumes from a checkpoint only if the stage's JSON and the
/// checksum of its data are unchanged.
#[derive(Clone, Serialize)]
pub struct Stage {
    pub name: String,
    pub objective: Objective,
    pub epochs: usize,
    pub documents_per_step: usize,
    /// If set, short examples are packed into batches of about this many tokens. Each batch then
    /// counts as one of a step's documents.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tokens_per_batch: Option<NonZeroUsize>,
    /// Peak learning rates by parameter name prefix.
    pub rates: BTreeMap<String, f64>,
    pub(crate) vary: Augmentation,
    /// How the incomplete corpora are pseudo-labelled.
    pub(crate) completion: Option<PseudoLabelling>,
    /// Whether the trained parameters are first reset to their values at the start of the run.
    pub(crate) restart: bool,
    /// Whether large matrix multiplications may round their inputs to 16 bits.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) bf16: bool,
    /// The model that makes the pseudo-labels, in place of the previous stage's model.
    #[serde(skip)]
    pub(crate) teacher: Option<Teacher>,
    /// Further names that the head for named relations learns.
    #[serde(skip)]
    pub(crate) wordings: Wordings,
    /// The training data, whose text [`Self::with_data`] has cleaned.
    #[serde(skip)]
    pub(crate) data: Vec<Corpus>,
    #[serde(skip)]
    pub(crate) held_out: Option<Vec<Document>>,
}

impl Stage {
    /// A stage with no data, which [`Self::with_data`] adds.
    pub fn new(
        name: &str,
        objective: Objective,
        [epochs, documents_per_step]: [usize; 2],
        rates: impl IntoIterator<Item = (impl Into<String>, f64)>,
    ) -> Self {
        let rates = rates.into_iter().map(|(prefix, rate)| (prefix.into(), rate)).collect();
        let (name, data, held_out) = (name.to_owned(), Vec::new(), None);
        let (vary, completion, restart, bf16, teacher, wordings) = Default::default();
        Self {
            name,
            objective,
            epochs,
            documents_per_step,
            tokens_per_batch: None,
            rates,
            vary,
            completion,
            restart,
            bf16,
            teacher,
            wordings,
            data,
            held_out,
        }
    }

    pub fn with_data(self, mut data: Vec<Corpus>, held_out: Option<Vec<Document>>) -> Self {
        let documents = data.par_iter_mut().flat_map(|corpus| &mut corpus.documents);
        documents.for_each(|document| *document = Prose::of(document).apply(document));
        Self { data, held_out, ..self }
    }

    pub(crate) fn documents(&self) -> impl Iterator<Item = &Document> {
        self.data.iter().flat_map(|corpus| &corpus.documents)
    }

    /// A checksum of the data and the teacher, so that a run does not resume after either changes.
    pub(crate) fn checksum(&self) -> u32 {
        let mut checksum = crc32fast::Hasher::new();
        for document in self.documents() {
            checksum.update(json::write_document(document, OffsetUnit::CodePoints).as_bytes());
        }
        for (index, Corpus { weight, vary, .. }) in self.data.iter().enumerate() {
            if *weight != 1.0 || vary.is_some() {
                checksum.update(serde_json::json!([index, weight, vary]).to_string().as_bytes());
            }
        }
        self.teacher.iter().for_each(|teacher| checksum.update(&teacher.crc32.to_le_bytes()));
        if !self.wordings.is_empty() {
            checksum.update(serde_json::json!(self.wordings).to_string().as_bytes());
        }
        checksum.finalize()
    }

    /// The relations that the head for named relations learns.
    pub(crate) fn names(&self, model: &ModelFile) -> Result<Names> {
        let tokenizer = Tokenizer::from_json(&model.tokenizer)?;
        Names::new(self.documents(), &self.wordings, &model.config, &tokenizer)
    }

    /// The examples of each document. Fails if the stage's settings or data do not suit `model`.
    pub(crate) fn examples(&self, model: &ModelFile) -> Result<Vec<Vec<Example<'_>>>> {
        for (prefix, rate) in &self.rates {
            let exists = model.weights.keys().any(|name| name.starts_with(prefix));
            ensure!(exists, "no parameter's name starts with {prefix:?}");
            ensure!(*rate > 0.0, "the rate for {prefix:?} must be above 0");
        }
        self.objective.check()?;
        self.vary.check()?;
        self.teacher.iter().try_for_each(|teacher| teacher.check(&model.config))?;
        let (tokenizer, mut examples) = (Tokenizer::from_json(&model.tokenizer)?, Vec::new());
        for Corpus { name, documents, weight, vary, .. } in &self.data {
            vary.map(Augmentation::check).transpose()?;
            let found = (documents.par_iter())
                .map(|document| self.objective.examples(document, &model.config, &tokenizer));
            for found in found.collect::<Vec<_>>() {
                let found = found.with_context(|| name.clone())?.into_iter();
                examples.push(found.map(|example| example.weighted(*weight)).collect());
            }
        }
        Ok(examples)
    }

    /// A copy of the stage whose incomplete corpora are pseudo-labelled by the rules and by the
    /// teacher, or else by `model`. Returns `None` if the stage has no `completion`.
    pub(crate) fn pseudo_labelled<B: Kernels>(
        &self,
        model: &ModelFile,
        device: &B::Device,
    ) -> Result<Option<Self>> {
        let Some(completion) = self.completion else { return Ok(None) };
        let mut complete: Vec<_> =
            self.data.iter().filter(|it| !it.incomplete).flat_map(|it| &it.documents).collect();
        // A file may be listed twice to weigh more, but its documents count once for the rules.
        complete.sort_by_key(|document| &document.text);
        complete.dedup_by_key(|document| &document.text);
        let mine =
            |min_confidence: f32| Rules::mine(complete.into_iter(), &model.config, min_confidence);
        let rules = completion.rules_above.map(mine).transpose()?.unwrap_or_default();
        let pipeline = match &self.teacher {
            Some(teacher) => teacher.pipeline::<B>(device)?,
            None => Pipeline::new(model.clone(), Precision::F32, device)?,
        };
        let mut stage = self.clone();
        for Corpus { name, documents, .. } in stage.data.iter_mut().filter(|it| it.incomplete) {
            let facts = |documents: &[Document]| {
                let scores =
                    documents.iter().flat_map(|it| &it.facts).map(|it| it.score.unwrap_or(1.0));
                scores.filter(|&score| score > 0.5).count()
            };
            let before = facts(documents);
            *documents = completion.label(documents, &pipeline, &rules)?;
            eprintln!("{}: the {before} facts of {name} are now {}", self.name, facts(documents));
        }
        Ok(Some(stage))
    }

    /// Returns a function from an epoch's seed to each document's augmented example. An entry is
    /// `None` if the document is unchanged, or its augmented form does not give exactly one
    /// example.
    pub(crate) fn augmenter(
        &self,
        model: &ModelFile,
    ) -> Result<impl Fn(u64) -> Vec<Option<Example<'static>>>> {
        let (tokenizer, all) =
            (Tokenizer::from_json(&model.tokenizer)?, Vec::from_iter(self.documents()));
        let augments =
            |corpus: &Corpus| corpus.vary.unwrap_or(self.vary) != Augmentation::default();
        let lexicon = self.data.iter().any(augments).then(|| Lexicon::of(&all));
        Ok(move |seed: u64| {
            let (mut random, mut examples) = (fastrand::Rng::with_seed(!seed), Vec::new());
            for Corpus { documents, weight, vary, .. } in &self.data {
                // A source with its own augmentation joins its documents only to each other.
                let own = Vec::from_iter(documents);
                let (augmentation, partners) = vary.map_or((self.vary, &all), |vary| (vary, &own));
                let seeded: Vec<_> =
                    documents.iter().map(|document| (document, random.fork())).collect();
                let augment = |(document, mut random): (&Document, fastrand::Rng)| {
                    let augmented =
                        augmentation.of(document, partners, lexicon.as_ref()?, &mut random)?;
                    let example =
                        self.objective.only_example(&augmented, &model.config, &tokenizer)?;
                    Some(example.weighted(*weight))
                };
                examples.par_extend(seeded.into_par_iter().map(augment));
            }
            examples
        })
    }

    /// How many batches each epoch has, given the examples before augmentation.
    pub(crate) fn batch_count<'a>(&self, examples: impl Iterator<Item = &'a Example<'a>>) -> usize {
        let (count, tokens) = examples.fold((0, 0), |sums, it| (sums.0 + 1, sums.1 + it.tokens()));
        self.tokens_per_batch.map_or(count, |size| tokens.div_ceil(size.get()).min(count))
    }

    /// One epoch's steps, which together have `batches` batches.
    pub(crate) fn steps<'a>(
        &self,
        examples: Vec<&'a Example<'a>>,
        batches: usize,
        seed: u64,
    ) -> Vec<Vec<Batch<'a>>> {
        batching::plan(examples, batches, self.documents_per_step, seed)
    }

    /// The learning rate of the longest prefix that matches `parameter`. `None` means it is frozen.
    pub(crate) fn rate(&self, parameter: &str) -> Option<f64> {
        self.rates.iter().rfind(|(prefix, _)| parameter.starts_with(*prefix)).map(|(_, &rate)| rate)
    }
}
