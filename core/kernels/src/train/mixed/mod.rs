//! Mixed-precision matrix products for training. On x86, 16-bit operands are faster than f32.

mod bf16;
mod int16;
mod lines;

use crate::cpu::values::Factor::{self, Plain, Transposed};
use crate::cpu::values::{Matrix, Values, matrix};
use lines::Lines;

/// A kernel for matrix products with 16-bit operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MixedKernel {
    /// bfloat16, on AVX-512 BF16.
    Bf16,
    /// Scaled integers, on AVX2.
    Int16,
}

impl MixedKernel {
    /// Every kernel, the fastest first.
    pub const ALL: [Self; 2] = [Self::Bf16, Self::Int16];

    /// Whether this CPU has the kernel's instructions.
    pub fn is_available(self) -> bool {
        match self {
            Self::Bf16 => is_x86_feature_detected!("avx512bf16") && crate::vector::may_use_avx512(),
            Self::Int16 => is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"),
        }
    }

    pub(super) fn multiply(self, factors: [Factor; 2]) -> Matrix {
        assert!(self.is_available(), "this CPU cannot run {self:?}");
        let [(a, a_width), (b, b_width)] =
            factors.map(|(Plain(it) | Transposed(it))| (Values::of(it.clone()), it.dims()[1]));
        let a = match factors[0] {
            Plain(_) => Lines::Rows(&a, a_width),
            Transposed(_) => Lines::Columns(&a, a_width),
        };
        let b = match factors[1] {
            Plain(_) => Lines::Columns(&b, b_width),
            Transposed(_) => Lines::Rows(&b, b_width),
        };
        let dot_products = match self {
            Self::Bf16 => bf16::dot_products,
            Self::Int16 => int16::dot_products,
        };
        // SAFETY: the CPU has the instructions.
        #[allow(unsafe_code)]
        matrix(unsafe { dot_products(a, b) }, b.shape()[0])
    }
}
