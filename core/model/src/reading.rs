use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use burn::prelude::*;
use ncdre_document::Document;

use crate::ncdre::{Encoding, Input};
use crate::scored::Scored;
use crate::{Dropout, Kernels, Model, ModelConfig, Passage, Result};

/// About 25,000 words' worth. Later passages are scored again when asked for, which bounds memory.
const KEPT_PASSAGES: usize = 256;

/// A document with its entities, cut into passages. Each passage is scored when first needed.
pub struct Reading<B: Backend> {
    pub(crate) document: Document,
    pub(crate) passages: Vec<Passage>,
    kept: HashMap<Input, Arc<Scored>>,
    pub(crate) keeps_scores: bool,
    /// The passage that was last looked into.
    encoded: Option<(usize, Encoding<B>)>,
}

impl<B: Kernels> Reading<B> {
    pub(crate) fn new(document: Document, passages: Vec<Passage>) -> Self {
        Self { document, passages, kept: HashMap::new(), keeps_scores: true, encoded: None }
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    pub fn into_document(self) -> Document {
        self.document
    }

    /// Takes over the scores of the passages that `earlier` has too.
    pub(crate) fn inherit(&mut self, earlier: Self) {
        let inputs: HashSet<_> = self.passages.iter().map(|passage| &passage.input).collect();
        self.kept = earlier.kept;
        self.kept.retain(|input, _| inputs.contains(input));
    }

    pub(crate) fn encoding(&mut self, passage: usize, model: &Model<B>) -> Encoding<B> {
        self.encoded.take_if(|(encoded, _)| *encoded != passage);
        let input = &self.passages[passage].input;
        let encode = || model.ncdre.encode(&[input], &model.embeddings, &mut Dropout::off());
        self.encoded.get_or_insert_with(|| (passage, encode())).1.clone()
    }

    /// For each `[reading, passage]`. Those that were not kept are scored as one batch.
    pub(crate) async fn scored(
        readings: &mut [Self],
        wanted: &[[usize; 2]],
        (model, config): (&Model<B>, &ModelConfig),
    ) -> Result<Vec<Arc<Scored>>> {
        let passage = |&[reading, at]: &[usize; 2]| &readings[reading].passages[at];
        let kept = wanted.iter().map(|at| readings[at[0]].kept.get(&passage(at).input).cloned());
        let kept: Vec<_> = kept.collect();
        let missing = wanted.iter().zip(&kept).filter(|(_, kept)| kept.is_none());
        let questions = missing.map(|(at, _)| (&passage(at).input, passage(at).pairs(config)));
        let mut new = Scored::all(questions.collect(), model).await?.into_iter().map(Arc::new);
        let complete = |(&[reading, at], kept): (&[usize; 2], Option<Arc<Scored>>)| {
            kept.unwrap_or_else(|| {
                let (scored, reading) = (new.next().expect("one for each"), &mut readings[reading]);
                if reading.keeps_scores && reading.kept.len() < KEPT_PASSAGES {
                    reading.kept.insert(reading.passages[at].input.clone(), scored.clone());
                }
                scored
            })
        };
        Ok(wanted.iter().zip(kept).map(complete).collect())
    }
}
