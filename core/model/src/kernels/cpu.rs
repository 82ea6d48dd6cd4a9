//! The kernels on the CPU.

use burn::prelude::*;

use super::Kernels;
use super::vector::{self, vectorised};
use crate::backend::Cpu;
use crate::layers::floats;

pub(super) type Matrix = Tensor<Cpu, 2>;

impl Kernels for Cpu {
    fn activate(x: Matrix) -> Matrix {
        edit(
            x,
            #[inline(always)]
            |values| {
                for value in values {
                    *value *= vector::normal(*value).0;
                }
            },
        )
    }

    fn attend(inputs: [Matrix; 3], mask: Option<Tensor<Self, 3>>, heads: usize) -> Matrix {
        let mix = |head| attend_one(&inputs, mask.as_ref(), head, heads).0;
        Tensor::cat((0..heads).map(mix).collect(), 1)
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

/// One head's output and its weights `[n, m]`. Taken a head at a time, they stay in the cache.
pub(super) fn attend_one(
    inputs: &[Matrix; 3],
    mask: Option<&Tensor<Cpu, 3>>,
    head: usize,
    heads: usize,
) -> (Matrix, Matrix) {
    let [query, key, value] = inputs.each_ref().map(|x| columns_of_head(x, head, heads));
    let ([rows, width], [columns, _]) = (query.dims(), key.dims());
    let scale = (width as f32).sqrt().recip();
    let mask = mask.map(|mask| Values::of(mask.clone()));
    let weights = edit(
        query.matmul(key.transpose()),
        #[inline(always)]
        |scores| {
            for (row, scores) in scores.chunks_mut(columns).enumerate() {
                for score in scores.iter_mut() {
                    *score *= scale;
                }
                if let Some(mask) = &mask {
                    for (score, added) in
                        scores.iter_mut().zip(&mask[(head * rows + row) * columns..])
                    {
                        *score += added;
                    }
                }
                vector::softmax(scores);
            }
        },
    );
    (weights.clone().matmul(value), weights)
}

pub(super) fn columns_of_head(x: &Matrix, head: usize, heads: usize) -> Matrix {
    let width = x.dims()[1] / heads;
    x.clone().narrow(1, head * width, width)
}

pub(super) fn matrix(values: Vec<f32>, width: usize) -> Matrix {
    let rows = values.len() / width;
    floats(values, [rows, width], &Default::default())
}

/// Changes the row-major values of `x`, in place if no other tensor shares them.
#[inline(always)]
pub(super) fn edit(x: Matrix, change: impl FnOnce(&mut [f32])) -> Matrix {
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
