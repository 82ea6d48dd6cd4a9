//! The three products of a linear layer in training. They run on tensor cores where there are any.

use burn_cubecl::CubeRuntime;
use burn_cubecl::ops::numeric::add;
use burn_cubecl::tensor::CubeTensor;

use super::gpu::sum_chunks;
use crate::gpu::launch::dims;
use crate::gpu::product::{self, Matrices};

/// A weight's gradient is a small matrix that sums over all rows. To keep the GPU busy, that sum is
/// split into parts of about this many rows (split-K).
const ROWS_PER_PART: usize = 512;

/// `x Wᵀ + b`, with the bias as a matrix of one row.
pub fn forward<R: CubeRuntime>(
    [x, weight]: &[CubeTensor<R>; 2],
    bias: Option<CubeTensor<R>>,
) -> CubeTensor<R> {
    let [a, b] = [x, weight].map(|it| Matrices::one(it.clone()));
    match on_tensor_cores(a, b.transposed()) {
        Some(product) => bias.into_iter().fold(product, add),
        None => product::project([x.clone(), weight.clone()], bias, false),
    }
}

/// The gradients `g W` of the input and `gᵀ x` of the weight, where `g` is that of the output.
pub fn backward<R: CubeRuntime>(
    [x, weight]: &[CubeTensor<R>; 2],
    g: &CubeTensor<R>,
) -> [CubeTensor<R>; 2] {
    let ([rows, inputs], [outputs, _]) = (dims(x), dims(weight));
    assert_eq!(dims(g), [rows, outputs], "a gradient has the shape of its value");
    let [a, b] = [g, weight].map(|it| Matrices::one(it.clone()));
    let d_x =
        on_tensor_cores(a.clone(), b.clone()).unwrap_or_else(|| product::matmul_concat_heads(a, b));

    let in_parts = |rows_per_part: usize| {
        let [g, x] = [g, x].map(|side| {
            let mut parts = Matrices::one(side.clone());
            (parts.shape[1], parts.shape[2]) = (rows.div_ceil(rows_per_part), rows_per_part);
            parts.strides[1] = rows_per_part * parts.strides[2];
            parts
        });
        (g.transposed(), x)
    };
    // CubeCL's product needs equal parts, where ours allows a shorter last one.
    let equal_parts = (1..=rows / ROWS_PER_PART).rfind(|&parts| rows.is_multiple_of(parts));
    let (a, b) = in_parts((rows / equal_parts.unwrap_or(1)).max(1));
    let parts = on_tensor_cores(a, b).unwrap_or_else(|| {
        let (a, b) = in_parts(ROWS_PER_PART);
        product::matmul_stacked(a, b, rows)
    });
    [d_x, sum_chunks(parts, [outputs, inputs])]
}

#[cfg(not(feature = "cuda"))]
fn on_tensor_cores<R: CubeRuntime>(_: Matrices<R>, _: Matrices<R>) -> Option<CubeTensor<R>> {
    None
}

/// `a b` for each inner pair of matrices, stacked, through CubeCL's own product. That rounds the
/// operands to TF32, and sums in f32. It is `None` if the device or the shapes do not suit it.
#[cfg(feature = "cuda")]
fn on_tensor_cores<R: CubeRuntime>(a: Matrices<R>, b: Matrices<R>) -> Option<CubeTensor<R>> {
    use cubecl::ir::{ElemType, FloatKind, StorageType};
    use cubek::matmul::definition::{MatmulElems, MatmulGlobalElems};
    use cubek::matmul::launch::launch_tiling::launch_ref;
    use cubek::matmul::routines::simple::SimpleAlgorithm;
    use cubek::std::InputBinding;

    /// A smaller side would not fill a tile, and would only cost another compilation.
    const MIN_SIDE: usize = 64;

    let [tf32, f32] =
        [FloatKind::TF32, FloatKind::F32].map(|kind| StorageType::from(ElemType::Float(kind)));
    let client = a.tensor.client.clone();
    let has_tf32 = client.features().matmul.cmma.iter().any(|it| it.a_type == tf32);
    let ([_, parts, rows, depth], columns) = (a.shape, b.shape[3]);
    if !has_tf32 || rows.min(depth).min(columns) < MIN_SIDE {
        return None;
    }
    assert_eq!([a.shape, b.shape], [[1, parts, rows, depth], [1, parts, depth, columns]]);
    let output = crate::gpu::launch::empty([parts * rows, columns], &a.tensor);
    let [a, b, out] = [a, b, Matrices::stacked(output.clone(), [1, parts])].map(|it| {
        let ([_, shape @ ..], [_, strides @ ..]) = (it.shape, it.strides);
        let mut binding = it.tensor.binding();
        (binding.shape, binding.strides) = (shape.into(), strides.into());
        binding
    });
    let [a, b] = [a, b].map(|it| InputBinding::new(it, f32));
    let mut types = MatmulElems::from_globals(&MatmulGlobalElems { lhs: f32, rhs: f32, out: f32 });
    // Burn's `matmul` picks this routine too, but would build all of the others into the program.
    launch_ref::<R, SimpleAlgorithm>(&client, a, b, out, &Default::default(), &mut types).ok()?;
    Some(output)
}
