//! Makes a kernel with a gradient of its own into one node of Burn's autodiff graph.

use std::fmt;
use std::sync::Arc;

use burn::backend::Autodiff;
use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::prelude::*;
use burn::tensor::TensorPrimitive;

use crate::ops::Kernels;
use crate::sparse::SparseRows;

pub type Tracked<B, const D: usize = 2> = Tensor<Autodiff<B>, D>;

pub fn sparse_matmul<B: Kernels>(x: Tracked<B>, sums: &SparseRows) -> Tracked<B> {
    let ([rows, _], saved) = (x.dims(), sums.clone());
    differentiable([x], |[x]| {
        (sums.apply(x), move |gradient| [saved.transposed(rows).apply(gradient)])
    })
}

/// Runs `forward`, which returns the output and its backward function. That function maps the
/// output's gradient to the gradients of the inputs.
pub fn differentiable<B: Backend, const N: usize, F>(
    inputs: [Tracked<B>; N],
    forward: impl FnOnce([Tensor<B, 2>; N]) -> (Tensor<B, 2>, F),
) -> Tracked<B>
where
    F: Fn(Tensor<B, 2>) -> [Tensor<B, 2>; N] + Send + Sync + 'static,
{
    let nodes = inputs.each_ref().map(|input| input.clone().into_primitive().tensor().node);
    // `inputs` must outlive the new node's registration, or Burn may free their part of the graph.
    let (output, backward) = forward(inputs.clone().map(Tensor::inner));
    let output = output.into_primitive().tensor();
    let prepared = Backward::<B, N>::prepare::<NoCheckpointing>(Kernel, nodes);
    let output = match prepared.compute_bound().stateful() {
        OpsKind::Tracked(node) => node.finish(Pullback(Arc::new(backward)), output),
        OpsKind::UnTracked(node) => node.finish(output),
    };
    Tensor::from_primitive(TensorPrimitive::Float(output))
}

#[derive(Debug)]
struct Kernel;

type BackwardFn<B, const N: usize> = dyn Fn(Tensor<B, 2>) -> [Tensor<B, 2>; N] + Send + Sync;

#[derive(Clone)]
struct Pullback<B: Backend, const N: usize>(Arc<BackwardFn<B, N>>);

impl<B: Backend, const N: usize> fmt::Debug for Pullback<B, N> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Pullback")
    }
}

impl<B: Backend, const N: usize> Backward<B, N> for Kernel {
    type State = Pullback<B, N>;

    fn backward(self, ops: Ops<Self::State, N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let gradient = TensorPrimitive::Float(gradients.consume::<B>(&ops.node));
        for (parent, gradient) in
            ops.parents.iter().zip(ops.state.0(Tensor::from_primitive(gradient)))
        {
            if let Some(parent) = parent {
                gradients.register::<B>(parent.id, gradient.into_primitive().tensor());
            }
        }
    }
}
