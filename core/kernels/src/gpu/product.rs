//! Matrix products, many at once, of matrices that lie anywhere in their buffers.

use burn_cubecl::CubeRuntime;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use super::launch::{contiguous_arg, dims, empty};
use super::shaders::normal_cdf;

/// A workgroup computes a square of this side, and each of its threads a square of four by four.
const TILE: usize = 64;
/// The threads along a side, and how much of the depth a workgroup holds at once.
const SIDE: usize = TILE / 4;
/// One more, so that a column of a tile lies in different banks.
const PITCH: usize = SIDE + 1;

type Four = Vector<f32, Const<4>>;

/// `[outer, inner, rows, columns]` values of a buffer.
#[derive(Clone)]
pub struct Matrices<R: CubeRuntime> {
    pub tensor: CubeTensor<R>,
    pub shape: [usize; 4],
    pub strides: [usize; 4],
}

impl<R: CubeRuntime> Matrices<R> {
    /// A matrix whose rows are cut into `outer` sequences, and its columns into `inner` heads.
    pub fn cut(tensor: CubeTensor<R>, [outer, inner]: [usize; 2]) -> Self {
        let [all_rows, all_columns] = dims(&tensor);
        let (down, across) = (tensor.meta.strides()[0], tensor.meta.strides()[1]);
        let (rows, columns) = (all_rows / outer, all_columns / inner);
        let strides = [rows * down, columns * across, down, across];
        Self { tensor, shape: [outer, inner, rows, columns], strides }
    }

    pub fn one(tensor: CubeTensor<R>) -> Self {
        Self::cut(tensor, [1, 1])
    }

    /// Matrices that follow each other in a row-major one.
    pub fn stacked(tensor: CubeTensor<R>, [outer, inner]: [usize; 2]) -> Self {
        let Self { tensor, shape, strides } = Self::cut(tensor, [outer * inner, 1]);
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

/// `a b`, with the `inner` products side by side as heads are.
pub fn side_by_side<R: CubeRuntime>(a: Matrices<R>, b: Matrices<R>) -> CubeTensor<R> {
    let [outer, inner, rows, _] = a.shape;
    let output = empty([outer * rows, inner * b.shape[3]], &a.tensor);
    let depth = inner * a.shape[3];
    launch([a, b, Matrices::cut(output, [outer, inner])], depth, None, false)
}

/// `a b`, with all products below each other. Together, the `inner` ones go no deeper than `depth`.
pub fn stacked<R: CubeRuntime>(a: Matrices<R>, b: Matrices<R>, depth: usize) -> CubeTensor<R> {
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
    whole_depth: usize,
    bias: Option<CubeTensor<R>>,
    with_gelu: bool,
) -> CubeTensor<R> {
    let [outer, inner, rows, columns] = output.shape;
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
            if has_bias { contiguous_arg(bias) } else { bias.into_array_arg() },
            output.tensor.clone().into_array_arg(),
            a.strides(),
            b.clone().transposed().strides(),
            output.strides(),
            SizesLaunch::new(inner, rows, columns, a.shape[3], whole_depth),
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
    whole_depth: usize,
}

/// `a bᵀ + bias`. The next tiles are fetched while those in shared memory are multiplied.
#[cube(launch_unchecked)]
fn product(
    a: &Array<f32>,
    b: &Array<f32>,
    bias: &Array<f32>,
    output: &mut Array<f32>,
    in_a: Strides,
    in_b: Strides,
    in_output: Strides,
    sizes: Sizes,
    has_bias: usize,
    with_gelu: usize,
) {
    let (outer, inner) = (CUBE_POS_Z as usize / sizes.inner, CUBE_POS_Z as usize % sizes.inner);
    let depth = usize::min(sizes.depth, sizes.whole_depth - inner * sizes.depth);
    let (top, left) = (CUBE_POS_Y as usize * TILE, CUBE_POS_X as usize * TILE);
    let (x, y) = (UNIT_POS_X as usize, UNIT_POS_Y as usize);
    // Neighbouring threads fetch along whichever way the matrix is contiguous.
    let (a_k, a_four) = (select(in_a.column == 1, x, y), select(in_a.column == 1, y, x));
    let (b_k, b_four) = (select(in_b.column == 1, x, y), select(in_b.column == 1, y, x));
    let (a_row, b_row) = (top + 4 * a_four, left + 4 * b_four);
    let a_start = outer * in_a.outer + inner * in_a.inner;
    let b_start = outer * in_b.outer + inner * in_b.inner;

    let mut a_tile = SharedMemory::<Four>::new(SIDE * PITCH);
    let mut b_tile = SharedMemory::<Four>::new(SIDE * PITCH);
    let mut sums = Array::<Four>::new(4usize);
    #[unroll]
    for i in 0..4usize {
        sums[i] = Four::new(0.0);
    }
    let mut a_next = fetch(a, a_start, &in_a, a_row, sizes.rows, a_k, depth);
    let mut b_next = fetch(b, b_start, &in_b, b_row, sizes.columns, b_k, depth);
    for first in range_stepped(0, depth, SIDE) {
        a_tile[a_k * PITCH + a_four] = a_next;
        b_tile[b_k * PITCH + b_four] = b_next;
        sync_cube();
        a_next = fetch(a, a_start, &in_a, a_row, sizes.rows, first + SIDE + a_k, depth);
        b_next = fetch(b, b_start, &in_b, b_row, sizes.columns, first + SIDE + b_k, depth);
        #[unroll]
        for k in 0..SIDE {
            let (from_a, from_b) = (a_tile[k * PITCH + y], b_tile[k * PITCH + x]);
            #[unroll]
            for i in 0..4usize {
                sums[i] += Four::new(from_a[i]) * from_b;
            }
        }
        sync_cube();
    }

    let start = outer * in_output.outer + inner * in_output.inner;
    #[unroll]
    for i in 0..4usize {
        let four = sums[i];
        #[unroll]
        for j in 0..4usize {
            let (row, column) = (top + 4 * y + i, left + 4 * x + j);
            if row < sizes.rows && column < sizes.columns {
                let mut value = four[j];
                if has_bias == 1 {
                    value += bias[column];
                }
                if with_gelu == 1 {
                    value *= normal_cdf(value);
                }
                output[start + row * in_output.row + column] = value;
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
) -> Four {
    let mut four = Four::empty().fill(0.0);
    #[unroll]
    for i in 0..4usize {
        if k < depth && row + i < rows {
            four[i] = x[start + (row + i) * strides.row + k * strides.column];
        }
    }
    four
}
