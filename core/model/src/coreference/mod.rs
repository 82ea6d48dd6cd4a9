//! Groups mentions into entities.
//!
//! Mentions that are spelt alike form a name. A small network scores the links from each mention to
//! the longer names that it may stand for, from their spellings and the words round them.

mod clusters;
mod context;
mod features;
mod names;

use burn::prelude::*;
use burn::tensor::activation::relu;
use ncdre_document::Entity;
use ncdre_kernels::{Kernels, SparseRows, floats, to_host};

pub use names::{Candidate, Link, Names};

use crate::config::ModelConfig;
use crate::encoder::Embeddings;
use crate::error::Result;
use crate::nn::Projection;
use crate::relabel::{LabelMap, Reindexing};
use context::{POSITION_FEATURES, STRETCHES};

const HIDDEN_WIDTH: usize = 64;
const LINKS_PER_BATCH: usize = 4096;

/// A perceptron with one hidden layer, which scores links.
#[derive(Module, Debug)]
pub struct Coreference<B: Backend> {
    /// Projects the two names' spelling features to the hidden layer.
    hidden: Projection<B>,
    context: Option<Context<B>>,
    output: Projection<B>,
}

/// The layers that add a link's textual context to the hidden layer.
#[derive(Module, Debug)]
struct Context<B: Backend> {
    /// Projects a word piece's embedding down to `coreference_context` values.
    pieces: Projection<B>,
    /// Projects the concatenated mean embeddings of the spans that `context::stretches` picks.
    stretches: Projection<B>,
    /// Projects the features of `context::positions`.
    positions: Projection<B>,
}

/// How to reindex a scorer parameter for new labels, or `None` if it does not depend on them.
pub(crate) fn reindexing(parameter: &str, labels: &LabelMap) -> Option<Reindexing> {
    (parameter == "hidden.weight")
        .then(|| Reindexing { axis: 1, sources: features::sources(labels) })
}

impl<B: Kernels> Coreference<B> {
    pub(crate) fn new(config: &ModelConfig, device: &B::Device) -> Self {
        let context_width = config.coreference_context;
        let context = || Context {
            pieces: Projection::without_bias(config.encoder.width, context_width, device),
            stretches: Projection::without_bias(STRETCHES * context_width, HIDDEN_WIDTH, device),
            positions: Projection::without_bias(POSITION_FEATURES, HIDDEN_WIDTH, device),
        };
        Self {
            hidden: Projection::new(
                features::count(config.entity_types.len()),
                HIDDEN_WIDTH,
                device,
            ),
            context: (context_width > 0).then(context),
            output: Projection::new(HIDDEN_WIDTH, 1, device),
        }
    }

    /// The logit that each link is coreferent: `[links, 1]`. `links` must not be empty.
    pub fn forward(
        &self,
        links: &[(&Names, Link)],
        embeddings: &Embeddings<B>,
        device: &B::Device,
    ) -> Tensor<B, 2> {
        let features = links.iter().flat_map(|&(names, link)| features::of(names, link.candidate));
        let mut hidden = self.hidden.forward(rows(features.collect(), links.len(), device));
        if let Some(context) = &self.context {
            hidden = hidden + context.forward(links, embeddings, device);
        }
        self.output.forward(relu(hidden))
    }

    /// The entities of each text, in the order of their first mentions.
    pub async fn group(
        &self,
        texts: &[Names<'_>],
        entity_types: &[String],
        embeddings: &Embeddings<B>,
        device: &B::Device,
    ) -> Result<Vec<Vec<Entity>>> {
        let links: Vec<_> = texts.iter().flat_map(Names::each_link).collect();
        let mut logits = Vec::new();
        for links in links.chunks(LINKS_PER_BATCH) {
            logits.extend(to_host(self.forward(links, embeddings, device)).await?);
        }
        let mut logits = &logits[..];
        let group = |names: &Names| {
            let text_logits = logits.split_off(..names.links.len()).expect("each link was scored");
            clusters::entities(names, text_logits, self.context.is_some(), entity_types)
        };
        Ok(texts.iter().map(group).collect())
    }
}

impl<B: Kernels> Context<B> {
    /// The context's term of the hidden layer: `[links, HIDDEN_WIDTH]`.
    fn forward(
        &self,
        links: &[(&Names, Link)],
        embeddings: &Embeddings<B>,
        device: &B::Device,
    ) -> Tensor<B, 2> {
        let stretches: Vec<_> =
            links.iter().flat_map(|&(names, link)| context::stretches(names, link)).collect();
        // Each distinct piece is projected once. Piece 0 keeps the table from being empty.
        let mut pieces = Vec::from_iter(stretches.iter().flatten().copied().chain([0]));
        pieces.sort_unstable();
        pieces.dedup();
        let table =
            self.pieces.forward(embeddings.forward(pieces.iter().copied().map(Some), device));
        let row_of = |piece: &usize| pieces.partition_point(|other| other < piece);
        let means =
            SparseRows::means(stretches.iter().map(|it| it.iter().map(row_of))).apply(table);
        let shape = [links.len(), STRETCHES * means.dims()[1]];

        let positions = links.iter().flat_map(|&(names, link)| context::positions(names, link));
        self.stretches.forward(means.reshape(shape))
            + self.positions.forward(rows(positions.collect(), links.len(), device))
    }
}

fn rows<B: Backend>(values: Vec<f32>, count: usize, device: &B::Device) -> Tensor<B, 2> {
    let shape = [count, values.len() / count];
    floats(values, shape, device)
}
