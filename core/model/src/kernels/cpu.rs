//! The kernels on the CPU.

use burn::prelude::*;
use rayon::prelude::*;

use super::vector::{self, vectorised};
use super::{Kernels, Packed, Sums, attention};
use crate::backend::Cpu;
use crate::layers::floats;

pub(super) type Matrix = Tensor<Cpu, 2>;

/// How many rows of a norm a thread takes at once.
const NORM_ROWS: usize = 32;

impl Kernels for Cpu {
    const TAKES_BATCHES: bool = false;

    fn combine(x: Matrix, sums: &Sums) -> Matrix {
        let ([_, width], x) = (x.dims(), Values::of(x));
        edit(
            matrix(vec![0.0; sums.count() * width], width),
            #[inline(always)]
            |output| {
                for (sum, terms) in output.chunks_mut(width).zip(sums.each()) {
                    for &(row, weight) in terms {
                        for (sum, value) in sum.iter_mut().zip(&x[row * width..][..width]) {
                            *sum += weight * value;
                        }
                    }
                }
            },
        )
    }

    fn project_int8(
        x: Matrix,
        weight: &Packed,
        bias: Option<Tensor<Self, 1>>,
        activate: bool,
    ) -> Matrix {
        matrix(
            weight.project(&Values::of(x), bias.map(Values::of).as_deref(), activate),
            weight.outputs(),
        )
    }

    fn bilinear_int8(
        sides: [Matrix; 2],
        block: usize,
        weight: &Packed,
        bias: Option<Tensor<Self, 1>>,
    ) -> Matrix {
        let [a, b] = sides.map(Values::of);
        matrix(weight.bilinear([&a, &b], block, bias.map(Values::of).as_deref()), weight.outputs())
    }

    fn squash(x: Matrix) -> Matrix {
        edit(
            x,
            #[inline(always)]
            |values| {
                for value in values {
                    *value = vector::tanh(*value);
                }
            },
        )
    }

    fn share_out(x: Matrix) -> Matrix {
        let [_, width] = x.dims();
        edit(
            x,
            #[inline(always)]
            |values| {
                for row in values.chunks_mut(width) {
                    vector::softmax(row);
                }
            },
        )
    }

    fn activate(x: Matrix) -> Matrix {
        edit(x, vector::gelu)
    }

    fn normalise(
        x: Matrix,
        residual: Option<Matrix>,
        scaling: [Tensor<Self, 1>; 2],
        epsilon: f64,
    ) -> Matrix {
        let ([_, width], [weight, bias]) = (x.dims(), scaling.map(Values::of));
        let residual = residual.map(Values::of);
        let residual = residual.as_deref().unwrap_or_default();
        let part = |(index, rows): (usize, &mut [f32])| {
            let residual = residual.get(index * NORM_ROWS * width..).unwrap_or_default();
            vectorised(
                #[inline(always)]
                || {
                    vector::add(rows, residual);
                    for row in rows.chunks_mut(width) {
                        vector::normalise(row, [&weight, &bias], epsilon as f32);
                    }
                },
            );
        };
        edit(x, |values| values.par_chunks_mut(NORM_ROWS * width).enumerate().for_each(part))
    }

    fn attend(inputs: [Matrix; 3], mask: Option<Tensor<Self, 4>>, heads: usize) -> Matrix {
        let ([_, width], mask) = (inputs[0].dims(), mask.map(Values::of));
        let inputs = inputs.map(Values::of);
        matrix(
            attention::attend(inputs.each_ref().map(|x| &**x), mask.as_deref(), heads, width),
            width,
        )
    }

    fn outer(a: Matrix, b: Matrix) -> Matrix {
        let [rows, width] = a.dims();
        let (a, b) = (Values::of(a), Values::of(b));
        edit(
            matrix(vec![0.0; rows * width * width], width * width),
            #[inline(always)]
            |products| {
                for (index, (products, a)) in products.chunks_mut(width).zip(&*a).enumerate() {
                    for (product, b) in products.iter_mut().zip(&b[index / width * width..]) {
                        *product = a * b;
                    }
                }
            },
        )
    }
}

pub(super) fn matrix(values: Vec<f32>, width: usize) -> Matrix {
    let rows = values.len() / width;
    floats(values, [rows, width], &Default::default())
}

/// Changes the row-major values of `x`, in place if no other tensor shares them.
#[inline(always)]
pub(super) fn edit<const D: usize>(
    x: Tensor<Cpu, D>,
    change: impl FnOnce(&mut [f32]),
) -> Tensor<Cpu, D> {
    let mut values = Values::of(x).0;
    let slice = values.storage_mut();
    vectorised(
        #[inline(always)]
        || change(slice),
    );
    Tensor::from_primitive(burn::tensor::TensorPrimitive::Float(values))
}

/// A tensor's values in row-major order, copied only if they lie in another.
pub(super) struct Values(burn::tensor::ops::FloatTensor<Cpu>);

impl Values {
    pub fn of<const D: usize>(x: Tensor<Cpu, D>) -> Self {
        Self(x.into_primitive().tensor().to_contiguous())
    }
}

impl std::ops::Deref for Values {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        self.0.storage()
    }
}
