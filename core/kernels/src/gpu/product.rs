//! The batched matrix product in f32, on strided views of its operands.

use burn_cubecl::CubeRuntime;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use super::launch::{checked_arg, dims, empty};
use super::shaders::{Vec4, normal_cdf};

/// A workgroup computes `TILE × TILE` outputs, and each of its threads 4 × 4.
const TILE: usize = 64;
/// The threads along each side of a workgroup. It is also the step along the summed dimension.
const SIDE: usize = TILE / 4;
/// The rows of a shared-memory tile are padded by one to avoid bank conflicts.
const PITCH: usize = SIDE + 1;

/// A batch of matrices, as a strided `[outer, inner, rows, columns]` view of a buffer.
#[derive(Clone)]
pub struct Matrices<R: CubeRuntime> {
    pub tensor: CubeTensor<R>,
    pub shape: [usize; 4],
    pub strides: [usize; 4],
}

impl<R: CubeRuntime> Matrices<R> {
    /// Splits a matrix's rows into `outer` sequences, and its columns into `inner` heads.
    pub fn split(tensor: CubeTensor<R>, [outer, inner]: [usize; 2]) -> Self {
        let [all_rows, all_columns] = dims(&tensor);
        let (row_stride, column_stride) = (tensor.meta.strides()[0], tensor.meta.strides()[1]);
        let (rows, columns) = (all_rows / outer, all_columns / inner);
        let strides = [rows * row_stride, columns * column_stride, row_stride, column_stride];
        Self { tensor, shape: [outer, inner, rows, columns], strides }
    }

    pub fn one(tensor: CubeTensor<R>) -> Self {
        Self::split(tensor, [1, 1])
    }

    /// Splits a matrix's rows into `outer × inner` matrices.
    #[cfg(feature = "autodiff")]
    pub fn stacked(tensor: CubeTensor<R>, [outer, inner]: [usize; 2]) -> Self {
        let Self { tensor, shape, strides } = Self::split(tensor, [outer * inner, 1]);
        let strides = [inner * strides[0], strides[0], strides[2], strides[3]];
        Self { tensor, shape: [outer, inner, shape[2], shape[3]], strides }
    }

    pub fn transposed(mut self) -> Self {
        self.shape.swap(2, 3);
        self.strides.swap(2, 3);
        self
    }

    fn strides(&self) -> StridesLaunch<R> {
        let [outer, inner, row, column] = self.strides;
        StridesLaunch::new(outer, inner, row, column)
    }
}

/// `a b` for each pair of matrices, with the heads concatenated: `[outer × rows, inner × columns]`.
pub fn matmul_concat_heads<R: CubeRuntime>(a: Matrices<R>, b: Matrices<R>) -> CubeTensor<R> {
    let [outer, inner, rows, _] = a.shape;
    let output = empty([outer * rows, inner * b.shape[3]], &a.tensor);
    let depth = inner * a.shape[3];
    launch([a, b, Matrices::split(output, [outer, inner])], depth, None, false)
}

/// `a b` for each pair of matrices, stacked: `[outer × inner × rows, columns]`. `depth` is the
/// summed dimension's total over the `inner` products, so the last may be shorter than the others.
#[cfg(feature = "autodiff")]
pub fn matmul_stacked<R: CubeRuntime>(
    a: Matrices<R>,
    b: Matrices<R>,
    depth: usize,
) -> CubeTensor<R> {
    let [outer, inner, rows, _] = a.shape;
    let output = empty([outer * inner * rows, b.shape[3]], &a.tensor);
    launch([a, b, Matrices::stacked(output, [outer, inner])], depth, None, false)
}

/// `x Wᵀ + b`, and then GELU if `with_gelu`.
pub fn project<R: CubeRuntime>(
    [x, weight]: [CubeTensor<R>; 2],
    bias: Option<CubeTensor<R>>,
    with_gelu: bool,
) -> CubeTensor<R> {
    let ([rows, depth], [outputs, _]) = (dims(&x), dims(&weight));
    let [output, x, weight] = [empty([rows, outputs], &x), x, weight].map(Matrices::one);
    launch([x, weight.transposed(), output], depth, bias, with_gelu)
}

fn launch<R: CubeRuntime>(
    [a, b, output]: [Matrices<R>; 3],
    total_depth: usize,
    bias: Option<CubeTensor<R>>,
    with_gelu: bool,
) -> CubeTensor<R> {
    let [outer, inner, rows, columns] = output.shape;
    let depth = a.shape[3];
    let shapes = [[outer, inner, rows, depth], [outer, inner, depth, columns]];
    assert_eq!([a.shape, b.shape], shapes, "the matrices cannot be multiplied");
    let [x, y, z] = [columns.div_ceil(TILE), rows.div_ceil(TILE), outer * inner].map(|n| n as u32);
    let has_bias = bias.is_some();
    let bias = bias.unwrap_or_else(|| b.tensor.clone());
    // SAFETY: the shader keeps within the shapes, which `Matrices` took from the tensors.
    unsafe {
        product::launch_unchecked(
            &output.tensor.client,
            CubeCount::Static(x, y, z),
            CubeDim::new_2d(SIDE as u32, SIDE as u32),
            a.tensor.clone().into_array_arg(),
            b.tensor.clone().into_array_arg(),
            if has_bias { checked_arg(bias, columns) } else { bias.into_array_arg() },
            output.tensor.clone().into_array_arg(),
            a.strides(),
            b.clone().transposed().strides(),
            output.strides(),
            SizesLaunch::new(inner, rows, columns, depth, total_depth),
            usize::from(has_bias),
            usize::from(with_gelu),
        );
    }
    output.tensor
}

