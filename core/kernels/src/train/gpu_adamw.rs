//! The optimiser on wgpu and CUDA: two dispatches a parameter, where plain Burn takes fifteen.

// `gpu/mod.rs` gives the reasons.
#![allow(unsafe_code, clippy::too_many_arguments)]

use burn_cubecl::{BoolElement, CubeRuntime};
use cubecl::prelude::*;

use super::adamw::{AdamKernels, AdamStep};
use crate::gpu::launch::{
    Cube, Row, contiguous_arg, empty, from_primitive, groups, primitive, workgroup_shape,
};
use crate::gpu::shaders::{GROUP, workgroup_reduce};

/// How many values a workgroup takes of a sum of squares.
const VALUES_IN_A_PART: usize = 32 * GROUP;

impl<R: CubeRuntime, U: BoolElement> AdamKernels for Cube<R, U> {
    fn square_sums(tensors: Vec<Row<R, U>>) -> Row<R, U> {
        let parts = |x: &Row<R, U>| x.dims()[0].div_ceil(VALUES_IN_A_PART);
        let sums =
            empty([tensors.iter().map(parts).sum::<usize>()], &primitive(tensors[0].clone()));
        let mut first = 0;
        for x in tensors {
            let (parts, [values]) = (parts(&x), x.dims());
            // SAFETY: `sums` has a value for each part.
            unsafe {
                squares::launch_unchecked(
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
        let [value, mean, square] = state.clone().map(primitive).map(contiguous_arg);
        let [next_value, next_mean, next_square] = next.clone().map(contiguous_arg);
        let factors = |[kept, added]: [f32; 2]| FactorsLaunch::new(kept, added);
        // SAFETY: all seven have the same length.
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

#[derive(CubeLaunch, CubeType)]
struct Factors {
    kept: f32,
    added: f32,
}

#[cube(launch_unchecked)]
fn squares(x: &Array<f32>, sums: &mut Array<f32>, values: usize, first: usize) {
    let start = CUBE_POS * VALUES_IN_A_PART;
    if start < values {
        let end = usize::min(start + VALUES_IN_A_PART, values);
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
    of_value: Factors,
    of_mean: Factors,
    of_square: Factors,
    epsilon: f32,
) {
    let at = CUBE_POS * GROUP + UNIT_POS as usize;
    if at < values {
        let g = gradient[at];
        let new_mean = of_mean.kept * mean[at] + of_mean.added * g;
        let new_square = of_square.kept * square[at] + of_square.added * g * g;
        next_mean[at] = new_mean;
        next_square[at] = new_square;
        next_value[at] = of_value.kept * value[at]
            - of_value.added * new_mean / (f32::sqrt(new_square) + epsilon);
    }
}
