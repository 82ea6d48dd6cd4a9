//! The head for relations that are named at run time. It maps entity pairs and relation names to
//! one space, in which a pair lies close to the names of its relations.

use burn::prelude::*;
use ncdre_kernels::{Kernels, SparseRows};

use crate::encoder::Embeddings;
use crate::nn::{Projection, visit_projections};

#[derive(Module, Debug)]
pub struct PrototypeHead<B: Backend> {
    hidden: Projection<B>,
    pair: Projection<B>,
    name: Projection<B>,
}

visit_projections!(PrototypeHead: hidden, pair);

impl<B: Kernels> PrototypeHead<B> {
    pub(super) fn new(encoder_width: usize, width: usize, device: &B::Device) -> Self {
        Self {
            hidden: Projection::new(3 * encoder_width, width, device).in_parts(3),
            pair: Projection::new(width, width, device),
            name: Projection::new(2 * encoder_width, width, device).in_parts(2),
        }
    }

    /// Each pair's vector, `[pairs, width]`, from its `[z_s, z_o, c_{s,o}]`. It is not normalised.
    pub fn pairs(&self, [z_s, z_o, clues]: [Tensor<B, 2>; 3]) -> Tensor<B, 2> {
        let part = |x, part| self.hidden.forward_part(x, part);
        self.pair.forward(B::exact_gelu(part(z_s, 0) + part(z_o, 1) + part(clues, 2)))
    }

    /// Each name's vector, `[names, width]`, from its word pieces. It is not normalised.
    ///
    /// The mean of the pieces' embeddings gives the meaning. The last piece is read apart, since it
    /// often gives the direction, as in "owned by" and "owner of".
    pub fn names(
        &self,
        names: &[&[usize]],
        embeddings: &Embeddings<B>,
        device: &B::Device,
    ) -> Tensor<B, 2> {
        let pieces = embeddings.forward(names.concat().into_iter().map(Some), device);
        let rows = names.iter().scan(0, |end, name| {
            *end += name.len();
            Some(*end - name.len()..*end)
        });
        let rows = Vec::from_iter(rows);
        let means = SparseRows::means(rows.iter().cloned()).apply(pieces.clone());
        let lasts = SparseRows::means(rows.into_iter().map(Iterator::last)).apply(pieces);
        self.name.forward_part(means, 0) + self.name.forward_part(lasts, 1)
    }
}
