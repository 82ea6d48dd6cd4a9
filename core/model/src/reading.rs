use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use burn::prelude::*;
use ncdre_document::Document;

use crate::Kernels;
use crate::ncdre::{Encoding, Input};
use crate::{Dropout, Model, Passage};

/// About 12,000 words' worth. Later passages are encoded again when asked for, which bounds memory.
const KEPT_ENCODINGS: usize = 128;

/// A document with its entities, cut into passages. Each passage is encoded when first needed.
pub struct Reading<B: Backend> {
    pub(crate) document: Document,
    pub(crate) passages: Vec<Passage>,
    encodings: HashMap<Input, Encoded<B>>,
    pub(crate) keeps_encodings: bool,
}

/// One passage of an encoding.
#[derive(Clone)]
pub(crate) struct Encoded<B: Backend> {
    pub batch: Arc<Encoding<B>>,
    pub index: usize,
}

impl<B: Kernels> Encoded<B> {
    /// Each of `inputs`, encoded together.
    pub fn all(inputs: &[&Input], model: &Model<B>) -> impl Iterator<Item = Self> + use<B> {
        let encode = || model.ncdre.encode(inputs, &model.embeddings, &mut Dropout::off());
        let batch = (!inputs.is_empty()).then(|| Arc::new(encode()));
        (0..inputs.len()).map_while(move |index| Some(Self { batch: batch.clone()?, index }))
    }
}

impl<B: Kernels> Reading<B> {
    pub(crate) fn new(document: Document, passages: Vec<Passage>) -> Self {
        Self { document, passages, encodings: HashMap::new(), keeps_encodings: true }
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    pub fn into_document(self) -> Document {
        self.document
    }

    /// Takes over the encodings of the passages that `earlier` has too.
    pub(crate) fn inherit(&mut self, earlier: Self) {
        let inputs: HashSet<_> = self.passages.iter().map(|passage| &passage.input).collect();
        self.encodings = earlier.encodings;
        self.encodings.retain(|input, _| inputs.contains(input));
    }

    pub(crate) fn encoding(&mut self, passage: usize, model: &Model<B>) -> Encoded<B> {
        Self::encodings(std::slice::from_mut(self), &[[0, passage]], model).remove(0)
    }

    /// For each `[reading, passage]`. Those that were not kept are encoded as one batch.
    pub(crate) fn encodings(
        readings: &mut [Self],
        wanted: &[[usize; 2]],
        model: &Model<B>,
    ) -> Vec<Encoded<B>> {
        let input = |&[reading, passage]: &[usize; 2]| &readings[reading].passages[passage].input;
        let kept: Vec<_> =
            wanted.iter().map(|at| readings[at[0]].encodings.get(input(at)).cloned()).collect();
        let missing = wanted.iter().zip(&kept).filter(|(_, kept)| kept.is_none());
        let missing: Vec<_> = missing.map(|(at, _)| input(at)).collect();
        let mut new = Encoded::all(&missing, model);
        let complete = |(&[reading, passage], kept): (&[usize; 2], Option<Encoded<B>>)| {
            kept.unwrap_or_else(|| {
                let (encoding, reading) =
                    (new.next().expect("one for each"), &mut readings[reading]);
                if reading.keeps_encodings && reading.encodings.len() < KEPT_ENCODINGS {
                    reading
                        .encodings
                        .insert(reading.passages[passage].input.clone(), encoding.clone());
                }
                encoding
            })
        };
        wanted.iter().zip(kept).map(complete).collect()
    }
}
