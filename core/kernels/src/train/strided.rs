//! A matrix product on strided views, which stays on the calling thread.

use rten_tensor::prelude::*;
use rten_tensor::{Matrix, MatrixMut};

/// Writes `scale · a b` to `output`, whose rows are `stride` apart.
///
/// `gemm` is used because it does not repack such thin matrices. A thread that waited for others
/// could steal another batch's step and run it on top of this one, so it is given no others.
pub fn matmul([a, b]: [Matrix; 2], scale: f32, output: &mut [f32], stride: usize) {
    let ([rows, depth], [b_rows, columns]) = (a.shape(), b.shape());
    assert_eq!(depth, b_rows, "the shapes match");
    let mut output = MatrixMut::from_data_with_strides([rows, columns], output, [stride, 1])
        .expect("the product is within the output");
    let [a_strides, b_strides, strides] =
        [a.strides(), b.strides(), output.strides()].map(|it| it.map(usize::cast_signed));
    // SAFETY: each view was checked against its slice, and the output's rows do not overlap.
    #[allow(unsafe_code)]
    unsafe {
        gemm::gemm(
            rows,
            columns,
            depth,
            output.data_ptr_mut(),
            strides[1],
            strides[0],
            false,
            a.data_ptr(),
            a_strides[1],
            a_strides[0],
            b.data_ptr(),
            b_strides[1],
            b_strides[0],
            0.0,
            scale,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}
