use std::sync::Arc;

use burn::module::{Param, ParamId};
use burn::prelude::*;
use ncdre_kernels::{
    Epilogue, Int8Layer, Int8Linear, Kernels, PackedInt8, QuantisedMatrix, ResidentInt8,
};

use super::dropout::Dropout;
use super::init::Init;
use super::norm::Norm;

/// A linear layer, `x Wᵀ + b`, whose weight is f32, or int8 packed for the CPU, or int8 on a GPU.
#[derive(Module, Debug)]
pub(crate) struct Projection<B: Backend> {
    /// The f32 weight, or `None` once it is packed. It is `[outputs, inputs]`, so that each output
    /// has its own quantisation scale.
    weight: Option<Param<Tensor<B, 2>>>,
    bias: Option<Param<Tensor<B, 1>>>,
    /// The int8 weight, with one matrix for each part of the input.
    #[module(skip)]
    packed: Arc<[PackedInt8]>,
    /// The int8 weight and the bias on a GPU, likewise in parts.
    resident: Vec<ResidentInt8<B>>,
    /// The input is a concatenation of this many vectors of equal width.
    parts: usize,
    /// Whether training may use mixed precision, with operands rounded to 16 bits.
    mixed_precision: bool,
}

impl<B: Kernels> Projection<B> {
    pub fn new(inputs: usize, outputs: usize, device: &B::Device) -> Self {
        let bias = Some(Init::Zeros.init([outputs], device));
        Self { bias, ..Self::without_bias(inputs, outputs, device) }
    }

    pub fn without_bias(inputs: usize, outputs: usize, device: &B::Device) -> Self {
        let weight = Some(Init::SmallNormal.init([outputs, inputs], device));
        let (packed, resident) = Default::default();
        Self { weight, bias: None, packed, resident, parts: 1, mixed_precision: false }
    }

    /// Treats the input as `parts` concatenated vectors, for [`Self::forward_part`].
    pub fn in_parts(self, parts: usize) -> Self {
        Self { parts, ..self }
    }

    /// Switches to int8, if `stored` has a matrix for the weight's id and shape.
    pub fn pack(&mut self, stored: &mut impl FnMut(ParamId, Shape) -> Option<QuantisedMatrix>) {
        let Some(matrix) = self.weight.as_ref().and_then(|it| stored(it.id, it.lazy_shape()))
        else {
            return;
        };
        let width = matrix.shape()[1] / self.parts;
        self.packed = (0..self.parts)
            .map(|part| PackedInt8::new(&matrix, part * width..(part + 1) * width))
            .collect();
        self.weight = None;
    }

