//! The optimiser on wgpu and CUDA: two dispatches a parameter, where plain Burn takes fifteen.

// `gpu/mod.rs` explains these exceptions.
#![allow(unsafe_code, clippy::too_many_arguments)]

use burn_cubecl::{BoolElement, CubeRuntime};
use cubecl::prelude::*;

use super::adamw::{AdamKernels, AdamStep};
use crate::gpu::launch::{
    Cube, Row, checked_arg, contiguous_arg, empty, from_primitive, groups, primitive,
    workgroup_shape,
};
use crate::gpu::shaders::{GROUP, workgroup_reduce};

/// The number of values whose squares one workgroup sums.
const VALUES_PER_PART: usize = 32 * GROUP;

impl<R: CubeRuntime, U: BoolElement> AdamKernels for Cube<R, U> {
    fn square_sums(tensors: Vec<Row<R, U>>) -> Row<R, U> {
        let parts = |x: &Row<R, U>| x.dims()[0].div_ceil(VALUES_PER_PART);
        let sums =
            empty([tensors.iter().map(parts).sum::<usize>()], &primitive(tensors[0].clone()));
        let mut first = 0;
        for x in tensors {
            let (parts, [values]) = (parts(&x), x.dims());
            // SAFETY: `sums` has a value for each part.
            unsafe {
                sum_squares::launch_unchecked(
                    &sums.client,
                    groups(parts),
                    workgroup_shape(),
                    contiguous_arg(primitive(x)),
                    contiguous_arg(sums.clone()),
                    values,
                    first,
                );
            }
            first += parts;
        }
        from_primitive(sums)
    }

    fn adam(state: &mut [Row<R, U>; 3], gradient: Row<R, U>, step: AdamStep) {
        let ([values], gradient) = (gradient.dims(), primitive(gradient));
        let next = [(); 3].map(|()| empty([values], &gradient));
        let [value, mean, square] = state.clone().map(|it| checked_arg(primitive(it), values));
        let [next_value, next_mean, next_square] = next.clone().map(contiguous_arg);
        let factors = |[decay, rate]: [f32; 2]| FactorsLaunch::new(decay, rate);
        // SAFETY: all seven buffers have the same length.
        unsafe {
            adam::launch_unchecked(
                &next[0].client,
                groups(values.div_ceil(GROUP)),
                workgroup_shape(),
                contiguous_arg(gradient),
                value,
                mean,
                square,
                next_value,
                next_mean,
                next_square,
                values,
                factors(step.value),
                factors(step.mean),
                factors(step.square),
                step.epsilon,
            );
        }
        *state = next.map(from_primitive);
    }
}

/// The two coefficients of one of the updates in `AdamStep`.
#[derive(CubeLaunch, CubeType)]
struct Factors {
    decay: f32,
    rate: f32,
}

#[cube(launch_unchecked)]
fn sum_squares(x: &Array<f32>, sums: &mut Array<f32>, values: usize, first: usize) {
    let start = CUBE_POS * VALUES_PER_PART;
    if start < values {
        let end = usize::min(start + VALUES_PER_PART, values);
        let mut sum = f32::new(0.0);
        for at in range_stepped(start + UNIT_POS as usize, end, GROUP) {
            sum += x[at] * x[at];
        }
        let total = workgroup_reduce(sum, false);
        if UNIT_POS == 0 {
            sums[first + CUBE_POS] = total;
        }
    }
}

#[cube(launch_unchecked)]
fn adam(
    gradient: &Array<f32>,
    value: &Array<f32>,
    mean: &Array<f32>,
    square: &Array<f32>,
    next_value: &mut Array<f32>,
    next_mean: &mut Array<f32>,
    next_square: &mut Array<f32>,
    values: usize,
    value_factors: Factors,
    mean_factors: Factors,
    square_factors: Factors,
    epsilon: f32,
) {
    let at = CUBE_POS * GROUP + UNIT_POS as usize;
    if at < values {
        let g = gradient[at];
        let new_mean = mean_factors.decay * mean[at] + mean_factors.rate * g;
        let new_square = square_factors.decay * square[at] + square_factors.rate * g * g;
        next_mean[at] = new_mean;
        next_square[at] = new_square;
        next_value[at] = value_factors.decay * value[at]
            - value_factors.rate * new_mean / (f32::sqrt(new_square) + epsilon);
    }
}
