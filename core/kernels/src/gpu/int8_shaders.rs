//! The two shaders for `x Wᵀ + b` with int8 weights, in the layout of `ResidentInt8`. Both load
//! sixteen weights or four inputs at a time, and sum in f32.

use cubecl::prelude::*;

use super::shaders::{Vec4, normal_cdf};
use crate::resident::HEADER_ROWS;

/// Four consecutive weights of each of four outputs.
type Words = Vector<i32, Const<4>>;

/// The values of a shader's `epilogue`.
pub const PLAIN: usize = 0;
pub const GELU: usize = 1;
pub const ADD_LAYER_NORM: usize = 2;

/// The rows and the threads of a workgroup of `split_product`.
pub const SPLIT_ROWS: usize = 4;
pub const SPLIT_THREADS: usize = 256;

/// A workgroup of `tiled_product` computes `TILE × TILE` outputs, and each of its threads 8 × 4.
pub const TILE: usize = 64;
pub const THREADS_ACROSS: usize = TILE / 4;
pub const THREADS_DOWN: usize = 8;
const ROWS_PER_THREAD: usize = TILE / THREADS_DOWN;
/// The quads of inputs in a tile. In f32, the two tiles fill the 16 KiB that WebGPU guarantees.
const TILE_STEPS: usize = THREADS_DOWN;
/// The threads load a tile of inputs in this many passes, each of `THREADS_ACROSS` rows.
const LOADS: usize = TILE / THREADS_ACROSS;

#[derive(CubeLaunch, CubeType)]
pub struct Sizes {
    pub rows: usize,
    /// The number of inputs, in quads.
    pub steps: usize,
    pub outputs: usize,
    /// The layer's first column in the weights' buffer, and that buffer's width, both in quads.
    pub first: usize,
    pub pitch: usize,
}

/// The product for short texts, which have too few tiles to fill a GPU. A workgroup takes four rows
/// and `lanes` quads of outputs, and its threads split the sum between them (split-K).
///
/// `ADD_LAYER_NORM` needs `lanes` to cover a whole row. `factors` and `block` are those of `input`.
#[cube(launch_unchecked)]
pub fn split_product(
    x: &Array<Vec4>,
    factors: &Array<f32>,
    weights: &Array<Words>,
    residual: &Array<Vec4>,
    norm_weight: &Array<Vec4>,
    norm_bias: &Array<Vec4>,
    output: &mut Array<f32>,
    sizes: Sizes,
    lanes: usize,
    epilogue: usize,
    epsilon: f32,
    #[comptime] block: usize,
) {
    let thread = UNIT_POS as usize;
    let (lane, slice, slices) = (thread % lanes, thread / lanes, SPLIT_THREADS / lanes);
    let (top, quad) = (CUBE_POS_Y as usize * SPLIT_ROWS, CUBE_POS_X as usize * lanes + lane);

    let mut sums = zeros(SPLIT_ROWS);
    if slice < slices {
        let mut next = words(weights, &sizes, slice, quad);
        for step in range_stepped(slice, sizes.steps, slices) {
            let mut columns = Array::<Vec4>::new(4usize);
            #[unroll]
            for k in 0..4usize {
                columns[k] = unpack(next, k);
            }
            next = words(weights, &sizes, step + slices, quad);
            #[unroll]
            for i in 0..SPLIT_ROWS {
                let inputs = input(x, factors, &sizes, top + i, step, block);
                #[unroll]
                for k in 0..4usize {
                    sums[i] += Vec4::new(inputs[k]) * columns[k];
                }
            }
        }
    }

    let mut shared = SharedMemory::<Vec4>::new(SPLIT_THREADS);
    #[unroll]
    for i in 0..SPLIT_ROWS {
        // The first slice holds the totals from here on, so the others have nothing to add up.
        let total = exchange(&mut shared, sums[i], lane, lanes, select(slice == 0, slices, 0));
        sums[i] = finish(total, weights, &sizes, quad, epilogue);
    }

    if epilogue == ADD_LAYER_NORM {
        // Each of these vectors has a statistic of each of the four rows.
        let (mut totals, mut squares) = (Vec4::empty().fill(0.0), Vec4::empty().fill(0.0));
        let (width, terms) = (f32::cast_from(sizes.outputs), select(slice == 0, lanes, 0));
        #[unroll]
        for i in 0..SPLIT_ROWS {
            sums[i] += residual[usize::min(top + i, sizes.rows - 1) * lanes + lane];
            totals[i] = Vec4::dot(sums[i], Vec4::new(1.0));
        }
        let means = exchange(&mut shared, totals, 0, 1, terms) / Vec4::new(width);
        #[unroll]
        for i in 0..SPLIT_ROWS {
            sums[i] -= Vec4::new(means[i]);
            squares[i] = Vec4::dot(sums[i], sums[i]);
        }
        let variances = exchange(&mut shared, squares, 0, 1, terms) / Vec4::new(width);
        #[unroll]
        for i in 0..SPLIT_ROWS {
            let scale = 1.0 / f32::sqrt(variances[i] + epsilon);
            sums[i] = sums[i] * Vec4::new(scale) * norm_weight[lane] + norm_bias[lane];
        }
    }

    if slice == 0 {
        #[unroll]
        for i in 0..SPLIT_ROWS {
            store(output, sums[i], &sizes, top + i, quad);
        }
    }
}

