use std::collections::HashMap;

use burn::prelude::*;
use ncdre_document::Document;

use crate::Kernels;
use crate::ncdre::Encoding;
use crate::{Dropout, Model, Passage};

/// About 12,000 words' worth. Later passages are encoded again when asked for, which bounds memory.
const KEPT_ENCODINGS: usize = 128;

/// A document with its entities, cut into passages. Each passage is encoded when first needed.
pub struct Reading<B: Backend> {
    pub(crate) document: Document,
    pub(crate) passages: Vec<Passage>,
    encodings: HashMap<usize, Encoding<B>>,
}

impl<B: Kernels> Reading<B> {
    pub(crate) fn new(document: Document, passages: Vec<Passage>) -> Self {
        Self { document, passages, encodings: HashMap::new() }
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    pub fn into_document(self) -> Document {
        self.document
    }

    pub(crate) fn encoding(&mut self, passage: usize, model: &Model<B>) -> Encoding<B> {
        if let Some(encoding) = self.encodings.get(&passage) {
            return encoding.clone();
        }
        let input = &self.passages[passage].input;
        let encoding = model.ncdre.encode(input, &model.embeddings, &mut Dropout::off());
        if self.encodings.len() < KEPT_ENCODINGS {
            self.encodings.insert(passage, encoding.clone());
        }
        encoding
    }
}
