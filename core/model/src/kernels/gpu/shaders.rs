//! CubeCL turns each of these into WGSL. All keep within WebGPU's least limits.

// A shader takes its buffers one by one, and has no iterators.
#![allow(clippy::too_many_arguments, clippy::needless_range_loop)]
// `f32::erf` is CubeCL's.
#![allow(unstable_name_collisions)]

use cubecl::prelude::*;

/// The threads of a workgroup, but for [`product`].
pub const GROUP: usize = 64;
/// A workgroup of [`product`] computes a square of this side, each thread a square of `PATCH`.
pub const TILE: usize = 64;
pub const TILE_THREADS: usize = 16;
const PATCH: usize = TILE / TILE_THREADS;
/// One more than a tile's side, so that a column of it lies in different banks.
const PITCH: usize = TILE + 1;

/// `a b + bias`, and then GELU if `activate`. `a` and `b` may have any strides.
#[cube(launch)]
pub fn product(
    a: &Tensor<f32>,
    b: &Tensor<f32>,
    bias: &Tensor<f32>,
    output: &mut Tensor<f32>,
    #[comptime] has_bias: bool,
    #[comptime] activate: bool,
) {
    let (rows, depth, columns) = (a.shape(0), a.shape(1), b.shape(1));
    let (top, left) = (CUBE_POS_Y as usize * TILE, CUBE_POS_X as usize * TILE);
    let (x, y) = (UNIT_POS_X as usize, UNIT_POS_Y as usize);
    let mut a_tile = SharedMemory::<f32>::new(TILE_THREADS * PITCH);
    let mut b_tile = SharedMemory::<f32>::new(TILE_THREADS * PITCH);
    let mut sums = Array::<f32>::new(PATCH * PATCH);
    let mut b_values = Array::<f32>::new(PATCH);
    #[unroll]
    for at in 0..PATCH * PATCH {
        sums[at] = 0.0;
    }

    for first in range_stepped(0, depth, TILE_THREADS) {
        // Neighbouring threads load along the depth, where inputs and weights are contiguous.
        let k = first + x;
        #[unroll]
        for part in 0..PATCH {
            let at = y + part * TILE_THREADS;
            let (mut from_a, mut from_b) = (f32::new(0.0), f32::new(0.0));
            if k < depth && top + at < rows {
                from_a = a[(top + at) * a.stride(0) + k * a.stride(1)];
            }
            if k < depth && left + at < columns {
                from_b = b[k * b.stride(0) + (left + at) * b.stride(1)];
            }
            a_tile[x * PITCH + at] = from_a;
            b_tile[x * PITCH + at] = from_b;
        }
        sync_cube();
        for step in 0..TILE_THREADS {
            #[unroll]
            for j in 0..PATCH {
                b_values[j] = b_tile[step * PITCH + x + j * TILE_THREADS];
            }
            #[unroll]
            for i in 0..PATCH {
                let a_value = a_tile[step * PITCH + y + i * TILE_THREADS];
                #[unroll]
                for j in 0..PATCH {
                    sums[i * PATCH + j] += a_value * b_values[j];
                }
            }
        }
        sync_cube();
    }

    #[unroll]
    for i in 0..PATCH {
        #[unroll]
        for j in 0..PATCH {
            let (row, column) = (top + y + i * TILE_THREADS, left + x + j * TILE_THREADS);
            if row < rows && column < columns {
                let mut value = sums[i * PATCH + j];
                if has_bias {
                    value += bias[column];
                }
                if activate {
                    value *= 0.5 + 0.5 * f32::erf(value * std::f32::consts::FRAC_1_SQRT_2);
                }
                output[row * columns + column] = value;
            }
        }
    }
}

/// Eq. 5's `aᵀ W_r b` by blocks, a thread for each pair and class.
#[cube(launch)]
pub fn bilinear(
    a: &Tensor<f32>,
    b: &Tensor<f32>,
    weight: &Tensor<f32>,
    bias: &Tensor<f32>,
    output: &mut Tensor<f32>,
    #[comptime] block: usize,
) {
    let (row, class, width) = (ABSOLUTE_POS_X as usize, CUBE_POS_Y as usize, a.shape(1));
    if row < a.shape(0) {
        let mut total = bias[class];
        let mut b_block = Array::<f32>::new(block);
        for first in range_stepped(0, width, block) {
            #[unroll]
            for j in 0..block {
                b_block[j] = b[row * width + first + j];
            }
            for i in first..first + block {
                let mut sum = f32::new(0.0);
                #[unroll]
                for j in 0..block {
                    sum += weight[(class * width + i) * block + j] * b_block[j];
                }
                total += a[row * width + i] * sum;
            }
        }
        output[row * output.shape(1) + class] = total;
    }
}

