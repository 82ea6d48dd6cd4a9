//! The shaders for inference, except the products and attention.
//! All shaders keep within WebGPU's default limits.

use cubecl::prelude::*;

/// The number of threads in a workgroup.
pub const GROUP: usize = 64;
/// From here on `tanh` is 1 in f32. Above 44, Metal's gives NaN.
const TANH_SATURATES: f32 = 10.0;

pub type Vec4 = Vector<f32, Const<4>>;

/// The sparse product, with a workgroup for each output row. `sums` holds the `rows + 1` row
/// offsets, and then each term's row and the bits of its weight.
#[cube(launch_unchecked)]
pub fn sparse_matmul(
    x: &Array<f32>,
    sums: &Array<u32>,
    output: &mut Array<f32>,
    rows: usize,
    width: usize,
) {
    if CUBE_POS < rows {
        let (first, end) = (sums[CUBE_POS] as usize, sums[CUBE_POS + 1] as usize);
        for column in range_stepped(UNIT_POS as usize, width, GROUP) {
            let mut sum = f32::new(0.0);
            for term in first..end {
                let at = rows + 1 + 2 * term;
                sum += f32::reinterpret(sums[at + 1]) * x[sums[at] as usize * width + column];
            }
            output[CUBE_POS * width + column] = sum;
        }
    }
}

/// The grouped bilinear `aᵀ W_r b` of eq. 5, with a thread for each pair and class.
#[cube(launch_unchecked)]
pub fn bilinear(
    a: &Array<f32>,
    b: &Array<f32>,
    weight: &Array<f32>,
    bias: &Array<f32>,
    output: &mut Array<f32>,
    rows: usize,
    width: usize,
    #[comptime] block: usize,
) {
    let (row, class) = (ABSOLUTE_POS_X as usize, CUBE_POS_Y as usize);
    if row < rows {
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
        output[row * CUBE_COUNT_Y as usize + class] = total;
    }
}

/// Layer normalisation of `x + residual_scale · residual`, with a workgroup for each row.
#[cube(launch_unchecked)]
pub fn layer_norm(
    x: &Array<f32>,
    residual: &Array<f32>,
    weight: &Array<f32>,
    bias: &Array<f32>,
    output: &mut Array<f32>,
    rows: usize,
    width: usize,
    residual_scale: f32,
    epsilon: f32,
) {
    if CUBE_POS < rows {
        let row = CUBE_POS * width;
        standardise(x, residual, output, width, residual_scale, epsilon);
        for at in range_stepped(UNIT_POS as usize, width, GROUP) {
            output[row + at] = output[row + at] * weight[at] + bias[at];
        }
    }
}

/// Gives the workgroup's row a mean of 0 and a variance of 1, and returns `1 / σ`.
#[cube]
pub fn standardise(
    x: &Array<f32>,
    residual: &Array<f32>,
    output: &mut Array<f32>,
    width: usize,
    residual_scale: f32,
    epsilon: f32,
) -> f32 {
    let (first, end) = (CUBE_POS * width + UNIT_POS as usize, (CUBE_POS + 1) * width);
    let mut sum = f32::new(0.0);
    for at in range_stepped(first, end, GROUP) {
        let value = x[at] + residual_scale * residual[at];
        output[at] = value;
        sum += value;
    }
    let mean = workgroup_reduce(sum, false) / f32::cast_from(width);
    let mut squares = f32::new(0.0);
    for at in range_stepped(first, end, GROUP) {
        squares += (output[at] - mean) * (output[at] - mean);
    }
    let scale = 1.0 / f32::sqrt(workgroup_reduce(squares, false) / f32::cast_from(width) + epsilon);
    for at in range_stepped(first, end, GROUP) {
        output[at] = (output[at] - mean) * scale;
    }
    scale
}

/// The softmax of `scale · x + mask_scale · mask`, with a workgroup for each row. Each row of the
/// mask is broadcast over `rows_per_mask_row` consecutive rows.
#[cube(launch_unchecked)]
pub fn softmax(
    x: &Array<f32>,
    mask: &Array<f32>,
    output: &mut Array<f32>,
    rows: usize,
    width: usize,
    rows_per_mask_row: usize,
    scale: f32,
    mask_scale: f32,
) {
    if CUBE_POS < rows {
        let (row, mask_row) = (CUBE_POS * width, CUBE_POS / rows_per_mask_row * width);
        let mut thread_max = f32::new(-1e30);
        for at in range_stepped(UNIT_POS as usize, width, GROUP) {
            let score = scale * x[row + at] + mask_scale * mask[mask_row + at];
            output[row + at] = score;
            thread_max = f32::max(thread_max, score);
        }
        let row_max = workgroup_reduce(thread_max, true);
        let mut sum = f32::new(0.0);
        for at in range_stepped(row + UNIT_POS as usize, row + width, GROUP) {
            sum += f32::exp(output[at] - row_max);
        }
        let total = workgroup_reduce(sum, false);
        for at in range_stepped(row + UNIT_POS as usize, row + width, GROUP) {
            output[at] = f32::exp(output[at] - row_max) / total;
        }
    }
}

/// The element-wise `tanh`, with a thread for each value. A NaN stays one, so that it is noticed.
#[cube(launch_unchecked)]
pub fn clamped_tanh(x: &Array<f32>, output: &mut Array<f32>, values: usize) {
    let at = CUBE_POS * GROUP + UNIT_POS as usize;
    if at < values {
        let value = x[at];
        let clamped = select(value < 0.0, -TANH_SATURATES, TANH_SATURATES);
        output[at] = f32::tanh(select(f32::abs(value) > TANH_SATURATES, clamped, value));
    }
}

/// The standard normal CDF.
#[cube]
pub fn normal_cdf(x: f32) -> f32 {
    0.5 + 0.5 * f32::erf(x * std::f32::consts::FRAC_1_SQRT_2)
}

/// The sum of `value` over the workgroup's threads, or its maximum if `take_max`.
#[cube]
pub fn workgroup_reduce(value: f32, #[comptime] take_max: bool) -> f32 {
    let mut all = SharedMemory::<f32>::new(GROUP);
    all[UNIT_POS as usize] = value;
    sync_cube();
    let mut result = all[0];
    for at in 1..GROUP {
        if take_max {
            result = f32::max(result, all[at]);
        } else {
            result += all[at];
        }
    }
    sync_cube();
    result
}
