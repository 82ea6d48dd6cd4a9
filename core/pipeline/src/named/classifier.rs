//! A linear classifier for one relation, which starts from its name and is fitted to its examples.

use std::sync::Arc;

use ncdre_document::Meaning;
use ncdre_model::ModelConfig;
use ncdre_model::ncdre::margins;

use super::examples::ReadExample;

/// What a pair is judged by.
#[derive(Clone)]
pub(crate) struct Pair {
    /// The vector of the head for named relations, with length 1.
    vector: Vec<f32>,
    /// The mean of the clue words' unit embeddings, weighted by attention.
    words: Vec<f32>,
    /// The model's own logits for the pair, and for the reversed pair.
    logits: [Vec<f32>; 2],
}

/// What the name alone says.
pub(super) enum Prior {
    Class(Meaning),
    Name(Pair),
}

pub(super) struct Lesson {
    pub prior: Prior,
    pub symmetric: bool,
    pub examples: Vec<Arc<ReadExample>>,
    pub counterexamples: Vec<Arc<ReadExample>>,
}

/// `log odds = class's log odds × its weight + vector · w + words · u + bias`.
pub(crate) struct Classifier {
    pub class: Option<(Meaning, f32)>,
    /// `w` and `u`. Both are empty for one of the model's classes that has no examples.
    pub vector: Vec<f32>,
    pub words: Vec<f32>,
    pub bias: f32,
}

impl Pair {
    /// `embeddings` has a unit row for each of `weights`.
    pub(super) fn new(
        mut vector: Vec<f32>,
        embeddings: &[Vec<f32>],
        weights: &[f32],
        logits: [Vec<f32>; 2],
    ) -> Self {
        let length = dot(&vector, &vector).sqrt().max(f32::MIN_POSITIVE);
        vector.iter_mut().for_each(|value| *value /= length);
        let mut words = vec![0.0; embeddings.first().map_or(0, Vec::len)];
        let total = weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        for (embedding, weight) in embeddings.iter().zip(weights) {
            add_scaled(&mut words, embedding, weight / total);
        }
        Self { vector, words, logits }
    }
}

impl Classifier {
    pub(super) fn fit(lesson: &Lesson, _all: &[Lesson], _config: &ModelConfig) -> Self {
        let mut this = match &lesson.prior {
            Prior::Class(meaning) => {
                Self { class: Some((*meaning, 1.0)), vector: vec![], words: vec![], bias: 0.0 }
            }
            Prior::Name(name) => Self {
                class: None,
                vector: name.vector.iter().map(|x| x * 16.0).collect(),
                words: vec![0.0; name.words.len()],
                bias: -8.0,
            },
        };
        if let Some(first) = lesson.examples.first() {
            this = Self {
                class: None,
                vector: vec![0.0; first.pair.vector.len()],
                words: vec![0.0; first.pair.words.len()],
                bias: -11.0,
            };
            lesson.examples.iter().for_each(|e| {
                add_scaled(&mut this.vector, &e.pair.vector, 16.0 / lesson.examples.len() as f32)
            });
        }
        this
    }

    pub fn needs_vectors(&self) -> bool {
        !self.vector.is_empty()
    }
}

pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    // Separate sums let the compiler use vector instructions.
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

fn add_scaled(sum: &mut [f32], values: &[f32], scale: f32) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += scale * value);
}
