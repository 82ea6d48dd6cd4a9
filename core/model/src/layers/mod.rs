//! The parts that the encoder, the I-Decoder and the tagger have in common.

mod attention;
mod batch;
mod dropout;
mod feed_forward;
mod norm;
mod projection;
mod transfer;

use burn::nn::Initializer;

pub(crate) use attention::Attention;
pub(crate) use batch::{Batch, in_batches, joined};
pub use dropout::Dropout;
pub(crate) use feed_forward::FeedForward;
pub(crate) use norm::Norm;
pub(crate) use projection::Projection;
pub use transfer::{floats, indices, to_host};

/// How new weights start, as in BERT.
pub(crate) const SMALL_NORMAL: Initializer = Initializer::Normal { mean: 0.0, std: 0.02 };

/// Added to a score, this gives it no weight in a softmax. It is finite because WGSL leaves
/// arithmetic on infinities undefined.
pub const BLOCKED: f32 = -1e9;
