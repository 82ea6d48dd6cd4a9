use std::sync::Arc;

use burn::module::{Param, ParamId};
use burn::prelude::*;
use ncdre_kernels::{Kernels, PackedInt8, QuantisedMatrix};

use super::init::Init;

/// A linear layer, `x Wᵀ + b`, whose weight is either f32 or packed int8.
#[derive(Module, Debug)]
pub(crate) struct Projection<B: Backend> {
    /// The f32 weight, or `None` once it is packed. It is `[outputs, inputs]`, so that each output
    /// has its own quantisation scale.
    weight: Option<Param<Tensor<B, 2>>>,
    bias: Option<Param<Tensor<B, 1>>>,
    /// The int8 weight, with one matrix for each part of the input.
    #[module(skip)]
    packed: Arc<[PackedInt8]>,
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
        Self { weight, bias: None, packed: Arc::default(), parts: 1, mixed_precision: false }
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

    pub fn use_mixed_precision(&mut self) {
        self.mixed_precision = true;
    }

    /// Maps `[rows, inputs]` to `[rows, outputs]`.
    pub fn forward(&self, x: Tensor<B, 2>) -> Tensor<B, 2> {
        self.forward_part(x, 0)
    }

    /// [`Self::forward`] and then GELU, fused where the back end can.
    pub fn forward_gelu(&self, x: Tensor<B, 2>) -> Tensor<B, 2> {
        match &self.weight {
            Some(_) if self.mixed_precision => B::exact_gelu(self.forward(x)),
            Some(weight) => B::project_gelu(x, weight.val(), self.bias()),
            None => B::project_int8(x, &self.packed[0], self.bias(), true),
        }
    }

    /// The term that one part of the input adds to the output. Part 0 includes the bias.
    pub fn forward_part(&self, x: Tensor<B, 2>, part: usize) -> Tensor<B, 2> {
        let ([_, width], bias) = (x.dims(), self.bias().filter(|_| part == 0));
        let project = if self.mixed_precision { B::project_mixed } else { B::project };
        match &self.weight {
            Some(weight) if self.parts == 1 => project(x, weight.val(), bias),
            Some(weight) => project(x, weight.val().narrow(1, part * width, width), bias),
            None => B::project_int8(x, &self.packed[part], bias, false),
        }
    }

    /// The grouped bilinear of [`Kernels::project_outer`]. The values of `a` and `b` are in -1..1.
    pub fn forward_outer(&self, [a, b]: [Tensor<B, 2>; 2], block: usize) -> Tensor<B, 2> {
        match (&self.weight, self.bias()) {
            (Some(weight), Some(bias)) => B::project_outer([a, b], block, weight.val(), bias),
            (_, bias) => B::bilinear_int8([a, b], block, &self.packed[0], bias),
        }
    }

    fn bias(&self) -> Option<Tensor<B, 1>> {
        self.bias.as_ref().map(Param::val)
    }
}

/// A module whose large projections may run in int8 or in 16 bits. Burn's own visitor reaches only
/// parameters, and not the modules that hold them.
pub(crate) trait VisitProjections<B: Backend> {
    fn visit_projections(&mut self, visit: &mut dyn FnMut(&mut Projection<B>));
}

/// Implements [`VisitProjections`] for a module, through the fields that are listed.
macro_rules! visit_projections {
    ($module:ident: $($field:ident),+) => {
        impl<B: Backend> $crate::nn::VisitProjections<B> for $module<B> {
            fn visit_projections(&mut self, visit: &mut dyn FnMut(&mut $crate::nn::Projection<B>)) {
                $($crate::nn::VisitProjections::visit_projections(&mut self.$field, visit);)+
            }
        }
    };
}
pub(crate) use visit_projections;

impl<B: Backend> VisitProjections<B> for Projection<B> {
    fn visit_projections(&mut self, visit: &mut dyn FnMut(&mut Projection<B>)) {
        visit(self);
    }
}

impl<B: Backend, M: VisitProjections<B>> VisitProjections<B> for Vec<M> {
    fn visit_projections(&mut self, visit: &mut dyn FnMut(&mut Projection<B>)) {
        self.iter_mut().for_each(|module| module.visit_projections(visit));
    }
}

impl<B: Backend, M: VisitProjections<B>> VisitProjections<B> for Option<M> {
    fn visit_projections(&mut self, visit: &mut dyn FnMut(&mut Projection<B>)) {
        self.iter_mut().for_each(|module| module.visit_projections(visit));
    }
}
