//! The launches of the shaders for int8 weights.

use burn::prelude::*;
use burn::tensor::DType;
use burn_cubecl::tensor::CubeTensor;
use burn_cubecl::{BoolElement, CubeRuntime};
use cubecl::ir::StorageType;
use cubecl::{CubeCount, CubeDim};

use super::attention::{self, Columns};
use super::int8_shaders::{
    self as shaders, SPLIT_ROWS, SPLIT_THREADS, SizesLaunch, THREADS_ACROSS, THREADS_DOWN, TILE,
};
use super::launch::{
    Cube, Matrix, checked_arg, contiguous_arg, dims, empty, from_primitive, primitive,
};
use crate::ops::Kernels;
use crate::resident::{Epilogue, HEADER_ROWS, Int8Shaders, QUAD, ResidentInt8};

/// A product with fewer tiles than this would leave most of a GPU idle, so it is split instead.
const MIN_TILES: usize = 32;

pub struct Shaders;

impl<R: CubeRuntime, U: BoolElement> Int8Shaders<Cube<R, U>> for Shaders {
    fn upload(
        &self,
        words: &[u32],
        shape: [usize; 2],
        device: &R::Device,
    ) -> Tensor<Cube<R, U>, 2, Int> {
        let (client, device) = (R::client(device), device.clone());
        let handle = client.create_from_slice(bytemuck::cast_slice(words));
        let buffer = CubeTensor::new_contiguous(client, device, shape.into(), handle, DType::I32);
        Tensor::from_primitive(buffer)
    }

    fn project(
        &self,
        layer: &ResidentInt8<Cube<R, U>>,
        x: Matrix<R, U>,
        then: Epilogue<Cube<R, U>>,
    ) -> Matrix<R, U> {
        let product = Product::new(layer, layer.outputs, primitive(x));
        from_primitive(match then {
            Epilogue::None => product.run(shaders::PLAIN),
            Epilogue::Gelu => product.run(shaders::GELU),
            Epilogue::AddLayerNorm { residual, affine, epsilon } if product.can_normalise() => {
                let (residual, affine) = (primitive(residual), affine.map(primitive));
                let norm = Norm { residual, affine, epsilon: epsilon as f32 };
                product.split(shaders::ADD_LAYER_NORM, Some(norm))
            }
            Epilogue::AddLayerNorm { residual, affine, epsilon } => {
                let x = from_primitive(product.run(shaders::PLAIN));
                return Cube::add_layer_norm(x, Some(residual), affine, epsilon);
            }
        })
    }

    fn bilinear(
        &self,
        layer: &ResidentInt8<Cube<R, U>>,
        [a, b]: [Matrix<R, U>; 2],
        block: usize,
    ) -> Matrix<R, U> {
        let [rows, width] = b.dims();
        assert!(a.dims() == b.dims() && width.is_multiple_of(block), "the blocks do not match");
        if !block.is_multiple_of(QUAD) {
            let [a, b] = [a, b].map(|side| side.reshape([rows * width / block, block]));
            return layer.project(Cube::outer(a, b).reshape([rows, width * block]), Epilogue::None);
        }
        let plain = Product::new(layer, layer.outputs, primitive(b));
        from_primitive(Product { factors: primitive(a), block, ..plain }.run(shaders::PLAIN))
    }

    fn attend(
        &self,
        [query, key, value]: [&ResidentInt8<Cube<R, U>>; 3],
        x: Matrix<R, U>,
        memory: Option<Matrix<R, U>>,
        mask: Option<Tensor<Cube<R, U>, 4>>,
        heads: usize,
    ) -> Matrix<R, U> {
        let (width, padded) = (query.outputs, query.outputs.next_multiple_of(QUAD));
        let are_adjacent = key.first == query.first + padded && value.first == key.first + padded;
        assert!(are_adjacent, "the queries, keys and values were not uploaded together");
        // One product covers all the layers that read the same rows.
        let project = |first, layers: usize, x| {
            Product::new(first, layers * padded, primitive(x)).run(shaders::PLAIN)
        };
        let part = |tensor: &CubeTensor<R>, index: usize| Columns {
            tensor: tensor.clone(),
            range: index * padded..index * padded + width,
        };
        let inputs = match memory {
            None => {
                let all = project(query, 3, x);
                [part(&all, 0), part(&all, 1), part(&all, 2)]
            }
            Some(memory) => {
                let (queries, others) = (project(query, 1, x), project(key, 2, memory));
                [part(&queries, 0), part(&others, 0), part(&others, 1)]
            }
        };
        from_primitive(attention::attend(inputs, mask.map(primitive), heads))
    }
}

