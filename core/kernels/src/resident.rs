//! Linear layers whose weights stay int8 in a GPU's memory.

use std::ops::Range;

use burn::prelude::*;

use crate::ops::Kernels;
use crate::quantised::QuantisedMatrix;

/// A shader loads this many inputs or outputs at once, as one vector.
pub(crate) const QUAD: usize = 4;
/// The rows of the buffer that come before its weights: the scales, and then the biases.
pub(crate) const HEADER_ROWS: usize = 2;

/// The int8 weights and the bias of a linear layer, on a GPU. The shaders dequantise them as they
/// multiply, so the result is that of the same weights in f32.
#[derive(Module, Debug)]
pub struct ResidentInt8<B: Backend> {
    /// `[2 + inputs / 4, columns]`, with a column for each output. After the bits of its scale and
    /// its bias, each word of a column packs four weights. Several layers may share one buffer.
    pub(crate) buffer: Tensor<B, 2, Int>,
    /// This layer's first column, which is a multiple of four.
    pub(crate) first: usize,
    pub(crate) outputs: usize,
    /// Whether large products may round their inputs to f16, on a device that has that type.
    pub(crate) allows_f16: bool,
}

/// A linear layer on the host.
pub struct Int8Layer<'a> {
    /// `[outputs, inputs]`.
    pub weight: &'a QuantisedMatrix,
    pub bias: Option<&'a [f32]>,
}

/// What is done to the result of a product before it is stored.
pub enum Epilogue<B: Backend> {
    None,
    Gelu,
    /// [`Kernels::add_layer_norm`].
    AddLayerNorm {
        residual: Tensor<B, 2>,
        affine: [Tensor<B, 1>; 2],
        epsilon: f64,
    },
}

/// A back end's shaders for [`ResidentInt8`], whose methods describe them.
pub trait Int8Shaders<B: Backend> {
    fn upload(&self, words: &[u32], shape: [usize; 2], device: &B::Device) -> Tensor<B, 2, Int>;

    fn project(&self, layer: &ResidentInt8<B>, x: Tensor<B, 2>, then: Epilogue<B>) -> Tensor<B, 2>;

    fn bilinear(
        &self,
        layer: &ResidentInt8<B>,
        sides: [Tensor<B, 2>; 2],
        block: usize,
    ) -> Tensor<B, 2>;

    fn attend(
        &self,
        layers: [&ResidentInt8<B>; 3],
        x: Tensor<B, 2>,
        memory: Option<Tensor<B, 2>>,
        mask: Option<Tensor<B, 4>>,
        heads: usize,
    ) -> Tensor<B, 2>;
}

impl<B: Kernels> ResidentInt8<B> {
    /// Whether this back end has shaders for a layer with this many inputs.
    pub fn takes(inputs: usize) -> bool {
        B::INT8_SHADERS.is_some() && inputs.is_multiple_of(QUAD)
    }

    /// Uploads the weights that `layers` have for the range `inputs`, side by side in one buffer.
    ///
    /// # Panics
    ///
    /// Unless [`Self::takes`] that many inputs.
    pub fn upload(
        layers: &[Int8Layer],
        inputs: Range<usize>,
        allows_f16: bool,
        device: &B::Device,
    ) -> Vec<Self> {
        assert!(Self::takes(inputs.len()), "no shader takes {} inputs", inputs.len());
        let (mut spans, mut columns) = (Vec::new(), 0);
        for layer in layers {
            let [outputs, _] = layer.weight.shape();
            spans.push((columns, outputs));
            columns += outputs.next_multiple_of(QUAD);
        }
        let rows = HEADER_ROWS + inputs.len() / QUAD;
        let mut words = vec![0; rows * columns];
        for (Int8Layer { weight, bias }, &(first, outputs)) in layers.iter().zip(&spans) {
            for output in 0..outputs {
                let header = [weight.scales[output], bias.map_or(0.0, |bias| bias[output])];
                let (quads, _) = weight.row(output)[inputs.clone()].as_chunks::<QUAD>();
                let packed = quads.iter().map(|it| u32::from_le_bytes(it.map(i8::cast_unsigned)));
                for (row, word) in header.map(f32::to_bits).into_iter().chain(packed).enumerate() {
                    words[row * columns + first + output] = word;
                }
            }
        }
        let buffer = Self::shaders().upload(&words, [rows, columns], device);
        let layer = |(first, outputs)| Self { buffer: buffer.clone(), first, outputs, allows_f16 };
        spans.into_iter().map(layer).collect()
    }

    /// `x Wᵀ + b`, and then the epilogue.
    pub fn project(&self, x: Tensor<B, 2>, then: Epilogue<B>) -> Tensor<B, 2> {
        Self::shaders().project(self, x, then)
    }

    /// The grouped bilinear layer of [`Kernels::project_outer`].
    pub fn bilinear(&self, sides: [Tensor<B, 2>; 2], block: usize) -> Tensor<B, 2> {
        Self::shaders().bilinear(self, sides, block)
    }

    /// [`Kernels::attend`], with queries projected from `x`, and keys and values from `memory` or
    /// else from `x` too. The three layers must have been uploaded together, in that order.
    pub fn attend(
        layers: [&Self; 3],
        x: Tensor<B, 2>,
        memory: Option<Tensor<B, 2>>,
        mask: Option<Tensor<B, 4>>,
        heads: usize,
    ) -> Tensor<B, 2> {
        Self::shaders().attend(layers, x, memory, mask, heads)
    }

    fn shaders() -> &'static dyn Int8Shaders<B> {
        B::INT8_SHADERS.expect("only a back end with these shaders uploads a layer")
    }
}
