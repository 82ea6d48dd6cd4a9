//! The kernels for inference, as launches of the shaders.

use std::task::Waker;

use burn::prelude::*;
use burn_cubecl::tensor::CubeTensor;
use burn_cubecl::{BoolElement, CubeRuntime};
use cubecl::CubeCount;
use cubecl::device::Device;
use cubecl::prelude::ArrayArg;
use cubecl::server::{LaunchError, ServerError};

use super::attention::{self, Columns};
use super::launch::{
    Cube, Matrix, Row, checked_arg, contiguous_arg, dims, empty, from_primitive, groups,
    optional_term, primitive, workgroup_shape,
};
use super::product::{self, Matrices};
use super::shaders::{self, GROUP};
use super::{faults, int8};
use crate::ops::Kernels;
use crate::resident::Int8Shaders;
use crate::sparse::SparseRows;

impl<R: CubeRuntime, U: BoolElement> Kernels for Cube<R, U> {
    /// This covers all pairs of a passage, which fit because the shader stores no outer products.
    const PAIRS_AT_ONCE: usize = 4096;

    const INT8_SHADERS: Option<&'static dyn Int8Shaders<Self>> = Some(&int8::Shaders);

    fn largest_buffer(device: &Self::Device) -> usize {
        R::client(device).properties().memory.max_page_size.try_into().unwrap_or(usize::MAX)
    }

    fn wake_on_loss(device: &Self::Device, waker: &Waker) {
        faults::wake_on_loss(device.to_id(), waker);
    }

    /// CubeCL skips a launch that it cannot prepare, and reports that only on a flush.
    fn take_error(device: &Self::Device) -> Option<String> {
        let client = R::client(device);
        let skipped = client.flush().err();
        let cause = faults::take(device.to_id()).or_else(|| skipped.as_ref().map(why_skipped))?;
        // A buffer that could not be allocated must not stay in the pool.
        client.memory_cleanup();
        Some(cause)
    }

    fn sparse_matmul(x: Matrix<R, U>, sums: &SparseRows) -> Matrix<R, U> {
        let (rows, [x_rows, width], x) = (sums.count(), x.dims(), primitive(x));
        assert!(sums.terms.iter().all(|&(row, _)| row < x_rows), "a term is past row {x_rows}");
        let starts = sums.starts.iter().map(|&start| start as u32);
        let terms = sums.terms.iter().flat_map(|&(row, weight)| [row as u32, weight.to_bits()]);
        let numbers: Vec<_> = starts.chain(terms).collect();
        let buffer = x.client.create_from_slice(bytemuck::cast_slice(&numbers));
        let output = empty([rows, width], &x);
        // SAFETY: `x` has the row of every term.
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
        assert!(width.is_multiple_of(block), "the blocks do not fill a row");
        let [a, b] = [a, b].map(|side| checked_arg(primitive(side), rows * width));
        let weight = checked_arg(primitive(weight), classes * width * block);
        // SAFETY: the weight has `width × block` columns, and the bias one value for each class.
        unsafe {
            shaders::bilinear::launch_unchecked(
                &output.client,
                CubeCount::Static(rows.div_ceil(GROUP) as u32, classes as u32, 1),
                workgroup_shape(),
                a,
                b,
                weight,
                checked_arg(primitive(bias), classes),
                contiguous_arg(output.clone()),
                rows,
                width,
                block,
            );
        }
        from_primitive(output)
    }

    fn tanh(x: Matrix<R, U>) -> Matrix<R, U> {
        let ([rows, width], x) = (x.dims(), primitive(x));
        let output = empty([rows, width], &x);
        // SAFETY: the output has the shape of `x`.
        unsafe {
            shaders::clamped_tanh::launch_unchecked(
                &output.client,
                groups((rows * width).div_ceil(GROUP)),
                workgroup_shape(),
                contiguous_arg(x),
                contiguous_arg(output.clone()),
                rows * width,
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
            (empty([rows, width], &x), affine.map(|it| checked_arg(primitive(it), width)));
        let (residual, residual_scale) = optional_term(residual.map(primitive), rows * width, &x);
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
        let inputs = inputs.map(|x| Columns::all(primitive(x)));
        from_primitive(attention::attend(inputs, mask.map(primitive), heads))
    }
}

fn why_skipped(error: &ServerError) -> String {
    match error {
        ServerError::ServerUnhealthy { errors, .. } if !errors.is_empty() => {
            why_skipped(&errors[0])
        }
        ServerError::Launch(LaunchError::CompilationError(error)) => {
            format!("a shader did not compile: {}", faults::detail(&error.to_string()))
        }
        _ => "it could not run a shader, as when its memory is too small".to_owned(),
    }
}

/// The softmax of each row of `scale · x + mask`. Each row of the mask serves equally many rows.
pub fn softmax<R: CubeRuntime>(
    x: CubeTensor<R>,
    scale: f32,
    mask: Option<CubeTensor<R>>,
) -> CubeTensor<R> {
    let [rows, width] = dims(&x);
    let output = empty([rows, width], &x);
    let mask_rows = mask.as_ref().map_or(rows, |it| it.meta.shape().num_elements() / width).max(1);
    assert!(rows.is_multiple_of(mask_rows), "the mask has another shape");
    let rows_per_mask_row = rows / mask_rows;
    let (mask, mask_scale) = optional_term(mask, mask_rows * width, &x);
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
