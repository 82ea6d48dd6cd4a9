use burn::prelude::*;
use ncdre_kernels::{Int8Linear, Kernels, ResidentInt8};

use super::batch::concatenate;
use super::dropout::Dropout;
use super::norm::Norm;
use super::projection::{Projection, VisitProjections};

/// Multi-head attention, then its residual connection and norm.
#[derive(Module, Debug)]
pub(crate) struct Attention<B: Backend> {
    query: Projection<B>,
    key: Projection<B>,
    value: Projection<B>,
    output: Projection<B>,
    norm: Norm<B>,
    heads: usize,
}

impl<B: Backend> VisitProjections<B> for Attention<B> {
    fn visit_groups(&mut self, visit: &mut dyn FnMut(&mut [&mut Projection<B>])) {
        visit(&mut [&mut self.query, &mut self.key, &mut self.value]);
        visit(&mut [&mut self.output]);
    }
}

impl<B: Kernels> Attention<B> {
    pub fn new(width: usize, heads: usize, epsilon: f64, device: &B::Device) -> Self {
        // The six heads of the I-Decoder do not divide every encoder's width.
        let inner = width / heads * heads;
        let input_projection = || Projection::new(width, inner, device);
        Self {
            query: input_projection(),
            key: input_projection(),
            value: input_projection(),
            output: Projection::new(inner, width, device),
            norm: Norm::new(width, epsilon, device),
            heads,
        }
    }

    /// The rows of `x` attend to those of `memory`, or else to each other, as in
    /// [`Kernels::attend`].
    pub fn forward(
        &self,
        x: Tensor<B, 2>,
        memory: Option<Tensor<B, 2>>,
        mask: Option<Tensor<B, 4>>,
        dropout: &mut Dropout,
    ) -> Tensor<B, 2> {
        let layers = [&self.query, &self.key, &self.value];
        let context = match (layers.map(|it| it.resident(0)), layers.map(Projection::packed)) {
            ([Some(query), Some(key), Some(value)], _) => {
                ResidentInt8::attend([query, key, value], x.clone(), memory, mask, self.heads)
            }
            (_, [Some(query), Some(key), Some(value)]) if mask.is_none() => {
                let inputs = [x.clone(), memory.unwrap_or_else(|| x.clone())];
                B::on_host(inputs, |it| Int8Linear::attend([&query, &key, &value], it, self.heads))
            }
            _ => {
                let memory = memory.unwrap_or_else(|| x.clone());
                let (query, key) =
                    (self.query.forward(x.clone()), self.key.forward(memory.clone()));
                B::attend([query, key, self.value.forward(memory)], mask, self.heads)
            }
        };
        self.output.forward_norm(context, x, &self.norm, dropout)
    }

    /// The attention weights of [`Self::forward`] for one sequence, cut to the first `n` rows of
    /// `x` and the first `m` of `memory`: `[heads × n, m]`.
    pub fn weights(
        &self,
        [x, memory]: [&Tensor<B, 2>; 2],
        mask: Option<Tensor<B, 4>>,
        [n, m]: [usize; 2],
    ) -> Tensor<B, 2> {
        let (query, key) = (self.query.forward(x.clone()), self.key.forward(memory.clone()));
        let head_width = query.dims()[1] / self.heads;
        let of_head = |head: usize| {
            let [query, key] = [(&query, n), (&key, m)].map(|(all, rows)| {
                all.clone().slice(s![..rows, head * head_width..(head + 1) * head_width])
            });
            let scores = B::batched_matmul([query / (head_width as f32).sqrt(), key], 1, true);
            B::softmax_rows(mask.iter().fold(scores, |scores, mask| {
                let [_, heads, rows, _] = mask.dims();
                let head_mask = mask.clone().slice(s![.., head % heads, ..n.min(rows), ..m]);
                scores + head_mask.reshape([n.min(rows), m])
            }))
        };
        concatenate((0..self.heads).map(of_head).collect())
    }
}
