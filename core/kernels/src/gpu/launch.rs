//! Turns tensors into a shader's arguments, and sizes its dispatch.

use burn::prelude::*;
use burn::tensor::{DType, TensorPrimitive};
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::ops::numeric::empty_device_contiguous_dtype;
use burn_cubecl::tensor::CubeTensor;
use burn_cubecl::{BoolElement, CubeBackend, CubeRuntime};
use cubecl::device::Device;
use cubecl::prelude::ArrayArg;
use cubecl::{CubeCount, CubeDim};

use super::faults;
use super::shaders::GROUP;

pub type Cube<R, U> = CubeBackend<R, f32, i32, U>;
pub type Matrix<R, U> = Tensor<Cube<R, U>, 2>;
pub type Row<R, U> = Tensor<Cube<R, U>, 1>;

/// WebGPU allows under 65,536 workgroups along one axis.
const MAX_GRID_WIDTH: usize = 1 << 15;

/// An optional addend of `values` numbers, and its coefficient. Without one, `x` stands in with a
/// coefficient of 0, so that one shader serves both cases.
pub fn optional_term<R: CubeRuntime>(
    term: Option<CubeTensor<R>>,
    values: usize,
    x: &CubeTensor<R>,
) -> (ArrayArg<R>, f32) {
    term.map_or_else(|| (contiguous_arg(x.clone()), 0.0), |term| (checked_arg(term, values), 1.0))
}

pub fn primitive<R: CubeRuntime, U: BoolElement, const D: usize>(
    x: Tensor<Cube<R, U>, D>,
) -> CubeTensor<R> {
    x.into_primitive().tensor()
}

pub fn from_primitive<R: CubeRuntime, U: BoolElement, const D: usize>(
    x: CubeTensor<R>,
) -> Tensor<Cube<R, U>, D> {
    Tensor::from_primitive(TensorPrimitive::Float(x))
}

pub fn dims<R: CubeRuntime>(x: &CubeTensor<R>) -> [usize; 2] {
    x.meta.shape().dims()
}

/// Allocates an uninitialised row-major tensor on the device of `like`.
pub fn empty<R: CubeRuntime>(shape: impl Into<Shape>, like: &CubeTensor<R>) -> CubeTensor<R> {
    let (client, device) = (like.client.clone(), like.device.clone());
    let (shape, limit): (Shape, _) = (shape.into(), client.properties().memory.max_page_size);
    let bytes = shape.iter().fold(size_of::<f32>() as u64, |bytes, &side| bytes * side as u64);
    if bytes > limit {
        let cause = format!("a buffer of {bytes} bytes is over its limit of {limit}");
        faults::record(device.to_id(), cause);
    }
    empty_device_contiguous_dtype(client, device, shape, DType::F32)
}

/// Passes `x` to a shader in row-major order. It is copied only if it is not contiguous.
pub fn contiguous_arg<R: CubeRuntime>(x: CubeTensor<R>) -> ArrayArg<R> {
    into_contiguous(x).into_array_arg()
}

/// [`contiguous_arg`], for a shader that will index `values` numbers with no check of its own.
#[track_caller]
pub fn checked_arg<R: CubeRuntime>(x: CubeTensor<R>, values: usize) -> ArrayArg<R> {
    assert_eq!(x.meta.shape().num_elements(), values, "a shader's argument has another size");
    contiguous_arg(x)
}

/// A grid of at least `count` workgroups. A shader must skip those with `CUBE_POS >= count`.
pub fn groups(count: usize) -> CubeCount {
    let height = count.div_ceil(MAX_GRID_WIDTH).max(1);
    CubeCount::Static(count.div_ceil(height) as u32, height as u32, 1)
}

pub fn workgroup_shape() -> CubeDim {
    CubeDim::new_1d(GROUP as u32)
}
