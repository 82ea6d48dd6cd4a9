//! The shaders against plain Burn on random shapes, and the ways in which a GPU can fail.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use burn::backend::Autodiff;
use burn::backend::wgpu::WgpuDevice;
use burn::prelude::*;
use burn::tensor::DType;
use fastrand::Rng;
use ncdre_engine::{Device, Extractor, Model, Settings};
use ncdre_kernels::backend::{Adapter, Gpu, PlainCpu};
use ncdre_kernels::{
    Epilogue, Int8Layer, Kernels, MASKED, QuantisedMatrix, ResidentInt8, SparseRows, check_device,
    floats, to_host,
};
use ncdre_model::nn::batch_by_length;
use pollster::block_on;

use crate::support::*;

/// A device that the tests share, and that none of them makes fail.
static GPU: LazyLock<WgpuDevice> = LazyLock::new(|| open_with_largest_buffer(u64::MAX));

fn open_with_largest_buffer(bytes: u64) -> WgpuDevice {
    block_on(block_on(Adapter::find()).unwrap().with_largest_buffer(bytes).open()).unwrap()
}

fn values(count: usize, random: &mut Rng) -> Vec<f32> {
    (0..count).map(|_| 2.0 * random.f32() - 1.0).collect()
}

/// The same values on the GPU and in plain Burn.
fn both<const D: usize>(values: Vec<f32>, shape: [usize; D]) -> Pair<D> {
    (floats(values.clone(), shape, &*GPU), floats(values, shape, &Default::default()))
}

type Pair<const D: usize = 2> = (Tensor<Gpu, D>, Tensor<PlainCpu, D>);

fn draw<const D: usize>(shape: [usize; D], random: &mut Rng) -> Pair<D> {
    both(values(shape.iter().product(), random), shape)
}

fn read<B: Kernels>(x: Tensor<B, 2>) -> Vec<f32> {
    block_on(to_host(x)).unwrap()
}

/// A random linear layer.
struct Layer {
    weight: QuantisedMatrix,
    bias: Vec<f32>,
}

impl Layer {
    fn new(inputs: usize, outputs: usize, random: &mut Rng) -> Self {
        let weights = values(inputs * outputs, random).into_iter();
        let weights = Vec::from_iter(weights.map(|it| it * 2.0 / (inputs as f32).sqrt()));
        Self { weight: QuantisedMatrix::new(&weights, inputs), bias: values(outputs, random) }
    }

    fn upload(layers: &[&Self], allows_f16: bool) -> Vec<ResidentInt8<Gpu>> {
        let inputs = 0..layers[0].weight.shape()[1];
        let layers = layers.iter().map(|it| Int8Layer { weight: &it.weight, bias: Some(&it.bias) });
        ResidentInt8::upload(&Vec::from_iter(layers), inputs, allows_f16, &*GPU)
    }

    fn plain(&self) -> (Tensor<PlainCpu, 2>, Tensor<PlainCpu, 1>) {
        let device = Default::default();
        let bias = floats(self.bias.clone(), [self.bias.len()], &device);
        (Tensor::from_data(self.weight.to_data(), &device), bias)
    }

    fn project(&self, x: &Tensor<PlainCpu, 2>) -> Tensor<PlainCpu, 2> {
        let (weight, bias) = self.plain();
        PlainCpu::project(x.clone(), weight, Some(bias))
    }
}

#[test]
fn int8_products_match_plain_burn_with_every_epilogue() {
    let random = &mut Rng::with_seed(1);
    // The last two shapes are tiled, and the one before them is too wide for a fused norm.
    let edges =
        [[1, 4, 1], [5, 72, 384], [3, 8, 1024], [2, 8, 1028], [450, 44, 250], [700, 8, 132]];
    let drawn =
        [(); 12].map(|()| [random.usize(1..40), 4 * random.usize(1..40), random.usize(2..150)]);
    for shape @ [rows, inputs, outputs] in edges.into_iter().chain(drawn) {
        let (other, layer) = (Layer::new(inputs, 7, random), Layer::new(inputs, outputs, random));
        let resident = Layer::upload(&[&other, &layer], false).remove(1);
        let (x, residual) = (draw([rows, inputs], random), draw([rows, outputs], random));
        let [weight, bias] = [(); 2].map(|()| draw([outputs], random));
        let (plain, epsilon) = (layer.project(&x.1), 1e-3);
        let affine = [weight.1, bias.1];
        let normalised = PlainCpu::add_layer_norm(plain.clone(), Some(residual.1), affine, epsilon);
        let norm =
            Epilogue::AddLayerNorm { residual: residual.0, affine: [weight.0, bias.0], epsilon };
        for (name, epilogue, expected) in [
            ("plain", Epilogue::None, plain.clone()),
            ("GELU", Epilogue::Gelu, PlainCpu::exact_gelu(plain)),
            ("norm", norm, normalised),
        ] {
            let given = read(resident.project(x.0.clone(), epilogue));
            assert_close(&format!("{name} {shape:?}"), &given, &read(expected), 1e-4);
        }
    }
}

