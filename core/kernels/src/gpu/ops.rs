//! The kernels for inference, as launches of the shaders.

use burn::prelude::*;
use burn_cubecl::tensor::CubeTensor;
use burn_cubecl::{BoolElement, CubeRuntime};
use cubecl::CubeCount;
use cubecl::prelude::ArrayArg;

use super::launch::{
    Cube, Matrix, Row, contiguous_arg, dims, empty, from_primitive, groups, optional_term,
    primitive, workgroup_shape,
};
use super::product::{self, Matrices};
use super::shaders::{self, GROUP};
use crate::ops::Kernels;
use crate::sparse::SparseRows;

impl<R: CubeRuntime, U: BoolElement> Kernels for Cube<R, U> {
    /// This covers all pairs of a passage, which fit because the shader stores no outer products.
    const PAIRS_AT_ONCE: usize = 4096;

    /// CubeCL skips a launch whose buffers could not be allocated, and reports that only on a flush.
    fn take_error(device: &Self::Device) -> Option<String> {
        let cause = "it could not run a shader, as when its memory is too small";
        R::client(device).flush().is_err().then(|| cause.to_owned())
    }

    fn sparse_matmul(x: Matrix<R, U>, sums: &SparseRows) -> Matrix<R, U> {
        let (rows, [_, width], x) = (sums.count(), x.dims(), primitive(x));
        let starts = sums.starts.iter().map(|&start| start as u32);
        let terms = sums.terms.iter().flat_map(|&(row, weight)| [row as u32, weight.to_bits()]);
        let numbers: Vec<_> = starts.chain(terms).collect();
        let buffer = x.client.create_from_slice(bytemuck::cast_slice(&numbers));
        let output = empty([rows, width], &x);
        // SAFETY: `SparseRows::apply` checks that `x` has every row.
        unsafe {
            shaders::sparse_matmul::launch_unchecked(
                &output.client,
                groups(rows),
                workgroup_shape(),
                contiguous_arg(x),
                ArrayArg::from_raw_parts(buffer, numbers.len()),
                contiguous_arg(output.clone()),
                rows,
                width,
            );
        }
        from_primitive(output)
    }

    fn batched_matmul(
        sides: [Matrix<R, U>; 2],
        sequences: usize,
        transposed: bool,
    ) -> Matrix<R, U> {
        let [a, b] = sides.map(|side| Matrices::split(primitive(side), [sequences, 1]));
        from_primitive(product::matmul_concat_heads(a, if transposed { b.transposed() } else { b }))
    }

    fn project(x: Matrix<R, U>, weight: Matrix<R, U>, bias: Option<Row<R, U>>) -> Matrix<R, U> {
        from_primitive(product::project([x, weight].map(primitive), bias.map(primitive), false))
    }

    fn project_gelu(
        x: Matrix<R, U>,
        weight: Matrix<R, U>,
        bias: Option<Row<R, U>>,
    ) -> Matrix<R, U> {
        from_primitive(product::project([x, weight].map(primitive), bias.map(primitive), true))
    }

    fn project_outer(
        [a, b]: [Matrix<R, U>; 2],
        block: usize,
        weight: Matrix<R, U>,
        bias: Row<R, U>,
    ) -> Matrix<R, U> {
        let ([rows, width], [classes, _]) = (a.dims(), weight.dims());
        let output = empty([rows, classes], &primitive(a.clone()));
        let [a, b, weight] = [a, b, weight].map(primitive).map(contiguous_arg);
        // SAFETY: the weight has `width × block` columns, and the bias one value for each class.
        unsafe {
            shaders::bilinear::launch_unchecked(
                &output.client,
                CubeCount::Static(rows.div_ceil(GROUP) as u32, classes as u32, 1),
                workgroup_shape(),
                a,
                b,
                weight,
                contiguous_arg(primitive(bias)),
                contiguous_arg(output.clone()),
                rows,
                width,
                block,
            );
        }
        from_primitive(output)
    }

    fn softmax_rows(x: Matrix<R, U>) -> Matrix<R, U> {
        from_primitive(softmax(primitive(x), 1.0, None))
    }

    fn add_layer_norm(
        x: Matrix<R, U>,
        residual: Option<Matrix<R, U>>,
        affine: [Row<R, U>; 2],
        epsilon: f64,
    ) -> Matrix<R, U> {
        let ([rows, width], x) = (x.dims(), primitive(x));
        let (output, [weight, bias]) =
            (empty([rows, width], &x), affine.map(primitive).map(contiguous_arg));
        let (residual, residual_scale) = optional_term(residual.map(primitive), &x);
        // SAFETY: the residual has the shape of `x`, and the weight and bias its width.
        unsafe {
            shaders::layer_norm::launch_unchecked(
                &output.client,
                groups(rows),
                workgroup_shape(),
                contiguous_arg(x),
                residual,
                weight,
                bias,
                contiguous_arg(output.clone()),
                rows,
                width,
                residual_scale,
                epsilon as f32,
            );
        }
        from_primitive(output)
    }

    fn attend(
        inputs: [Matrix<R, U>; 3],
        mask: Option<Tensor<Self, 4>>,
        heads: usize,
    ) -> Matrix<R, U> {
        from_primitive(Attention::new(inputs.map(primitive), mask.map(primitive), heads).context())
    }
}

/// The forward pass of attention, with the tensors that the backward pass needs.
pub struct Attention<R: CubeRuntime> {
    /// The queries, keys and values, by sequence and head.
    pub inputs: [Matrices<R>; 3],
    /// The attention probabilities, `[sequences, heads, queries, keys]`.
    pub weights: Matrices<R>,
}

impl<R: CubeRuntime> Attention<R> {
    pub fn new(inputs: [CubeTensor<R>; 3], mask: Option<CubeTensor<R>>, heads: usize) -> Self {
        let parts = [mask.as_ref().map_or(1, |mask| mask.meta.shape()[0]), heads];
        let inputs = inputs.map(|x| Matrices::split(x, parts));
        let [query, key, _] = inputs.clone();
        let head_width = query.shape[3];
        let scores = product::matmul_stacked(query, key.transposed(), heads * head_width);
        let weights = softmax(scores, (head_width as f32).sqrt().recip(), mask);
        Self { inputs, weights: Matrices::stacked(weights, parts) }
    }

    pub fn context(&self) -> CubeTensor<R> {
        product::matmul_concat_heads(self.weights.clone(), self.inputs[2].clone())
    }
}

fn softmax<R: CubeRuntime>(
    x: CubeTensor<R>,
    scale: f32,
    mask: Option<CubeTensor<R>>,
) -> CubeTensor<R> {
    let [rows, width] = dims(&x);
    let output = empty([rows, width], &x);
    let rows_per_mask_row =
        mask.as_ref().map_or(1, |it| rows * width / it.meta.shape().num_elements());
    let (mask, mask_scale) = optional_term(mask, &x);
    // SAFETY: the mask has a row of the same width for every `rows_per_mask_row` rows.
    unsafe {
        shaders::softmax::launch_unchecked(
            &output.client,
            groups(rows),
            workgroup_shape(),
            contiguous_arg(x),
            mask,
            contiguous_arg(output.clone()),
            rows,
            width,
            rows_per_mask_row,
            scale,
            mask_scale,
        );
    }
    output
}
