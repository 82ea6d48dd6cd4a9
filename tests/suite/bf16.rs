//! Training's bfloat16 products against f32.

use burn::backend::Autodiff;
use burn::prelude::*;
use ncdre_kernels::backend::Cpu;
use ncdre_kernels::{Kernels, floats};

use crate::support::*;

type Tracked = Autodiff<Cpu>;

/// The product, and then the gradients of `x`, the weight and the bias.
fn product_and_gradients(
    in_bf16: bool,
    [rows, inputs, outputs]: [usize; 3],
    draw: impl Fn(&mut fastrand::Rng) -> f32,
) -> [Vec<f32>; 4] {
    let mut random = fastrand::Rng::with_seed(1);
    let [x, weight, bias, factors] =
        [[rows, inputs], [outputs, inputs], [1, outputs], [rows, outputs]].map(|shape| {
            let values = (0..shape[0] * shape[1]).map(|_| draw(&mut random)).collect();
            floats::<Tracked, 2>(values, shape, &Default::default()).require_grad()
        });
    let project = if in_bf16 { Tracked::project_bf16 } else { Tracked::project };
    let product = project(x.clone(), weight.clone(), Some(bias.clone().flatten(0, 1)));
    let gradients = (product.clone() * factors).sum().backward();
    let [d_x, d_weight, d_bias] = [x, weight, bias].map(|it| it.grad(&gradients).unwrap());
    [product.inner(), d_x, d_weight, d_bias]
        .map(|it: Tensor<Cpu, 2>| it.into_data().to_vec().unwrap())
}

#[test]
fn small_whole_numbers_give_exactly_the_f32_results_in_any_shape() {
    for rows in [1, 6, 7, 65] {
        for (inputs, outputs) in [(1, 1), (3, 97), (64, 5), (129, 128)] {
            let [ours, exact] = [true, false].map(|in_bf16| {
                product_and_gradients(in_bf16, [rows, inputs, outputs], |it| it.i8(-99..99).into())
            });
            assert_eq!(ours, exact, "{rows} by {inputs} by {outputs}");
        }
    }
}

#[test]
fn other_numbers_are_rounded_without_a_bias() {
    let [ours, exact] =
        [true, false].map(|in_bf16| product_and_gradients(in_bf16, [200; 3], |it| 1.0 + it.f32()));
    // SparseRows of about 450. Cutting the digits off would lower each by over 2.
    for (ours, exact) in ours.iter().zip(&exact) {
        assert_close("sums", ours, exact, 0.5);
    }
}
