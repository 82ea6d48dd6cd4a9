//! The CPU's int8 products against f32.

use ncdre_kernels::{Int8Kernel, PackedInt8, QuantisedMatrix};

use crate::support::*;

fn values(random: &mut fastrand::Rng, count: usize) -> Vec<f32> {
    (0..count).map(|_| 2.0 * random.f32() - 1.0).collect()
}

/// Each input is off by at most half a level, of at least 126 over a range of 2.
fn check(ours: &[f32], x: &[f32], weights: &[&[f32]], bias: &[f32]) {
    let rows = x.chunks(weights[0].len()).zip(ours.chunks(weights.len()));
    assert_eq!(ours.len() / weights.len(), x.len() / weights[0].len());
    for (x, ours) in rows {
        for ((ours, weights), bias) in ours.iter().zip(weights).zip(bias) {
            let exact = x.iter().zip(*weights).map(|(x, weight)| x * weight).sum::<f32>() + bias;
            let bound = weights.iter().map(|weight| weight.abs()).sum::<f32>() / 126.0;
            assert_close("product", &[*ours], &[exact], bound + 1e-4);
        }
    }
}

#[test]
fn each_kernels_products_of_any_shape_are_within_the_rounding_of_their_inputs() {
    let square = QuantisedMatrix::new(&[1.0; 64 * 64], 64);
    for &kernel in Int8Kernel::ALL {
        if can_test(PackedInt8::for_kernel(kernel, &square, 0..64).is_some(), kernel) {
            check_shapes(kernel);
        }
    }
}

fn check_shapes(kernel: Int8Kernel) {
    let mut random = fastrand::Rng::with_seed(1);
    for rows in [1, 2, 7, 33, 70] {
        for (width, block, outputs) in [(2, 1, 1), (6, 3, 97), (48, 8, 33), (384, 32, 5)] {
            let inputs = width * block;
            let matrix =
                QuantisedMatrix::new(&values(&mut random, outputs * 2 * inputs), 2 * inputs);
            let (all, bias) = (matrix.to_data().to_vec().unwrap(), values(&mut random, outputs));
            let weights: Vec<_> = all.chunks(inputs).skip(1).step_by(2).collect();
            // The portable kernel takes the shapes that another refuses.
            let Some(packed) = PackedInt8::for_kernel(kernel, &matrix, inputs..2 * inputs) else {
                assert_ne!(kernel, Int8Kernel::Portable);
                continue;
            };

            let mut x = values(&mut random, rows * inputs);
            x[..inputs].fill(0.5);
            check(&packed.project(&x, Some(&bias), false), &x, &weights, &bias);

            let [a, b] = [(); 2].map(|()| values(&mut random, rows * width));
            let blocks = a.chunks(block).zip(b.chunks(block));
            let outer: Vec<_> = blocks
                .flat_map(|(a, b)| a.iter().flat_map(move |a| b.iter().map(move |b| a * b)))
                .collect();
            check(&packed.bilinear([&a, &b], block, Some(&bias)), &outer, &weights, &bias);
        }
    }
}

#[test]
fn the_largest_weights_and_inputs_overflow_nothing() {
    let weights = [[1.0; 64], [-1.0; 64]];
    let packed = PackedInt8::new(&QuantisedMatrix::new(weights.as_flattened(), 64), 0..64);
    let mut x = [1.0; 64];
    x[63] = 0.0;
    assert_close("products", &packed.project(&x, None, false), &[63.0, -63.0], 1e-3);
}

#[test]
fn the_bundled_model_gives_nearly_the_same_scores_in_int8() {
    let folder = Folder::new();
    folder.write("raw.jsonl", sample_lines());
    folder.write(
        "read.jsonl",
        folder.ncdre(&["extract", "raw.jsonl", "--format", "jsonl"]).succeeded(),
    );
    let scores = |more: &[&str]| {
        let arguments = [&["read.jsonl", "--threshold", "0", "--clues", "0"], more].concat();
        let mut all = Vec::new();
        for document in folder.extract(&arguments) {
            let scores = items(&document["relations"]).iter().map(|fact| number(&fact["score"]));
            let by_fact: std::collections::BTreeMap<_, _> =
                facts(&document).into_iter().zip(scores).collect();
            all.extend(by_fact.into_values());
        }
        all
    };
    let (rounded, exact) = (scores(&[]), scores(&["--exact"]));
    assert_ne!(rounded, exact);
    // Only a doubtful score can move far, and on AVX2's seven bits a few do.
    assert_close("scores", &rounded, &exact, 0.3);
    assert!(rounded.iter().zip(&exact).filter(|(a, b)| (*a - *b).abs() > 0.1).count() <= 5);
    let facts = rounded.iter().zip(&exact).filter(|(_, exact)| **exact > 0.5);
    let errors: Vec<_> = facts.map(|(rounded, exact)| (rounded - exact).abs()).collect();
    assert!(errors.iter().sum::<f32>() < 0.02 * errors.len() as f32, "{errors:?}");
}
