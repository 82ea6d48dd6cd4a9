//! Arithmetic without branches or calls, so that the compiler vectorises the loops round it.

use std::f32::consts::{FRAC_1_SQRT_2, LOG2_E};

const LANES: usize = 16;
/// Adding 1.5 × 2²³ to a small f32 leaves the nearest integer in its low bits.
const ROUNDER: f32 = 12_582_912.0;

/// Runs `work`, compiled for the widest vector instructions that this CPU has. That holds only
/// for code inlined into it, so mark the closure `#[inline(always)]` and use plain loops.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    let widest = pulp::Arch::new();
    #[cfg(target_arch = "x86_64")]
    let widest = match pulp::x86::V3::try_new() {
        Some(avx2) if !may_use_avx512() => pulp::Arch::V3(avx2),
        _ => widest,
    };
    widest.dispatch(work)
}

/// `NCDRE_MAX_ISA=avx2` holds our kernels to AVX2, so that a newer CPU can time an older one's code.
#[cfg(target_arch = "x86_64")]
pub fn may_use_avx512() -> bool {
    static ALLOWED: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        !std::env::var_os("NCDRE_MAX_ISA").is_some_and(|it| it.eq_ignore_ascii_case("avx2"))
    });
    *ALLOWED
}

/// Sums `term(a_i, b_i)` in separate lanes, since the compiler may not reorder a sum of floats.
#[inline(always)]
fn sum_by_lanes(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut lanes = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    let rest = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b));
    lanes.into_iter().chain(rest).fold(0.0, |sum, term| sum + term)
}

#[inline(always)]
pub fn sum(values: &[f32]) -> f32 {
    sum_by_lanes(values, values, |value, _| value)
}

#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    sum_by_lanes(a, b, |a, b| a * b)
}

/// Adds element-wise, up to the length of the shorter slice. So an empty `added` changes nothing.
#[inline(always)]
pub fn add(values: &mut [f32], added: &[f32]) {
    for (value, added) in values.iter_mut().zip(added) {
        *value += added;
    }
}

/// The larger value, in one instruction. `f32::max` takes three, for the sake of NaN.
#[inline(always)]
pub fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// The minimum and the maximum. The values are compared as integers, so that the loop vectorises.
#[inline(always)]
pub fn min_max(values: &[f32]) -> (f32, f32) {
    // With its magnitude bits flipped, a negative float sorts as an integer. Two flips cancel.
    let flip = |bits: i32| bits ^ ((bits >> 31) & i32::MAX);
    let (mut low, mut high) = (i32::MAX, i32::MIN);
    for value in values {
        let key = flip(value.to_bits().cast_signed());
        (low, high) = (low.min(key), high.max(key));
    }
    let value = |key| f32::from_bits(flip(key).cast_unsigned());
    (value(low), value(high))
}

/// Returns the integer nearest to `x` in the low 16 bits. An `as` cast would branch to saturate.
#[inline(always)]
pub fn round(x: f32) -> u32 {
    (x + ROUNDER).to_bits()
}

#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    let decay = exp_of_negative(-2.0 * x.abs());
    ((1.0 - decay) / (1.0 + decay)).copysign(x)
}

#[inline(always)]
pub fn softmax(row: &mut [f32]) {
    let (_, max) = min_max(row);
    for value in row.iter_mut() {
        *value = exp_of_negative(*value - max);
    }
    let inverse_sum = sum(row).recip();
    for value in row {
        *value *= inverse_sum;
    }
}

#[inline(always)]
pub fn layer_norm(row: &mut [f32], [weight, bias]: [&[f32]; 2], epsilon: f32) {
    let mean = sum(row) / row.len() as f32;
    for value in row.iter_mut() {
        *value -= mean;
    }
    let scale = (dot(row, row) / row.len() as f32 + epsilon).sqrt().recip();
    for (value, (weight, bias)) in row.iter_mut().zip(weight.iter().zip(bias)) {
        *value = *value * scale * weight + bias;
    }
}

#[inline(always)]
pub fn gelu(values: &mut [f32]) {
    for value in values {
        *value *= normal_cdf_and_pdf(*value).0;
    }
}

/// GELU to 0.002, for a value that is quantised next. The normal distribution's tail is taken to be
/// a parabola's eighth power.
#[inline(always)]
pub fn fast_gelu(x: f32) -> f32 {
    let root = max(polynomial(x.abs(), [-0.020_636_382, -0.107_408_71, 0.921_828_3]), 0.0);
    let fourth_power = (root * root) * (root * root);
    max(x, 0.0) - x.abs() * (fourth_power * fourth_power)
}

/// `factor × 2ˣ` to 0.2%, for `x ≤ 0`. It goes no lower than `x = -60`.
#[cfg(any(target_arch = "x86_64", target_arch = "wasm32"))]
#[inline(always)]
pub fn fast_exp2(x: f32, factor: f32) -> f32 {
    let x = max(x, -60.0);
    let shifted = x + ROUNDER;
    let coefficients = [0.238_430_92 * factor, 0.703_452 * factor, 1.000_443_3 * factor];
    let series = polynomial(x - (shifted - ROUNDER), coefficients);
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// The standard normal CDF and density at `x`, to 2e-7 (Abramowitz and Stegun, 7.1.26). GELU is `x`
/// times the CDF.
#[inline(always)]
pub fn normal_cdf_and_pdf(x: f32) -> (f32, f32) {
    let gaussian = exp_of_negative(-0.5 * x * x);
    let t = 1.0 / (1.0 + 0.327_591_1 * FRAC_1_SQRT_2 * x.abs());
    let series =
        polynomial(t, [1.061_405_4, -1.453_152_1, 1.421_413_8, -0.284_496_72, 0.254_829_6, 0.0]);
    let tail = 0.5 * series * gaussian;
    (if x > 0.0 { 1.0 - tail } else { tail }, 0.398_942_3 * gaussian)
}

/// `eˣ = 2ⁿ eʳ` with `|r| ≤ ln 2 / 2`, for `x ≤ 0`. A result below `e⁻⁶⁰` is flushed to 0, which
/// keeps slow subnormal numbers out of the products that follow.
#[inline(always)]
fn exp_of_negative(x: f32) -> f32 {
    const LN_2_PARTS: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    let shifted = x * LOG2_E + ROUNDER;
    let n = shifted - ROUNDER;
    let r = x - n * LN_2_PARTS[0] - n * LN_2_PARTS[1];
    let series = polynomial(r, [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]);
    let power = f32::from_bits(shifted.to_bits().wrapping_add(127) << 23);
    if x < -60.0 { 0.0 } else { series * power }
}

/// Evaluates a polynomial by Horner's rule. The highest power's coefficient comes first.
#[inline(always)]
fn polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let mut total = coefficients[0];
    for coefficient in &coefficients[1..] {
        total = total * x + coefficient;
    }
    total
}
