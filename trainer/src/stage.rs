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
use crate::losses::{Example, Objective};
use crate::pseudo_labels::{PseudoLabelling, Rules, Teacher};

/// As JSON, it is all that decides the weights but the documents.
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
    /// Peak learning rates by the start of a parameter's name.
    pub rates: BTreeMap<String, f64>,
    pub(crate) vary: Augmentation,
    /// For the corpora that are incomplete.
    pub(crate) completion: Option<PseudoLabelling>,
    /// Whether the parameters that it trains start anew, and not as the stage before left them.
    pub(crate) restart: bool,
    /// Whether the large products may round their factors to 16 bits.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) bf16: bool,
    /// Completes the labels, in place of the model of the stage before.
    #[serde(skip)]
    pub(crate) teacher: Option<Teacher>,
    /// With clean text, which [`Self::with_data`] sees to.
    #[serde(skip)]
    pub(crate) data: Vec<Corpus>,
    #[serde(skip)]
    pub(crate) held_out: Option<Vec<Document>>,
}

impl Stage {
    /// With no data yet.
    pub fn new(
        name: &str,
        objective: Objective,
        [epochs, documents_per_step]: [usize; 2],
        rates: impl IntoIterator<Item = (impl Into<String>, f64)>,
    ) -> Self {
        let rates = rates.into_iter().map(|(prefix, rate)| (prefix.into(), rate)).collect();
        let (name, data, held_out) = (name.to_owned(), Vec::new(), None);
        let (vary, completion, restart, bf16, teacher) = Default::default();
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

    /// So that a file that was edited is not taken as already learnt.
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
        checksum.finalize()
    }

    /// Those of each document. Fails if the stage does not suit `model`.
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

    /// With the facts that the rules and the teacher, or else `model`, add to the incomplete data.
    pub(crate) fn completed<B: Kernels>(
        &self,
        model: &ModelFile,
        device: &B::Device,
    ) -> Result<Option<Self>> {
        let Some(completion) = self.completion else { return Ok(None) };
        let mut complete: Vec<_> =
            self.data.iter().filter(|it| !it.incomplete).flat_map(|it| &it.documents).collect();
        // A file may be listed twice, to weigh more.
        complete.sort_by_key(|document| &document.text);
        complete.dedup_by_key(|document| &document.text);
        let mine = |least: f32| Rules::mine(complete.into_iter(), &model.config, least);
        let rules = completion.rules_above.map(mine).transpose()?.unwrap_or_default();
        let extractor = match &self.teacher {
            Some(teacher) => teacher.extractor::<B>(device)?,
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
            *documents = completion.of(documents, &extractor, &rules)?;
            eprintln!("{}: the {before} facts of {name} are now {}", self.name, facts(documents));
        }
        Ok(Some(stage))
    }

    /// What stands in for each document's example in one epoch, if it has just one and is varied.
    pub(crate) fn varied(
        &self,
        model: &ModelFile,
    ) -> Result<impl Fn(u64) -> Vec<Option<Example<'static>>>> {
        let (tokenizer, all) =
            (Tokenizer::from_json(&model.tokenizer)?, Vec::from_iter(self.documents()));
        let varies = |corpus: &Corpus| corpus.vary.unwrap_or(self.vary) != Augmentation::default();
        let lexicon = self.data.iter().any(varies).then(|| Lexicon::of(&all));
        Ok(move |seed: u64| {
            let (mut random, mut examples) = (fastrand::Rng::with_seed(!seed), Vec::new());
            for Corpus { documents, weight, vary, .. } in &self.data {
                // A source with its own augmentation joins its documents only to each other.
                let own = Vec::from_iter(documents);
                let (vary, partners) = vary.map_or((self.vary, &all), |vary| (vary, &own));
                let draws: Vec<_> =
                    documents.iter().map(|document| (document, random.fork())).collect();
                let vary = |(document, mut random): (&Document, fastrand::Rng)| {
                    let varied = vary.of(document, partners, lexicon.as_ref()?, &mut random)?;
                    let example =
                        self.objective.only_example(&varied, &model.config, &tokenizer)?;
                    Some(example.weighted(*weight))
                };
                examples.par_extend(draws.into_par_iter().map(vary));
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

    /// The rate of the longest prefix that `parameter` has. With none, the parameter is frozen.
    pub(crate) fn rate(&self, parameter: &str) -> Option<f64> {
        self.rates.iter().rfind(|(prefix, _)| parameter.starts_with(*prefix)).map(|(_, &rate)| rate)
    }
}
