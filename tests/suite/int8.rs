//! The CPU's integer kernels against f32.

use ncdre_kernels::backend::Cpu;
use ncdre_kernels::{Int8Kernel, Int8Linear, Kernels, PackedInt8, QuantisedMatrix, floats};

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

/// Runs `test` with each kernel that this CPU has.
fn for_each_kernel(test: impl Fn(Int8Kernel)) {
    let square = QuantisedMatrix::new(&[1.0; 64 * 64], 64);
    for &kernel in Int8Kernel::ALL {
        if can_test(PackedInt8::for_kernel(kernel, &square, 0..64).is_some(), kernel) {
            test(kernel);
        }
    }
}

fn pack(kernel: Int8Kernel, weights: &[f32], inputs: usize) -> PackedInt8 {
    PackedInt8::for_kernel(kernel, &QuantisedMatrix::new(weights, inputs), 0..inputs).unwrap()
}

#[test]
fn each_kernels_products_of_any_shape_are_within_the_rounding_of_their_inputs() {
    for_each_kernel(check_shapes);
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
            let layer = Int8Linear::new(&packed, Some(bias.clone()));

            let mut x = values(&mut random, rows * inputs);
            x[..inputs].fill(0.5);
            check(&layer.project(&x), &x, &weights, &bias);

            let [a, b] = [(); 2].map(|()| values(&mut random, rows * width));
            let blocks = a.chunks(block).zip(b.chunks(block));
            let outer: Vec<_> = blocks
                .flat_map(|(a, b)| a.iter().flat_map(move |a| b.iter().map(move |b| a * b)))
                .collect();
            check(&layer.bilinear([&a, &b], block), &outer, &weights, &bias);
        }
    }
}

#[test]
fn each_kernels_attention_of_any_shape_is_close_to_that_in_f32() {
    const INPUTS: usize = 8;
    for_each_kernel(|kernel| {
        let mut random = fastrand::Rng::with_seed(2);
        for (queries, keys) in [(1, 1), (7, 33), (13, 1025), (40, 40)] {
            // A gain of 0 weighs all keys fully, and with the bias that gives the largest sums.
            for (heads, head_width, gain) in [(1, 1, 1.0), (6, 3, 8.0), (2, 32, 3.0), (1, 70, 0.0)]
            {
                let width = heads * head_width;
                let packed = [gain, 1.0, 0.2].map(|gain| {
                    let weights = values(&mut random, width * INPUTS);
                    pack(kernel, &Vec::from_iter(weights.iter().map(|it| gain * it)), INPUTS)
                });
                let layers = [(0, 0.0), (1, 0.0), (2, 2.0)]
                    .map(|(at, bias)| Int8Linear::new(&packed[at], Some(vec![bias; width])));
                let memory = values(&mut random, keys * INPUTS);
                let x = &memory[..queries * INPUTS];
                let projected = [(0, x), (1, &memory), (2, &memory)].map(|(at, x)| {
                    floats(layers[at].project(x), [x.len() / INPUTS, width], &Default::default())
                });
                let exact = Cpu::attend(projected, None, heads).into_data().into_vec().unwrap();
                let ours = Int8Linear::attend(layers.each_ref(), [x, &memory], heads);
                assert_close("context", &ours, &exact, 5e-3);
            }
        }
    });
}

#[test]
fn the_feed_forward_layers_gelu_is_within_its_stated_error() {
    // Each row has only two values, which are its range's ends, so no input is rounded.
    let x = Vec::from_iter((-800..800).flat_map(|step| [step as f32 / 100.0, 0.0].repeat(4)));
    let exact = Cpu::exact_gelu(floats(x.clone(), [x.len() / 8, 8], &Default::default()));
    let exact: Vec<f32> = exact.into_data().into_vec().unwrap();
    let identity = Vec::from_iter((0..64).map(|at| f32::from(at % 9 == 0)));
    for_each_kernel(|kernel| {
        let packed = pack(kernel, &identity, 8);
        let layer = Int8Linear::new(&packed, None);
        assert_close("GELU", &Int8Linear::feed_forward([&layer; 2], &x), &exact, 2e-3);
    });
}

#[test]
fn the_largest_weights_and_inputs_overflow_nothing() {
    let weights = [[1.0; 64], [-1.0; 64]];
    let packed = PackedInt8::new(&QuantisedMatrix::new(weights.as_flattened(), 64), 0..64);
    let mut x = [1.0; 64];
    x[63] = 0.0;
    assert_close("products", &Int8Linear::new(&packed, None).project(&x), &[63.0, -63.0], 1e-3);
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