    /// Switches a group of projections to int8 in one buffer on a GPU, as far as `stored` has their
    /// matrices and the shaders take their shapes. `biases` finds a bias on the host.
    pub fn upload<'a>(
        group: &mut [&mut Self],
        stored: &mut impl FnMut(ParamId, Shape) -> Option<QuantisedMatrix>,
        biases: &impl Fn(ParamId, Shape) -> Option<&'a [f32]>,
        allows_f16: bool,
        device: &B::Device,
    ) {
        let mut found = Vec::new();
        for projection in group {
            let Some(weight) = &projection.weight else { continue };
            if ResidentInt8::<B>::takes(weight.lazy_shape()[1] / projection.parts)
                && let Some(matrix) = stored(weight.id, weight.lazy_shape())
            {
                projection.weight = None;
                let bias = projection.bias.as_ref().and_then(|it| biases(it.id, it.lazy_shape()));
                found.push((projection, matrix, bias));
            }
        }
        let Some((first, matrix, _)) = found.first() else { return };
        let (parts, width) = (first.parts, matrix.shape()[1] / first.parts);
        for part in 0..parts {
            let layers = found
                .iter()
                .map(|(_, weight, bias)| Int8Layer { weight, bias: bias.filter(|_| part == 0) });
            let inputs = part * width..(part + 1) * width;
            let layers = ResidentInt8::upload(&Vec::from_iter(layers), inputs, allows_f16, device);
            for ((projection, ..), layer) in found.iter_mut().zip(layers) {
                projection.resident.push(layer);
            }
        }
    }

    /// One part of the layer, if it is in int8 on a GPU.
    pub fn resident(&self, part: usize) -> Option<&ResidentInt8<B>> {
        B::INT8_SHADERS.and(self.resident.get(part))
    }

    /// The layer, if it is in int8 for the CPU.
    pub fn packed(&self) -> Option<Int8Linear<'_>> {
        (!self.packed.is_empty()).then(|| self.packed_part(0))
    }

    fn packed_part(&self, part: usize) -> Int8Linear<'_> {
        let bias = self.bias().filter(|_| part == 0).map(|it| it.into_data().into_vec());
        Int8Linear::new(&self.packed[part], bias.map(|it| it.expect("the floats are f32")))
    }

    pub fn use_mixed_precision(&mut self) {
        self.mixed_precision = true;
    }

    /// Maps `[rows, inputs]` to `[rows, outputs]`.
    pub fn forward(&self, x: Tensor<B, 2>) -> Tensor<B, 2> {
        self.forward_part(x, 0)
    }

    /// [`Self::forward`] and then GELU, fused where the back end can.
    pub fn forward_gelu(&self, x: Tensor<B, 2>) -> Tensor<B, 2> {
        if let Some(layer) = self.resident(0) {
            return layer.project(x, Epilogue::Gelu);
        }
        match &self.weight {
            Some(weight) if !self.mixed_precision => B::project_gelu(x, weight.val(), self.bias()),
            _ => B::exact_gelu(self.forward(x)),
        }
    }

    /// [`Self::forward`], dropout, and then the norm of the sum with `residual`, fused where the
    /// back end can.
    pub fn forward_norm(
        &self,
        x: Tensor<B, 2>,
        residual: Tensor<B, 2>,
        norm: &Norm<B>,
        dropout: &mut Dropout,
    ) -> Tensor<B, 2> {
        match self.resident(0) {
            // Only inference has int8 weights, so there is no dropout.
            Some(layer) => layer.project(x, norm.as_epilogue(residual)),
            None => norm.forward_sum(dropout.forward(self.forward(x)), residual),
        }
    }

    /// The term that one part of the input adds to the output. Part 0 includes the bias.
    pub fn forward_part(&self, x: Tensor<B, 2>, part: usize) -> Tensor<B, 2> {
        if let Some(layer) = self.resident(part) {
            return layer.project(x, Epilogue::None);
        }
        let ([_, width], bias) = (x.dims(), self.bias().filter(|_| part == 0));
        let project = if self.mixed_precision { B::project_mixed } else { B::project };
        match &self.weight {
            Some(weight) if self.parts == 1 => project(x, weight.val(), bias),
            Some(weight) => project(x, weight.val().narrow(1, part * width, width), bias),
            None => B::on_host([x], |[x]| self.packed_part(part).project(x)),
        }
    }

    /// The grouped bilinear of [`Kernels::project_outer`]. The values of `a` and `b` are in -1..1.
    pub fn forward_outer(&self, [a, b]: [Tensor<B, 2>; 2], block: usize) -> Tensor<B, 2> {
        if let Some(layer) = self.resident(0) {
            return layer.bilinear([a, b], block);
        }
        match (&self.weight, self.bias()) {
            (Some(weight), Some(bias)) => B::project_outer([a, b], block, weight.val(), bias),
            _ => B::on_host([a, b], |sides| self.packed_part(0).bilinear(sides, block)),
        }
    }

    fn bias(&self) -> Option<Tensor<B, 1>> {
        self.bias.as_ref().map(Param::val)
    }
}

/// A module whose large projections may run in int8 or in 16 bits. Burn's own visitor reaches only
/// parameters, and not the modules that hold them.
pub(crate) trait VisitProjections<B: Backend> {
    /// Visits the projections in groups. Those of a group have one shape, and may read one input.
    fn visit_groups(&mut self, visit: &mut dyn FnMut(&mut [&mut Projection<B>]));

    fn visit_projections(&mut self, visit: &mut dyn FnMut(&mut Projection<B>)) {
        self.visit_groups(&mut |group| group.iter_mut().for_each(|projection| visit(projection)));
    }
}

/// Implements [`VisitProjections`] for a module, through the fields that are listed.
macro_rules! visit_projections {
    ($module:ident: $($field:ident),+) => {
        impl<B: Backend> $crate::nn::VisitProjections<B> for $module<B> {
            fn visit_groups(&mut self, visit: &mut dyn FnMut(&mut [&mut $crate::nn::Projection<B>])) {
                $($crate::nn::VisitProjections::visit_groups(&mut self.$field, visit);)+
            }
        }
    };
}
pub(crate) use visit_projections;

impl<B: Backend> VisitProjections<B> for Projection<B> {
    fn visit_groups(&mut self, visit: &mut dyn FnMut(&mut [&mut Projection<B>])) {
        visit(&mut [self]);
    }
}

impl<B: Backend, M: VisitProjections<B>> VisitProjections<B> for Vec<M> {
    fn visit_groups(&mut self, visit: &mut dyn FnMut(&mut [&mut Projection<B>])) {
        self.iter_mut().for_each(|module| module.visit_groups(visit));
    }
}

impl<B: Backend, M: VisitProjections<B>> VisitProjections<B> for Option<M> {
    fn visit_groups(&mut self, visit: &mut dyn FnMut(&mut [&mut Projection<B>])) {
        self.iter_mut().for_each(|module| module.visit_groups(visit));
    }
}
