//! Inference in integers: matrix products with int8 weights and dynamically quantised inputs, and
//! attention in 16 bits. Each input row of a product is quantised to its own range, so its result
//! does not depend on the other rows.

#[cfg(any(target_arch = "x86_64", target_arch = "wasm32"))]
mod attention;
#[cfg(target_arch = "x86_64")]
mod avx2;
mod layers;
mod matmul;
#[cfg(not(target_arch = "wasm32"))]
mod rten;
mod tiles;
#[cfg(target_arch = "x86_64")]
mod vnni;
#[cfg(target_arch = "wasm32")]
mod wasm;

use std::fmt;
use std::ops::Range;

use crate::quantised::QuantisedMatrix;
use crate::vector::vectorised;
pub use layers::Int8Linear;
use matmul::IntegerMatmul;

/// The integer matrix products that this build has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Int8Kernel {
    /// AVX-512 VNNI.
    #[cfg(target_arch = "x86_64")]
    Vnni,
    /// AVX2, with activations of seven bits.
    #[cfg(target_arch = "x86_64")]
    Avx2,
    /// `rten-gemm`, or wasm SIMD in a browser. It takes any shape on any CPU.
    Portable,
}

impl Int8Kernel {
    /// Every kernel, the fastest first.
    pub const ALL: &[Self] = &[
        #[cfg(target_arch = "x86_64")]
        Self::Vnni,
        #[cfg(target_arch = "x86_64")]
        Self::Avx2,
        Self::Portable,
    ];

    fn pack(
        self,
        matrix: &QuantisedMatrix,
        columns: Range<usize>,
    ) -> Option<Box<dyn IntegerMatmul>> {
        Some(match self {
            #[cfg(target_arch = "x86_64")]
            Self::Vnni => Box::new(vnni::Panels::new(matrix, columns)?),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => Box::new(avx2::Panels::new(matrix, columns)?),
            #[cfg(not(target_arch = "wasm32"))]
            Self::Portable => Box::new(rten::Panels::new(matrix, columns)),
            #[cfg(target_arch = "wasm32")]
            Self::Portable => wasm::fastest_product(matrix, columns),
        })
    }
}

/// Weights `[outputs, inputs]`, laid out for this CPU's kernel.
pub struct PackedInt8 {
    panels: Box<dyn IntegerMatmul>,
    inputs: usize,
    /// The quantisation scale of each output's weights.
    scales: Vec<f32>,
    /// The sum of each output's dequantised weights, which multiplies the activations' offset.
    sums: Vec<f32>,
}

impl PackedInt8 {
    /// Packs some columns of `matrix` for the fastest kernel that takes them.
    pub fn new(matrix: &QuantisedMatrix, columns: Range<usize>) -> Self {
        let pack = |&kernel| Self::for_kernel(kernel, matrix, columns.clone());
        Int8Kernel::ALL.iter().find_map(pack).expect("the portable kernel takes any shape")
    }

    /// Returns `None` if this CPU or this shape does not allow `kernel`.
    pub fn for_kernel(
        kernel: Int8Kernel,
        matrix: &QuantisedMatrix,
        columns: Range<usize>,
    ) -> Option<Self> {
        let panels = kernel.pack(matrix, columns.clone())?;
        let mut sums = matrix.scales.clone();
        vectorised(
            #[inline(always)]
            || {
                for (row, sum) in sums.iter_mut().enumerate() {
                    let weights = matrix.row(row)[columns.clone()].iter();
                    *sum *= weights.map(|&weight| i32::from(weight)).sum::<i32>() as f32;
                }
            },
        );
        Some(Self { sums, scales: matrix.scales.clone(), inputs: columns.len(), panels })
    }

    pub fn outputs(&self) -> usize {
        self.scales.len()
    }
}

impl fmt::Debug for PackedInt8 {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "PackedInt8[{}, {}]", self.outputs(), self.inputs)
    }
}