/// The product for long texts and batches. Tiles of both operands pass through shared memory as
/// `F`, and the next tiles are prefetched while those are multiplied.
#[cube(launch_unchecked)]
pub fn tiled_product<F: Float>(
    x: &Array<Vec4>,
    factors: &Array<f32>,
    weights: &Array<Words>,
    output: &mut Array<f32>,
    sizes: Sizes,
    epilogue: usize,
    #[comptime] block: usize,
    #[define(F)] _tile_type: StorageType,
) {
    let (thread, across, down) = (UNIT_POS as usize, UNIT_POS_X as usize, UNIT_POS_Y as usize);
    let (top, quad) = (CUBE_POS_Y as usize * TILE, CUBE_POS_X as usize * THREADS_ACROSS + across);
    // Neighbouring threads load neighbouring quads of a row, so that their loads coalesce.
    let (load_row, load_step) = (top + thread / TILE_STEPS, thread % TILE_STEPS);

    let mut x_tile = SharedMemory::<Vector<F, Const<4>>>::new(TILE * TILE_STEPS);
    let mut weight_tile = SharedMemory::<Vector<F, Const<4>>>::new(TILE_STEPS * TILE);
    let mut sums = zeros(ROWS_PER_THREAD);
    let mut next_inputs = Array::<Vec4>::new(LOADS);
    fetch(&mut next_inputs, x, factors, &sizes, load_row, load_step, block);
    let mut next_words = words(weights, &sizes, down, quad);
    for first in range_stepped(0, sizes.steps, TILE_STEPS) {
        #[unroll]
        for i in 0..LOADS {
            x_tile[i * THREADS_ACROSS * TILE_STEPS + thread] = Vector::cast_from(next_inputs[i]);
        }
        #[unroll]
        for k in 0..4usize {
            weight_tile[(4 * down + k) * THREADS_ACROSS + across] =
                Vector::cast_from(unpack(next_words, k));
        }
        sync_cube();
        let next = first + TILE_STEPS;
        fetch(&mut next_inputs, x, factors, &sizes, load_row, next + load_step, block);
        next_words = words(weights, &sizes, next + down, quad);
        for step in 0..TILE_STEPS {
            let mut columns = Array::<Vec4>::new(4usize);
            #[unroll]
            for k in 0..4usize {
                columns[k] = Vec4::cast_from(weight_tile[(4 * step + k) * THREADS_ACROSS + across]);
            }
            #[unroll]
            for i in 0..ROWS_PER_THREAD {
                let inputs = Vec4::cast_from(x_tile[(i * THREADS_DOWN + down) * TILE_STEPS + step]);
                #[unroll]
                for k in 0..4usize {
                    sums[i] += Vec4::new(inputs[k]) * columns[k];
                }
            }
        }
        sync_cube();
    }

    #[unroll]
    for i in 0..ROWS_PER_THREAD {
        let values = finish(sums[i], weights, &sizes, quad, epilogue);
        store(output, values, &sizes, top + i * THREADS_DOWN + down, quad);
    }
}