#[derive(CubeLaunch, CubeType)]
struct Strides {
    outer: usize,
    inner: usize,
    row: usize,
    column: usize,
}

#[derive(CubeLaunch, CubeType)]
struct Sizes {
    inner: usize,
    rows: usize,
    columns: usize,
    depth: usize,
    total_depth: usize,
}

/// `a bᵀ + bias`. The next tiles are prefetched while those in shared memory are multiplied.
#[cube(launch_unchecked)]
fn product(
    a: &Array<f32>,
    b: &Array<f32>,
    bias: &Array<f32>,
    output: &mut Array<f32>,
    a_strides: Strides,
    b_strides: Strides,
    output_strides: Strides,
    sizes: Sizes,
    has_bias: usize,
    with_gelu: usize,
) {
    let (outer, inner) = (CUBE_POS_Z as usize / sizes.inner, CUBE_POS_Z as usize % sizes.inner);
    let depth = usize::min(sizes.depth, sizes.total_depth - inner * sizes.depth);
    let (top, left) = (CUBE_POS_Y as usize * TILE, CUBE_POS_X as usize * TILE);
    let (x, y) = (UNIT_POS_X as usize, UNIT_POS_Y as usize);
    // Neighbouring threads read along the contiguous axis, so that their loads coalesce.
    let (a_k, a_quad) = (select(a_strides.column == 1, x, y), select(a_strides.column == 1, y, x));
    let (b_k, b_quad) = (select(b_strides.column == 1, x, y), select(b_strides.column == 1, y, x));
    let (a_row, b_row) = (top + 4 * a_quad, left + 4 * b_quad);
    let a_start = outer * a_strides.outer + inner * a_strides.inner;
    let b_start = outer * b_strides.outer + inner * b_strides.inner;

    let mut a_tile = SharedMemory::<Vec4>::new(SIDE * PITCH);
    let mut b_tile = SharedMemory::<Vec4>::new(SIDE * PITCH);
    let mut sums = Array::<Vec4>::new(4usize);
    #[unroll]
    for i in 0..4usize {
        sums[i] = Vec4::new(0.0);
    }
    let mut a_next = fetch(a, a_start, &a_strides, a_row, sizes.rows, a_k, depth);
    let mut b_next = fetch(b, b_start, &b_strides, b_row, sizes.columns, b_k, depth);
    for first in range_stepped(0, depth, SIDE) {
        a_tile[a_k * PITCH + a_quad] = a_next;
        b_tile[b_k * PITCH + b_quad] = b_next;
        sync_cube();
        a_next = fetch(a, a_start, &a_strides, a_row, sizes.rows, first + SIDE + a_k, depth);
        b_next = fetch(b, b_start, &b_strides, b_row, sizes.columns, first + SIDE + b_k, depth);
        #[unroll]
        for k in 0..SIDE {
            let (from_a, from_b) = (a_tile[k * PITCH + y], b_tile[k * PITCH + x]);
            #[unroll]
            for i in 0..4usize {
                sums[i] += Vec4::new(from_a[i]) * from_b;
            }
        }
        sync_cube();
    }

    let start = outer * output_strides.outer + inner * output_strides.inner;
    #[unroll]
    for i in 0..4usize {
        let quad = sums[i];
        #[unroll]
        for j in 0..4usize {
            let (row, column) = (top + 4 * y + i, left + 4 * x + j);
            if row < sizes.rows && column < sizes.columns {
                let mut value = quad[j];
                if has_bias == 1 {
                    value += bias[column];
                }
                if with_gelu == 1 {
                    value *= normal_cdf(value);
                }
                output[start + row * output_strides.row + column] = value;
            }
        }
    }
}

/// Column `k` of four rows, with zeros outside the matrix.
#[cube]
fn fetch(
    x: &Array<f32>,
    start: usize,
    strides: &Strides,
    row: usize,
    rows: usize,
    k: usize,
    depth: usize,
) -> Vec4 {
    let mut quad = Vec4::empty().fill(0.0);
    #[unroll]
    for i in 0..4usize {
        if k < depth && row + i < rows {
            quad[i] = x[start + (row + i) * strides.row + k * strides.column];
        }
    }
    quad
}