/// A product of `x` with the columns `first..first + outputs` of `weights`.
struct Product<R: CubeRuntime> {
    x: CubeTensor<R>,
    /// The other side of a bilinear layer. It has the shape of `x`, and is unread if `block` is 0.
    factors: CubeTensor<R>,
    block: usize,
    weights: CubeTensor<R>,
    first: usize,
    outputs: usize,
    allows_f16: bool,
}

struct Norm<R: CubeRuntime> {
    residual: CubeTensor<R>,
    affine: [CubeTensor<R>; 2],
    epsilon: f32,
}

impl<R: CubeRuntime> Product<R> {
    fn new<U: BoolElement>(
        layer: &ResidentInt8<Cube<R, U>>,
        outputs: usize,
        x: CubeTensor<R>,
    ) -> Self {
        let (weights, first) = (layer.buffer.clone().into_primitive(), layer.first);
        let allows_f16 = layer.allows_f16;
        Self { factors: x.clone(), x, block: 0, weights, first, outputs, allows_f16 }
    }

    fn rows(&self) -> usize {
        dims(&self.x)[0]
    }

    fn is_tiled(&self) -> bool {
        self.rows().div_ceil(TILE) * self.outputs.div_ceil(TILE) >= MIN_TILES
    }

    /// Whether one workgroup can hold whole rows of the result, and so normalise them.
    fn can_normalise(&self) -> bool {
        !self.is_tiled()
            && self.outputs.is_multiple_of(QUAD)
            && self.outputs / QUAD <= SPLIT_THREADS
    }

    fn run(self, epilogue: usize) -> CubeTensor<R> {
        if self.is_tiled() { self.tiled(epilogue) } else { self.split(epilogue, None) }
    }

    /// Checks the shapes against each other, and passes them on.
    fn sizes(&self) -> SizesLaunch<R> {
        let ([rows, width], [weight_rows, columns]) = (dims(&self.x), dims(&self.weights));
        let steps = weight_rows - HEADER_ROWS;
        assert_eq!(width * self.block.max(1), steps * QUAD, "the layer has other inputs");
        assert!(self.first + self.outputs <= columns, "the layer has fewer outputs");
        SizesLaunch::new(rows, steps, self.outputs, self.first / QUAD, columns / QUAD)
    }

    fn split(self, epilogue: usize, norm: Option<Norm<R>>) -> CubeTensor<R> {
        let (sizes, rows, outputs) = (self.sizes(), self.rows(), self.outputs);
        let lanes = if norm.is_some() { outputs / QUAD } else { TILE / QUAD };
        let ([residual, weight, bias], epsilon) = match norm {
            Some(Norm { residual, affine: [weight, bias], epsilon }) => {
                let [weight, bias] = [weight, bias].map(|it| checked_arg(it, outputs));
                ([checked_arg(residual, rows * outputs), weight, bias], epsilon)
            }
            None => ([(); 3].map(|()| contiguous_arg(self.weights.clone())), 0.0),
        };
        let [across, down] = [outputs.div_ceil(QUAD * lanes), rows.div_ceil(SPLIT_ROWS)];
        let output = empty([rows, outputs], &self.x);
        // SAFETY: `sizes` checked the shapes. The norm's buffers are read only if there is one.
        unsafe {
            shaders::split_product::launch_unchecked(
                &output.client,
                CubeCount::Static(across as u32, down as u32, 1),
                CubeDim::new_1d(SPLIT_THREADS as u32),
                contiguous_arg(self.x),
                contiguous_arg(self.factors),
                contiguous_arg(self.weights),
                residual,
                weight,
                bias,
                contiguous_arg(output.clone()),
                sizes,
                lanes,
                epilogue,
                epsilon,
                self.block,
            );
        }
        output
    }

    fn tiled(self, epilogue: usize) -> CubeTensor<R> {
        let (sizes, rows, outputs) = (self.sizes(), self.rows(), self.outputs);
        let has_f16 = self.x.client.properties().supports_type(StorageType::from(DType::F16));
        let tile_type = if self.allows_f16 && has_f16 { DType::F16 } else { DType::F32 };
        let output = empty([rows, outputs], &self.x);
        // SAFETY: `sizes` checked the shapes.
        unsafe {
            shaders::tiled_product::launch_unchecked(
                &output.client,
                CubeCount::Static(outputs.div_ceil(TILE) as u32, rows.div_ceil(TILE) as u32, 1),
                CubeDim::new_2d(THREADS_ACROSS as u32, THREADS_DOWN as u32),
                contiguous_arg(self.x),
                contiguous_arg(self.factors),
                contiguous_arg(self.weights),
                contiguous_arg(output.clone()),
                sizes,
                epilogue,
                self.block,
                tile_type.into(),
            );
        }
        output
    }
}
