//! The integer product by `rten-gemm`, for Arm, and for what our own kernels do not take.

use std::ops::Range;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, PackedBMatrix};
use rten_tensor::NdTensorView;

use super::Product;
use crate::Rounded;

type Gemm = GemmExecutor<u8, i8, i32>;

// Making one asks the CPU what it can do, which is slow in a virtual machine.
thread_local!(static GEMM: Gemm = Gemm::new());

pub struct Panels {
    packed: PackedBMatrix<i8>,
    inputs: usize,
    may_saturate: bool,
}

impl Panels {
    pub fn new(matrix: &Rounded, columns: Range<usize>) -> Self {
        let ([outputs, stride], inputs) = (matrix.shape(), columns.len());
        let steps = &matrix.steps[columns.start..];
        let transposed =
            NdTensorView::from_slice_with_strides([inputs, outputs], steps, [1, stride]);
        let transposed = transposed.expect("the columns are within the matrix");
        GEMM.with(|gemm| Self {
            packed: gemm.prepack_b(transposed),
            inputs,
            may_saturate: gemm.may_saturate(),
        })
    }
}

impl Product for Panels {
    /// Without VNNI, x86 adds two products in 16 bits, which is safe only for 7-bit levels.
    fn top_level(&self) -> f32 {
        if self.may_saturate { 127.0 } else { 255.0 }
    }

    fn multiply(&self, levels: &[u8], totals: &mut [i32]) {
        let levels = NdTensorView::from_data([levels.len() / self.inputs, self.inputs], levels);
        let (a, b) = (GemmInputA::Unpacked(levels), GemmInputB::Packed(&self.packed));
        GEMM.with(|gemm| gemm.gemm(totals, a, b, Default::default())).expect("the shapes match");
    }
}
