//! The shaders for inference, but for the matrix product. All keep within WebGPU's least limits.

use cubecl::prelude::*;

/// The threads of a workgroup.
pub const GROUP: usize = 64;

/// A workgroup for each sum. `sums` has the starts, and then each term's row and weight.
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

/// Eq. 5's `aᵀ W_r b` by blocks, a thread for each pair and class.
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

/// Of `x + residual_share · residual`, a workgroup for each row.
#[cube(launch_unchecked)]
pub fn layer_norm(
    x: &Array<f32>,
    residual: &Array<f32>,
    weight: &Array<f32>,
    bias: &Array<f32>,
    output: &mut Array<f32>,
    rows: usize,
    width: usize,
    residual_share: f32,
    epsilon: f32,
) {
    if CUBE_POS < rows {
        let row = CUBE_POS * width;
        standardise(x, residual, output, width, residual_share, epsilon);
        for at in range_stepped(UNIT_POS as usize, width, GROUP) {
            output[row + at] = output[row + at] * weight[at] + bias[at];
        }
    }
}

/// Gives the workgroup's row a mean of 0 and a spread of 1, and returns what it was scaled by.
#[cube]
pub fn standardise(
    x: &Array<f32>,
    residual: &Array<f32>,
    output: &mut Array<f32>,
    width: usize,
    residual_share: f32,
    epsilon: f32,
) -> f32 {
    let (first, end) = (CUBE_POS * width + UNIT_POS as usize, (CUBE_POS + 1) * width);
    let mut sum = f32::new(0.0);
    for at in range_stepped(first, end, GROUP) {
        let value = x[at] + residual_share * residual[at];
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

/// Of `scale · x + mask_share · mask`, a workgroup for each row. One row of the mask serves
/// `rows_alike` rows in a row.
#[cube(launch_unchecked)]
pub fn softmax(
    x: &Array<f32>,
    mask: &Array<f32>,
    output: &mut Array<f32>,
    rows: usize,
    width: usize,
    rows_alike: usize,
    scale: f32,
    mask_share: f32,
) {
    if CUBE_POS < rows {
        let (row, mask_row) = (CUBE_POS * width, CUBE_POS / rows_alike * width);
        let mut highest = f32::new(-1e30);
        for at in range_stepped(UNIT_POS as usize, width, GROUP) {
            let score = scale * x[row + at] + mask_share * mask[mask_row + at];
            output[row + at] = score;
            highest = f32::max(highest, score);
        }
        let peak = workgroup_reduce(highest, true);
        let mut sum = f32::new(0.0);
        for at in range_stepped(row + UNIT_POS as usize, row + width, GROUP) {
            sum += f32::exp(output[at] - peak);
        }
        let total = workgroup_reduce(sum, false);
        for at in range_stepped(row + UNIT_POS as usize, row + width, GROUP) {
            output[at] = f32::exp(output[at] - peak) / total;
        }
    }
}

/// The normal distribution's share below `x`.
#[cube]
pub fn normal_cdf(x: f32) -> f32 {
    0.5 + 0.5 * f32::erf(x * std::f32::consts::FRAC_1_SQRT_2)
}

/// The sum, or the greatest, of every thread's `own`.
#[cube]
pub fn workgroup_reduce(own: f32, #[comptime] greatest: bool) -> f32 {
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
