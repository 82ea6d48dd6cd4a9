//! Training's 16-bit products against f32.

use burn::backend::Autodiff;
use burn::prelude::*;
use ncdre_kernels::backend::Cpu;
use ncdre_kernels::{Kernels, MixedKernel, floats};

use crate::support::*;

type Tracked = Autodiff<Cpu>;

/// The product, and then the gradients of `x`, the weight and the bias.
fn product_and_gradients(
    kernel: Option<MixedKernel>,
    [rows, inputs, outputs]: [usize; 3],
    draw: impl Fn(&mut fastrand::Rng) -> f32,
) -> [Vec<f32>; 4] {
    let mut random = fastrand::Rng::with_seed(1);
    let [x, weight, bias, factors] =
        [[rows, inputs], [outputs, inputs], [1, outputs], [rows, outputs]].map(|shape| {
            let values = (0..shape[0] * shape[1]).map(|_| draw(&mut random)).collect();
            floats::<Tracked, 2>(values, shape, &Default::default()).require_grad()
        });
    let flat_bias = Some(bias.clone().flatten(0, 1));
    let product = match kernel {
        Some(kernel) => kernel.project(x.clone(), weight.clone(), flat_bias),
        None => Tracked::project(x.clone(), weight.clone(), flat_bias),
    };
    let gradients = (product.clone() * factors).sum().backward();
    let [d_x, d_weight, d_bias] = [x, weight, bias].map(|it| it.grad(&gradients).unwrap());
    [product.inner(), d_x, d_weight, d_bias]
        .map(|it: Tensor<Cpu, 2>| it.into_data().to_vec().unwrap())
}

fn kernels() -> impl Iterator<Item = MixedKernel> {
    MixedKernel::ALL.into_iter().filter(|it| can_test(it.is_available(), it))
}

#[test]
fn products_of_any_shape_are_near_those_in_f32() {
    for kernel in kernels() {
        for rows in [1, 6, 7, 65] {
            for (inputs, outputs) in [(1, 1), (3, 97), (64, 5), (129, 128), (3000, 17)] {
                let shape = [rows, inputs, outputs];
                let [ours, exact] = [Some(kernel), None]
                    .map(|kernel| product_and_gradients(kernel, shape, |it| it.i8(-9..9).into()));
                for (ours, exact) in ours.iter().zip(&exact) {
                    let largest = exact.iter().fold(1.0, |most: f32, it| most.max(it.abs()));
                    assert_close(&format!("{kernel:?}, {shape:?}"), ours, exact, largest / 200.0);
                }
            }
        }
    }
}

#[test]
fn rounding_has_no_bias() {
    for kernel in kernels() {
        let [ours, exact] =
            [Some(kernel), None].map(|it| product_and_gradients(it, [200; 3], |it| 1.0 + it.f32()));
        assert_ne!(ours[0], exact[0], "{kernel:?} does round");
        // The sums are about 450. Cutting digits off would lower their mean by 0.2 or more.
        let mean = |values: &[f32]| values.iter().map(|&it| f64::from(it)).sum::<f64>() / 40_000.0;
        for (ours, exact) in ours.iter().zip(&exact) {
            assert!((mean(ours) - mean(exact)).abs() < 0.03, "{kernel:?}");
        }
    }
}
