//! One stage of training: what it learns from, and in which order.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use ncdre_document::formats::json;
use ncdre_document::{Document, OffsetUnit, Prose};
use ncdre_model::{ModelFile, Tokenizer};
use serde::Serialize;

use crate::data::Corpus;
use crate::objectives::{Example, Objective};

/// Examples are sorted by length within this many steps, so that a GPU's batch has little padding
/// and no thread of a CPU waits long for another.
const STEPS_SORTED_TOGETHER: usize = 32;

/// An example's index, and the seed of what is random in its loss.
pub type Draw = (usize, u64);

/// As JSON, it is all that decides the weights but the documents.
#[derive(Serialize)]
pub struct Stage {
    pub name: String,
    pub objective: Objective,
    pub epochs: usize,
    pub documents_per_step: usize,
    /// Peak learning rates by the start of a parameter's name.
    pub rates: BTreeMap<String, f64>,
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
        Self { name, objective, epochs, documents_per_step, rates, data, held_out }
    }

    pub fn with_data(self, mut data: Vec<Corpus>, held_out: Option<Vec<Document>>) -> Self {
        for document in data.iter_mut().flat_map(|corpus| &mut corpus.documents) {
            *document = Prose::of(document).apply(document);
        }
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
        checksum.finalize()
    }

    /// Fails if the stage does not suit `model`.
    pub(crate) fn examples(&self, model: &ModelFile) -> Result<Vec<Example<'_>>> {
        for (prefix, rate) in &self.rates {
            let exists = model.weights.keys().any(|name| name.starts_with(prefix));
            ensure!(exists, "no parameter's name starts with {prefix:?}");
            ensure!(*rate > 0.0, "the rate for {prefix:?} must be above 0");
        }
        self.objective.check()?;
        let (tokenizer, mut examples) = (Tokenizer::from_json(&model.tokenizer)?, Vec::new());
        for Corpus { name, documents, .. } in &self.data {
            for document in documents {
                let found = self.objective.examples(document, &model.config, &tokenizer);
                examples.extend(found.with_context(|| name.clone())?);
            }
        }
        Ok(examples)
    }

    /// Every step. It depends on the seed alone, so a resumed run takes the same ones.
    pub(crate) fn plan(&self, examples: &[Example], seed: u64) -> Vec<Vec<Draw>> {
        let mut random = fastrand::Rng::with_seed(seed);
        let epoch = |_| {
            let mut draws: Vec<_> =
                (0..examples.len()).map(|index| (index, random.u64(..))).collect();
            random.shuffle(&mut draws);
            for pool in draws.chunks_mut(STEPS_SORTED_TOGETHER * self.documents_per_step) {
                pool.sort_by_key(|&(index, _)| examples[index].tokens());
            }
            let mut steps: Vec<_> =
                draws.chunks(self.documents_per_step).map(<[_]>::to_vec).collect();
            random.shuffle(&mut steps);
            steps
        };
        (0..self.epochs).flat_map(epoch).collect()
    }

    /// The rate of the longest prefix that `parameter` has. With none, the parameter is frozen.
    pub(crate) fn rate(&self, parameter: &str) -> Option<f64> {
        self.rates.iter().rfind(|(prefix, _)| parameter.starts_with(*prefix)).map(|(_, &rate)| rate)
    }
}