#[test]
fn tiles_in_f16_round_the_inputs_and_nothing_else() {
    if !can_test(Gpu::supports_dtype(&GPU, DType::F16), "f16 in shaders") {
        return;
    }
    let random = &mut Rng::with_seed(2);
    let (layer, shape) = (Layer::new(200, 250, random), [450, 200]);
    let x = values(450 * 200, random);
    let rounded = x.iter().map(|&it| burn::tensor::f16::from_f32(it).to_f32()).collect();
    let (x, rounded) = (both(x, shape), both(rounded, shape));
    let resident = Layer::upload(&[&layer], true).remove(0);
    let [given, given_rounded] =
        [x.0, rounded.0].map(|x| read(resident.project(x, Epilogue::None)));
    assert_close("exact inputs", &given_rounded, &read(layer.project(&rounded.1)), 1e-5);
    let exact = read(layer.project(&x.1));
    assert_close("any inputs", &given, &exact, 3e-3);
    assert!(given.iter().zip(exact).any(|(a, b)| (a - b).abs() > 1e-4), "nothing was rounded");
}

#[test]
fn the_int8_bilinear_matches_plain_burn() {
    let random = &mut Rng::with_seed(3);
    for shape @ [rows, width, block] in [[2, 64, 32], [9, 24, 8], [5, 12, 6], [1030, 24, 4]] {
        let layer = Layer::new(width * block, 97, random);
        let ([a, b], (weight, bias)) =
            ([(); 2].map(|()| draw([rows, width], random)), layer.plain());
        let given = Layer::upload(&[&layer], false)[0].bilinear([a.0, b.0], block);
        let expected = PlainCpu::project_outer([a.1, b.1], block, weight, bias);
        assert_close(&format!("{shape:?}"), &read(given), &read(expected), 1e-4);
    }
}

#[test]
fn fused_attention_matches_plain_burn_with_every_kind_of_mask() {
    let random = &mut Rng::with_seed(4);
    for case in 0..24 {
        let (heads, head_width) = (random.usize(1..4), [32, 5, 128, 4][case % 4]);
        let sequences = if case % 3 == 0 { 1 } else { random.usize(1..4) };
        let (queries, attends_to_itself) = (random.usize(1..70), random.bool());
        let keys = if attends_to_itself { queries } else { random.usize(1..40) };
        let shape = [None, Some([sequences, 1, 1, keys]), Some([sequences, heads, queries, keys])];
        let mask = shape[case % 3].map(|shape| {
            // Each row keeps its last key, so whole tiles before that may be masked.
            let is_open = |at: usize| at % keys == keys - 1 || random.f32() < 0.2;
            let open = (0..shape.iter().product()).map(is_open);
            both(open.map(|is_open| if is_open { 0.0 } else { MASKED }).collect(), shape)
        });
        let (gpu_mask, plain_mask) = mask.unzip();
        let x = draw([sequences * queries, 12], random);
        let memory = (!attends_to_itself).then(|| draw([sequences * keys, 12], random));
        let (gpu_memory, plain_memory) = memory.unzip();
        let [query, key, value] = [(); 3].map(|()| Layer::new(12, heads * head_width, random));

        let source = plain_memory.as_ref().unwrap_or(&x.1);
        let projected = [query.project(&x.1), key.project(source), value.project(source)];
        let expected = read(PlainCpu::attend(projected.clone(), plain_mask, heads));
        let apart = projected.map(|it| both(read(it.clone()), it.dims()).0);
        let given = read(Gpu::attend(apart, gpu_mask.clone(), heads));
        assert_close(&format!("case {case} in f32"), &given, &expected, 1e-4);
        let layers = Layer::upload(&[&query, &key, &value], false);
        let layers = [0, 1, 2].map(|at| &layers[at]);
        let given = read(ResidentInt8::attend(layers, x.0, gpu_memory, gpu_mask, heads));
        assert_close(&format!("case {case} in int8"), &given, &expected, 1e-4);
    }
}

#[test]
fn tanh_saturates_and_does_not_hide_a_nan() {
    let x = vec![-1e30, -50.0, -0.5, 0.0, 9.0, 50.0, 1e30];
    let expected = Vec::from_iter(x.iter().copied().map(f32::tanh));
    assert_close("tanh", &read(Gpu::tanh(both(x, [1, 7]).0)), &expected, 1e-5);
    assert!(block_on(to_host(Gpu::tanh(both(vec![f32::NAN], [1, 1]).0))).is_err());
}

