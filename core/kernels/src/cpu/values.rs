//! Access to the values of the CPU's tensors as slices.

use burn::prelude::*;

use crate::backend::Cpu;
use crate::upload::floats;
use crate::vector::vectorised;

pub type Matrix = Tensor<Cpu, 2>;

/// One operand of a matrix product.
#[cfg(feature = "autodiff")]
#[derive(Clone, Copy)]
pub enum Factor<'a> {
    Plain(&'a Matrix),
    Transposed(&'a Matrix),
}

pub fn matrix(values: Vec<f32>, width: usize) -> Matrix {
    let rows = values.len() / width;
    floats(values, [rows, width], &Default::default())
}

/// Changes the row-major values of `x`, in place if no other tensor shares them.
#[inline(always)]
pub fn edit<const D: usize>(x: Tensor<Cpu, D>, change: impl FnOnce(&mut [f32])) -> Tensor<Cpu, D> {
    let mut values = Values::of(x).0;
    let slice = values.storage_mut();
    vectorised(
        #[inline(always)]
        || change(slice),
    );
    Tensor::from_primitive(burn::tensor::TensorPrimitive::Float(values))
}

/// A tensor's values in row-major order. They are copied only if the tensor is not contiguous.
pub struct Values(burn::tensor::ops::FloatTensor<Cpu>);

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
