//! The model's layers on int8 weights. All matrices are row-major.

use std::convert::identity;
use std::ops::Range;

use super::PackedInt8;
use super::tiles::{Dequantisation, QuantisedRows, Scratch, fill_by_tiles, reuse};
use crate::cpu::attention::by_head;
use crate::cpu::buffers;
use crate::vector::{self, vectorised};

/// A linear layer on the CPU, with int8 weights.
pub struct Int8Linear<'a> {
    weight: &'a PackedInt8,
    bias: Vec<f32>,
}

impl<'a> Int8Linear<'a> {
    pub fn new(weight: &'a PackedInt8, bias: Option<Vec<f32>>) -> Self {
        Self { weight, bias: bias.unwrap_or_else(|| vec![0.0; weight.outputs()]) }
    }

    /// `x Wᵀ + b`.
    pub fn project(&self, x: &[f32]) -> Vec<f32> {
        let [product] = Self::project_each([self], x);
        product
    }

    /// The grouped bilinear layer: projects the outer products of matching `block`s of two sides.
    /// All values are in -1..1, so the products are quantised directly and never stored as floats.
    pub fn bilinear(&self, sides: [&[f32]; 2], block: usize) -> Vec<f32> {
        let (weight, width) = (self.weight, self.weight.inputs / block);
        let [output] = fill_by_tiles(
            sides[0].len() / width,
            weight.inputs,
            [weight.outputs()],
            |rows, [output], Scratch { input, .. }| {
                input.quantise_outer(sides.map(|it| slice_rows(it, width, &rows)), block, weight);
                self.multiply(input, output, identity);
            },
        );
        output
    }

    /// `down(GELU(up(x)))`. Only one tile of the hidden layer exists at a time.
    pub fn feed_forward([up, down]: [&Self; 2], x: &[f32]) -> Vec<f32> {
        let (width, hidden_width) = (up.weight.inputs, up.weight.outputs());
        let [output] = fill_by_tiles(
            x.len() / width,
            hidden_width,
            [down.weight.outputs()],
            |rows, [output], Scratch { input, hidden }| {
                let hidden = reuse(hidden, rows.len() * hidden_width);
                input.quantise(slice_rows(x, width, &rows), up.weight);
                up.multiply(input, hidden, vector::fast_gelu);
                input.quantise(hidden, down.weight);
                down.multiply(input, output, identity);
            },
        );
        output
    }

    /// [`Kernels::attend`](crate::Kernels::attend) for one sequence with no mask, on the queries of
    /// `x` and the keys and values of `memory`, which may be `x`. The three layers have one shape.
    pub fn attend(layers: [&Self; 3], [x, memory]: [&[f32]; 2], heads: usize) -> Vec<f32> {
        let [query, key, value] = layers;
        let projected = if std::ptr::eq(x, memory) {
            Self::project_each(layers, x)
        } else {
            let [keys, values] = Self::project_each([key, value], memory);
            [query.project(x), keys, values]
        };
        let inputs = projected.each_ref().map(Vec::as_slice);
        let context = by_head(inputs, heads, query.weight.outputs(), |_, head, context| {
            query.weight.panels.attend(head, context);
        });
        projected.into_iter().for_each(buffers::give_back);
        context
    }

    /// Applies layers of one shape to `x`, which is quantised once for all of them.
    fn project_each<const N: usize>(layers: [&Self; N], x: &[f32]) -> [Vec<f32>; N] {
        let first = layers[0].weight;
        let (width, outputs) = (first.inputs, first.outputs());
        fill_by_tiles(
            x.len() / width,
            width.max(outputs),
            [outputs; N],
            |rows, results, scratch| {
                scratch.input.quantise(slice_rows(x, width, &rows), first);
                for (layer, result) in layers.iter().zip(results) {
                    layer.multiply(&scratch.input, result, identity);
                }
            },
        )
    }

    /// Writes `activation(x Wᵀ + b)` for one tile of rows.
    #[inline(always)]
    fn multiply(&self, x: &QuantisedRows, result: &mut [f32], activation: impl Fn(f32) -> f32) {
        let PackedInt8 { panels, scales, sums, .. } = self.weight;
        panels.multiply(x.activations(), bytemuck::cast_slice_mut(result));
        vectorised(
            #[inline(always)]
            || {
                let outputs = scales.len();
                let (scales, sums, bias) = (&scales[..], &sums[..outputs], &self.bias[..outputs]);
                for (row, &Dequantisation { offset, scale }) in
                    result.chunks_exact_mut(outputs).zip(x.dequantisations())
                {
                    for at in 0..outputs {
                        // The kernel left its i32 totals in this f32 buffer.
                        let total = row[at].to_bits().cast_signed() as f32;
                        let product = total * (scale * scales[at]) + (offset * sums[at] + bias[at]);
                        row[at] = activation(product);
                    }
                }
            },
        );
    }
}

fn slice_rows<'a>(matrix: &'a [f32], width: usize, rows: &Range<usize>) -> &'a [f32] {
    &matrix[rows.start * width..rows.end * width]
}