#[test]
fn dropout_follows_its_seed_and_its_gradient_has_the_same_mask() {
    let dropped = |seed| {
        let ones = floats::<Autodiff<Gpu>, 2>(vec![1.0; 10_000], [100, 100], &GPU).require_grad();
        let output = Autodiff::<Gpu>::dropout(ones.clone(), 0.2, seed);
        let gradient = read(ones.grad(&output.backward()).unwrap());
        assert_eq!(read(output.inner()), gradient);
        gradient
    };
    let first = dropped(7);
    assert_eq!(first, dropped(7));
    assert!((first.iter().sum::<f32>() / 1e4 - 1.0).abs() < 0.02);
    for other in [dropped(8), dropped(7 + (1 << 32))] {
        let dropped_twice = first.iter().zip(other).filter(|(a, b)| **a == 0.0 && *b == 0.0);
        assert!((320..480).contains(&dropped_twice.count()));
    }
}

#[test]
fn shapes_that_do_not_match_never_reach_a_shader() {
    let random = &mut Rng::with_seed(5);
    let layer = Layer::upload(&[&Layer::new(8, 8, random)], false).remove(0);
    let matrix = |rows, width| both(vec![0.0; rows * width], [rows, width]).0;
    let row = |width| both(vec![0.0; width], [width]).0;
    let mask = |shape: [usize; 4]| Some(both(vec![0.0; shape.iter().product()], shape).0);
    let norm =
        |residual| Epilogue::AddLayerNorm { residual, affine: [row(8), row(8)], epsilon: 0.1 };
    let calls: [&dyn Fn() -> Tensor<Gpu, 2>; _] = [
        &|| Gpu::sparse_matmul(matrix(2, 8), &SparseRows::gather([2])),
        &|| Gpu::project(matrix(2, 8), matrix(3, 4), None),
        &|| Gpu::project(matrix(2, 8), matrix(3, 8), Some(row(2))),
        &|| Gpu::project_outer([matrix(2, 8), matrix(1, 8)], 4, matrix(3, 32), row(3)),
        &|| Gpu::add_layer_norm(matrix(2, 8), Some(matrix(1, 8)), [row(8), row(8)], 0.1),
        &|| Gpu::attend([matrix(2, 8), matrix(3, 8), matrix(2, 8)], None, 2),
        &|| Gpu::attend([matrix(2, 8), matrix(3, 8), matrix(3, 8)], mask([1, 1, 1, 2]), 2),
        &|| layer.project(matrix(2, 12), Epilogue::None),
        &|| layer.project(matrix(2, 8), norm(matrix(1, 8))),
        &|| layer.bilinear([matrix(2, 4), matrix(2, 4)], 4),
    ];
    for (index, call) in calls.into_iter().enumerate() {
        assert!(catch_unwind(AssertUnwindSafe(call)).is_err(), "call {index}");
    }
}

#[test]
fn a_buffer_over_the_limit_is_an_error_in_every_thread_and_the_device_recovers() {
    let device = open_with_largest_buffer(1 << 20);
    let first_row = |x| block_on(to_host(SparseRows::gather([0]).apply(x)));
    let column = |rows| floats::<Gpu, 2>(vec![2.0; rows], [rows, 1], &device);
    let product = |rows| first_row(Gpu::project(column(rows), column(rows), None));
    assert_eq!(product(512).unwrap(), [4.0; 512]);

    let error = product(513).unwrap_err().to_string();
    assert!(error.contains("over its limit of 1048576"), "{error}");
    // Only wgpu sees this one, since Burn allocates what is uploaded.
    let error = first_row(column(300_000)).unwrap_err().to_string();
    assert!(error.contains("refused some work"), "{error}");
    std::thread::scope(|threads| {
        threads.spawn(|| assert!(check_device::<Gpu>(&device).is_err()));
    });
    assert_eq!(product(3).unwrap(), [4.0; 3]);
}

#[test]
fn batches_shrink_to_suit_the_largest_buffer() {
    let batches = |device| batch_by_length::<Gpu, _>(vec![64; 32], device, |&tokens| tokens).len();
    let small = open_with_largest_buffer(8 << 20);
    assert_eq!([batches(&GPU), batches(&small)], [1, 8]);
}

#[test]
fn the_bundled_weights_take_under_50_megabytes_on_the_gpu() {
    let settings = Settings { device: Device::Gpu, ..Settings::default() };
    let bytes = Extractor::new(Model::bundled(), settings).unwrap().gpu_bytes().unwrap();
    println!("{bytes} bytes");
    assert!((30_000_000..50_000_000).contains(&bytes), "{bytes}");
}