/// A thread for each query and head. The softmax is rescaled as it goes, so no score is stored.
#[cube(launch)]
pub fn attend(
    query: &Tensor<f32>,
    key: &Tensor<f32>,
    value: &Tensor<f32>,
    mask: &Tensor<f32>,
    output: &mut Tensor<f32>,
    #[comptime] narrow: usize,
) {
    let (row, head, sequence) = (ABSOLUTE_POS_X as usize, CUBE_POS_Y as usize, CUBE_POS_Z as usize);
    let (rows, keys, width) = (query.shape(0) / mask.shape(0), mask.shape(3), query.shape(1));
    if row < rows {
        let own = (sequence * rows + row) * width + head * narrow;
        let mask_row = sequence * mask.stride(0)
            + head % mask.shape(1) * mask.stride(1)
            + row % mask.shape(2) * mask.stride(2);
        let scale = 1.0 / f32::sqrt(f32::cast_from(narrow));
        let (mut asked, mut mixed) = (Array::<f32>::new(narrow), Array::<f32>::new(narrow));
        #[unroll]
        for at in 0..narrow {
            asked[at] = query[own + at] * scale;
            mixed[at] = 0.0;
        }
        let (mut peak, mut total) = (f32::new(-1e30), f32::new(0.0));
        for column in 0..keys {
            let added = mask[mask_row + column * mask.stride(3)];
            if added > -1e8 {
                let other = (sequence * keys + column) * width + head * narrow;
                let mut score = added;
                #[unroll]
                for at in 0..narrow {
                    score += asked[at] * key[other + at];
                }
                let higher = f32::max(peak, score);
                let (kept, weight) = (f32::exp(peak - higher), f32::exp(score - higher));
                #[unroll]
                for at in 0..narrow {
                    mixed[at] = mixed[at] * kept + weight * value[other + at];
                }
                total = total * kept + weight;
                peak = higher;
            }
        }
        #[unroll]
        for at in 0..narrow {
            output[own + at] = mixed[at] / total;
        }
    }
}

/// A workgroup for each row.
#[cube(launch)]
pub fn normalise(
    x: &Tensor<f32>,
    residual: &Tensor<f32>,
    weight: &Tensor<f32>,
    bias: &Tensor<f32>,
    output: &mut Tensor<f32>,
    epsilon: f32,
    #[comptime] adds_residual: bool,
) {
    let (width, thread) = (x.shape(1), UNIT_POS as usize);
    let row = CUBE_POS_X as usize * width;
    let mut sum = f32::new(0.0);
    for at in range_stepped(row + thread, row + width, GROUP) {
        let mut value = x[at];
        if adds_residual {
            value += residual[at];
        }
        output[at] = value;
        sum += value;
    }
    let mean = across_group(sum, false) / f32::cast_from(width);
    let mut squares = f32::new(0.0);
    for at in range_stepped(row + thread, row + width, GROUP) {
        squares += (output[at] - mean) * (output[at] - mean);
    }
    let spread = f32::sqrt(across_group(squares, false) / f32::cast_from(width) + epsilon);
    for at in range_stepped(thread, width, GROUP) {
        output[row + at] = (output[row + at] - mean) / spread * weight[at] + bias[at];
    }
}

/// A workgroup for each row.
#[cube(launch)]
pub fn softmax(x: &Tensor<f32>, output: &mut Tensor<f32>) {
    let row = CUBE_POS_X as usize * x.shape(1);
    let (first, end) = (row + UNIT_POS as usize, row + x.shape(1));
    let mut highest = x[row];
    for at in range_stepped(first, end, GROUP) {
        highest = f32::max(highest, x[at]);
    }
    let peak = across_group(highest, true);
    let mut sum = f32::new(0.0);
    for at in range_stepped(first, end, GROUP) {
        sum += f32::exp(x[at] - peak);
    }
    let total = across_group(sum, false);
    for at in range_stepped(first, end, GROUP) {
        output[at] = f32::exp(x[at] - peak) / total;
    }
}

/// The sum, or the greatest, of every thread's `own`.
#[cube]
fn across_group(own: f32, #[comptime] greatest: bool) -> f32 {
    let mut all = SharedMemory::<f32>::new(GROUP);
    all[UNIT_POS as usize] = own;
    sync_cube();
    let mut result = all[0];
    for at in 1..GROUP {
        if greatest {
            result = f32::max(result, all[at]);
        } else {
            result += all[at];
        }
    }
    sync_cube();
    result
}
