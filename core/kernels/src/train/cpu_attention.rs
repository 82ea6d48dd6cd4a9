//! Attention and its gradients on the CPU, for a padded batch of sequences.
//!
//! Heads are processed one at a time through strided views, so that the scores stay in the cache.

use burn::prelude::*;
use rten_tensor::prelude::*;

use super::strided::matmul;
use crate::backend::Cpu;
use crate::cpu::attention::view;
use crate::cpu::values::{Matrix, Values, matrix};
use crate::vector::{self, vectorised};

/// The tensors that the forward pass saves for the backward pass.
pub struct Attention {
    /// The queries, keys and values.
    inputs: [Values; 3],
    /// `[sequences, heads, queries, keys]`, after the softmax.
    probabilities: Vec<f32>,
    shape: Shape,
}

#[derive(Clone, Copy)]
struct Shape {
    heads: usize,
    width: usize,
    /// The number of queries in each sequence, padding included.
    queries: usize,
    /// The number of keys in each sequence, padding included.
    keys: usize,
}

/// One head of one sequence.
#[derive(Clone, Copy)]
struct Head {
    shape: Shape,
    sequence: usize,
    index: usize,
}

impl Attention {
    /// See [`Kernels::attend`](crate::Kernels::attend).
    pub fn forward(
        inputs: [Matrix; 3],
        mask: Option<Tensor<Cpu, 4>>,
        heads: usize,
    ) -> (Matrix, Self) {
        let ([rows, width], [key_rows, _]) = (inputs[0].dims(), inputs[1].dims());
        let sequences = mask.as_ref().map_or(1, |mask| mask.dims()[0]);
        let shape = Shape { heads, width, queries: rows / sequences, keys: key_rows / sequences };
        let Shape { queries, keys, .. } = shape;
        let (inputs, mask) = (inputs.map(Values::of), mask.map(Values::of));
        let [query, key, value] = &inputs;

        let mut probabilities = Vec::with_capacity(rows * heads * keys);
        let mut output = vec![0.0; rows * width];
        // A padding mask has one row for all of a sequence's scores.
        let rows_per_mask_row = mask.as_ref().map_or(1, |mask| rows * heads * keys / mask.len());
        for number in 0..sequences * heads {
            // Each head's scores are cleared just before their use, while they fit in the cache.
            probabilities.resize((number + 1) * queries * keys, 0.0);
            let (head, scores) =
                (shape.head(number), &mut probabilities[number * queries * keys..]);
            let factors = [head.of(query, queries), head.of(key, keys).transposed()];
            matmul(factors, shape.scale(), scores, keys);
            vectorised(
                #[inline(always)]
                || {
                    for (row, scores) in (number * queries..).zip(scores.chunks_mut(keys)) {
                        if let Some(mask) = &mask {
                            vector::add(scores, &mask[row / rows_per_mask_row * keys..]);
                        }
                        vector::softmax(scores);
                    }
                },
            );
            head.store(shape.score_matrix(scores), head.of(value, keys), &mut output);
        }
        (matrix(output, width), Self { inputs, probabilities, shape })
    }

    /// The gradients of the queries, keys and values. Through a softmax with output `p`, a gradient
    /// `g` becomes `p (g − g · p)`.
    pub fn backward(&self, gradient: Matrix) -> [Matrix; 3] {
        let Self { inputs, probabilities, shape } = self;
        let (Shape { queries, keys, width, .. }, [query, key, value]) = (*shape, inputs);
        let gradient = Values::of(gradient);
        let [mut d_query, mut d_key, mut d_value] = inputs.each_ref().map(|x| vec![0.0; x.len()]);
        let mut d_scores = vec![0.0; queries * keys];
        for (number, probabilities) in probabilities.chunks(queries * keys).enumerate() {
            let head = shape.head(number);
            let gradient = head.of(&gradient, queries);
            matmul(
                [gradient, head.of(value, keys).transposed()],
                shape.scale(),
                &mut d_scores,
                keys,
            );
            vectorised(
                #[inline(always)]
                || {
                    for (g, p) in d_scores.chunks_mut(keys).zip(probabilities.chunks(keys)) {
                        let expected = vector::dot(g, p);
                        for (g, p) in g.iter_mut().zip(p) {
                            *g = p * (*g - expected);
                        }
                    }
                },
            );
            let d_scores = shape.score_matrix(&d_scores);
            head.store(d_scores, head.of(key, keys), &mut d_query);
            head.store(d_scores.transposed(), head.of(query, queries), &mut d_key);
            head.store(shape.score_matrix(probabilities).transposed(), gradient, &mut d_value);
        }
        [d_query, d_key, d_value].map(|values| matrix(values, width))
    }
}

type View<'a> = rten_tensor::Matrix<'a>;

impl Shape {
    fn head(self, number: usize) -> Head {
        Head { shape: self, sequence: number / self.heads, index: number % self.heads }
    }

    fn head_width(self) -> usize {
        self.width / self.heads
    }

    fn scale(self) -> f32 {
        (self.head_width() as f32).sqrt().recip()
    }

    /// One head's scores, `[queries, keys]`.
    fn score_matrix(self, scores: &[f32]) -> View<'_> {
        view(scores, [self.queries, self.keys], [self.keys, 1])
    }
}

impl Head {
    /// Where this head starts in a matrix that has `length` rows for each sequence.
    fn start(self, length: usize) -> usize {
        self.sequence * length * self.shape.width + self.index * self.shape.head_width()
    }

    fn of(self, x: &[f32], length: usize) -> View<'_> {
        view(&x[self.start(length)..], [length, self.shape.head_width()], [self.shape.width, 1])
    }

    /// Writes `a b` to this head's part of `output`.
    fn store(self, a: View, b: View, output: &mut [f32]) {
        matmul([a, b], 1.0, &mut output[self.start(a.shape()[0])..], self.shape.width);
    }
}
