//! The integer matrix product by `rten-gemm`, for Arm and for shapes that our kernels do not take.

use std::ops::Range;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, PackedBMatrix};
use rten_tensor::NdTensorView;

use super::matmul::IntegerMatmul;
use crate::cpu::attention::Head;
use crate::quantised::QuantisedMatrix;

type Gemm = GemmExecutor<u8, i8, i32>;

// The executor is cached because making one detects CPU features, which is slow in a VM.
thread_local!(static GEMM: Gemm = Gemm::new());

pub struct Panels {
    packed: PackedBMatrix<i8>,
    inputs: usize,
    may_saturate: bool,
}

impl Panels {
    pub fn new(matrix: &QuantisedMatrix, columns: Range<usize>) -> Self {
        let ([outputs, stride], inputs) = (matrix.shape(), columns.len());
        let weights = &matrix.values[columns.start..];
        let transposed =
            NdTensorView::from_slice_with_strides([inputs, outputs], weights, [1, stride]);
        let transposed = transposed.expect("the columns are within the matrix");
        GEMM.with(|gemm| Self {
            packed: gemm.prepack_b(transposed),
            inputs,
            may_saturate: gemm.may_saturate(),
        })
    }
}

impl IntegerMatmul for Panels {
    /// Without VNNI, x86 adds two products in 16 bits, which is safe only for 7-bit activations.
    fn max_activation(&self) -> f32 {
        if self.may_saturate { 127.0 } else { 255.0 }
    }

    fn multiply(&self, activations: &[u8], totals: &mut [i32]) {
        let activations =
            NdTensorView::from_data([activations.len() / self.inputs, self.inputs], activations);
        let (a, b) = (GemmInputA::Unpacked(activations), GemmInputB::Packed(&self.packed));
        GEMM.with(|gemm| gemm.gemm(totals, a, b, Default::default())).expect("the shapes match");
    }

    fn attend(&self, head: Head, context: &mut [f32]) {
        head.attend(None, context);
    }
}
