//! The shaders that only training needs. Most have a workgroup for each row.

// `gpu/mod.rs` explains these exceptions.
#![allow(unsafe_code, clippy::too_many_arguments, clippy::needless_range_loop)]

use cubecl::prelude::*;

use crate::gpu::shaders::{GROUP, normal_cdf, standardise, workgroup_reduce};

/// Computes GELU, or its derivative times `gradient` if `backward` is set.
#[cube(launch_unchecked)]
pub fn gelu(
    x: &Array<f32>,
    gradient: &Array<f32>,
    output: &mut Array<f32>,
    rows: usize,
    width: usize,
    #[comptime] backward: bool,
) {
    if CUBE_POS < rows {
        for at in range_stepped(CUBE_POS * width + UNIT_POS as usize, (CUBE_POS + 1) * width, GROUP)
        {
            let value = x[at];
            if backward {
                let density = 0.398_942_3 * f32::exp(-0.5 * value * value);
                output[at] = gradient[at] * (normal_cdf(value) + value * density);
            } else {
                output[at] = value * normal_cdf(value);
            }
        }
    }
}

/// With `x̂` the standardised row and `g` the gradient times the weight,
/// `dx = (g − mean(g) − x̂ mean(g x̂)) / σ`. The rows of `d_weight` are still to be summed.
#[cube(launch_unchecked)]
pub fn layer_norm_backward(
    x: &Array<f32>,
    weight: &Array<f32>,
    gradient: &Array<f32>,
    d_x: &mut Array<f32>,
    d_weight: &mut Array<f32>,
    rows: usize,
    width: usize,
    epsilon: f32,
) {
    if CUBE_POS < rows {
        let row = CUBE_POS * width;
        let scale = standardise(x, x, d_x, width, 0.0, epsilon);
        let (mut sum, mut dot) = (f32::new(0.0), f32::new(0.0));
        for at in range_stepped(UNIT_POS as usize, width, GROUP) {
            sum += gradient[row + at] * weight[at];
            dot += gradient[row + at] * weight[at] * d_x[row + at];
        }
        let mean_g = workgroup_reduce(sum, false) / f32::cast_from(width);
        let mean_g_x_hat = workgroup_reduce(dot, false) / f32::cast_from(width);
        for at in range_stepped(UNIT_POS as usize, width, GROUP) {
            let (g, x_hat) = (gradient[row + at], d_x[row + at]);
            d_weight[row + at] = g * x_hat;
            d_x[row + at] = (g * weight[at] - mean_g - x_hat * mean_g_x_hat) * scale;
        }
    }
}

/// Through a softmax with output `p`, a gradient `g` becomes `p (g − g · p)`.
#[cube(launch_unchecked)]
pub fn softmax_backward(
    probabilities: &Array<f32>,
    gradient: &Array<f32>,
    output: &mut Array<f32>,
    rows: usize,
    width: usize,
    scale: f32,
) {
    if CUBE_POS < rows {
        let (first, end) = (CUBE_POS * width + UNIT_POS as usize, (CUBE_POS + 1) * width);
        let mut sum = f32::new(0.0);
        for at in range_stepped(first, end, GROUP) {
            sum += probabilities[at] * gradient[at];
        }
        let expected = workgroup_reduce(sum, false);
        for at in range_stepped(first, end, GROUP) {
            output[at] = probabilities[at] * (gradient[at] - expected) * scale;
        }
    }
}

/// The row-wise outer product of two `[rows, width]` matrices: `[rows, width²]`.
#[cube(launch_unchecked)]
pub fn outer(a: &Array<f32>, b: &Array<f32>, output: &mut Array<f32>, rows: usize, width: usize) {
    if CUBE_POS < rows {
        let row = CUBE_POS * width;
        for at in range_stepped(UNIT_POS as usize, width * width, GROUP) {
            output[row * width + at] = a[row + at / width] * b[row + at % width];
        }
    }
}

#[cube(launch_unchecked)]
pub fn outer_backward(
    a: &Array<f32>,
    b: &Array<f32>,
    gradient: &Array<f32>,
    d_a: &mut Array<f32>,
    d_b: &mut Array<f32>,
    rows: usize,
    width: usize,
) {
    if CUBE_POS < rows {
        let row = CUBE_POS * width;
        for i in range_stepped(UNIT_POS as usize, width, GROUP) {
            let (mut sum_a, mut sum_b) = (f32::new(0.0), f32::new(0.0));
            for j in 0..width {
                sum_a += gradient[(row + i) * width + j] * b[row + j];
                sum_b += gradient[(row + j) * width + i] * a[row + j];
            }
            d_a[row + i] = sum_a;
            d_b[row + i] = sum_b;
        }
    }
}

/// Sums the consecutive chunks of `x` that are `outputs` long, with a thread for each output.
#[cube(launch_unchecked)]
pub fn sum_chunks(x: &Array<f32>, output: &mut Array<f32>, values: usize, outputs: usize) {
    let index = CUBE_POS * GROUP + UNIT_POS as usize;
    if index < outputs {
        let mut sum = f32::new(0.0);
        for at in range_stepped(index, values, outputs) {
            sum += x[at];
        }
        output[index] = sum;
    }
}

/// Dropout, with a thread for each value. The mask is a hash of the seed and the value's position.
#[cube(launch_unchecked)]
pub fn dropout(
    x: &Array<f32>,
    output: &mut Array<f32>,
    values: usize,
    seed_low: u32,
    seed_high: u32,
    rate: f32,
) {
    let at = CUBE_POS * GROUP + UNIT_POS as usize;
    if at < values {
        let bits = mix(mix(at as u32 ^ seed_low) + seed_high);
        let uniform = f32::cast_from(bits >> 8) / 16_777_216.0;
        output[at] = select(uniform < rate, 0.0, x[at] / (1.0 - rate));
    }
}

/// The finaliser of MurmurHash3. Its products wrap, as they do in every shader.
#[cube]
fn mix(bits: u32) -> u32 {
    let once = (bits ^ (bits >> 16)) * 0x85eb_ca6bu32;
    let twice = (once ^ (once >> 13)) * 0xc2b2_ae35u32;
    twice ^ (twice >> 16)
}
