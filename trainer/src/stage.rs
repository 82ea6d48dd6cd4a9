//! One stage of training: what it learns from, and in which order.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use ncdre_document::{Document, OffsetUnit, Prose};
use ncdre_formats::json;
use ncdre_kernels::Kernels;
use ncdre_model::{ModelFile, Precision, Tokenizer};
use ncdre_pipeline::Pipeline;
use rayon::prelude::*;
use serde::Serialize;

use crate::augmentation::{Augmentation, Lexicon};
use crate::data::Corpus;
use crate::losses::{Example, Objective};
use crate::pseudo_labels::{PseudoLabelling, Rules, Teacher};

/// Examples are sorted by length within this many steps, so that a GPU's batch has little padding
/// and no thread of a CPU waits long for another.
const STEPS_SORTED_TOGETHER: usize = 32;

/// As JSON, it is all that decides the weights but the documents.
#[derive(Clone, Serialize)]
pub struct Stage {
    pub name: String,
    pub objective: Objective,
    pub epochs: usize,
    pub documents_per_step: usize,
    /// Peak learning rates by the start of a parameter's name.
    pub rates: BTreeMap<String, f64>,
    pub(crate) vary: Augmentation,
    /// For the corpora that are incomplete.
    pub(crate) completion: Option<PseudoLabelling>,
    /// Whether the parameters that it trains start anew, and not as the stage before left them.
    pub(crate) restart: bool,
    /// Whether the large products may round their factors to bfloat16.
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
        for Corpus { name, documents, .. } in &self.data {
            let found = (documents.par_iter())
                .map(|document| self.objective.examples(document, &model.config, &tokenizer));
            for found in found.collect::<Vec<_>>() {
                examples.push(found.with_context(|| name.clone())?);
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
        let (tokenizer, documents) =
            (Tokenizer::from_json(&model.tokenizer)?, Vec::from_iter(self.documents()));
        let lexicon = (self.vary != Augmentation::default()).then(|| Lexicon::of(&documents));
        Ok(move |seed: u64| {
            let mut random = fastrand::Rng::with_seed(!seed);
            let draws: Vec<_> =
                documents.iter().map(|document| (document, random.fork())).collect();
            let vary = |(document, mut random): (&&Document, fastrand::Rng)| {
                let varied = self.vary.of(document, &documents, lexicon.as_ref()?, &mut random)?;
                self.objective.only_example(&varied, &model.config, &tokenizer)
            };
            draws.into_par_iter().map(vary).collect()
        })
    }

    /// One epoch's steps, with a seed for what is random in each example's loss. They depend on
    /// `seed` alone, so a resumed run takes the same ones.
    pub(crate) fn steps<'a>(
        &self,
        examples: Vec<&'a Example<'a>>,
        seed: u64,
    ) -> Vec<Vec<(&'a Example<'a>, u64)>> {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut draws: Vec<_> = examples.into_iter().map(|it| (it, random.u64(..))).collect();
        random.shuffle(&mut draws);
        for pool in draws.chunks_mut(STEPS_SORTED_TOGETHER * self.documents_per_step) {
            pool.sort_by_key(|(example, _)| example.tokens());
        }
        let mut steps: Vec<_> = draws.chunks(self.documents_per_step).map(<[_]>::to_vec).collect();
        random.shuffle(&mut steps);
        steps
    }

    /// The rate of the longest prefix that `parameter` has. With none, the parameter is frozen.
    pub(crate) fn rate(&self, parameter: &str) -> Option<f64> {
        self.rates.iter().rfind(|(prefix, _)| parameter.starts_with(*prefix)).map(|(_, &rate)| rate)
    }
}