#[cube]
fn zeros(#[comptime] length: usize) -> Array<Vec4> {
    let mut array = Array::<Vec4>::new(length);
    #[unroll]
    for i in 0..length {
        array[i] = Vec4::new(0.0);
    }
    array
}

/// A quad of inputs. Rows past the end repeat the last. Unless `block` is 0, the inputs are the
/// outer products of matching blocks of `factors` and `x`, which are thus never stored.
#[cube]
fn input(
    x: &Array<Vec4>,
    factors: &Array<f32>,
    sizes: &Sizes,
    row: usize,
    step: usize,
    #[comptime] block: usize,
) -> Vec4 {
    let row = usize::min(row, sizes.rows - 1);
    if comptime!(block == 0) {
        x[row * sizes.steps + step]
    } else {
        let quads = comptime!(block / 4);
        let (start, column) = (row * (sizes.steps / block), step / quads);
        Vec4::new(factors[4 * start + column]) * x[start + column / block * quads + step % quads]
    }
}

/// One thread's part of a tile of inputs, with zeros past the last step.
#[cube]
fn fetch(
    inputs: &mut Array<Vec4>,
    x: &Array<Vec4>,
    factors: &Array<f32>,
    sizes: &Sizes,
    row: usize,
    step: usize,
    #[comptime] block: usize,
) {
    #[unroll]
    for i in 0..LOADS {
        inputs[i] = Vec4::new(0.0);
        if step < sizes.steps {
            inputs[i] = input(x, factors, sizes, row + i * THREADS_ACROSS, step, block);
        }
    }
}

/// The position in the buffer's first row of a quad of outputs. Quads past the end repeat the last.
#[cube]
fn column(sizes: &Sizes, quad: usize) -> usize {
    sizes.first + usize::min(quad, (sizes.outputs - 1) / 4)
}

/// The weights of a quad of inputs and a quad of outputs. Steps past the end repeat the last.
#[cube]
fn words(weights: &Array<Words>, sizes: &Sizes, step: usize, quad: usize) -> Words {
    weights[(HEADER_ROWS + usize::min(step, sizes.steps - 1)) * sizes.pitch + column(sizes, quad)]
}

/// Sign-extends byte `k` of each word.
#[cube]
fn unpack(words: Words, k: usize) -> Vec4 {
    Vec4::cast_from((words << Words::cast_from(24 - 8 * k)) >> Words::new(24))
}

/// Applies the scales, the biases and any GELU to a quad of sums.
#[cube]
fn finish(sums: Vec4, weights: &Array<Words>, sizes: &Sizes, quad: usize, epilogue: usize) -> Vec4 {
    let at = column(sizes, quad);
    let (scales, biases) = (weights[at], weights[sizes.pitch + at]);
    let mut values = sums * Vec4::reinterpret(scales) + Vec4::reinterpret(biases);
    if epilogue == GELU {
        #[unroll]
        for j in 0..4usize {
            let value = values[j];
            values[j] = value * normal_cdf(value);
        }
    }
    values
}

/// Shares each thread's `value`, and sums those of the `count` threads `first`, `first + stride`…
#[cube]
fn exchange(
    shared: &mut SharedMemory<Vec4>,
    value: Vec4,
    first: usize,
    stride: usize,
    count: usize,
) -> Vec4 {
    shared[UNIT_POS as usize] = value;
    sync_cube();
    let mut sum = Vec4::empty().fill(0.0);
    for index in 0..count {
        sum += shared[first + index * stride];
    }
    sync_cube();
    sum
}

#[cube]
fn store(output: &mut Array<f32>, values: Vec4, sizes: &Sizes, row: usize, quad: usize) {
    #[unroll]
    for j in 0..4usize {
        if row < sizes.rows && 4 * quad + j < sizes.outputs {
            output[row * sizes.outputs + 4 * quad + j] = values[j];
        }
    }
}
