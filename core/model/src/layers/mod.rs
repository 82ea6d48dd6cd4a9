//! The parts that the encoder, the I-Decoder and the tagger have in common.

mod attention;
mod batch;
mod dropout;
mod feed_forward;
mod norm;
mod projection;
mod start;
mod transfer;

pub(crate) use attention::Attention;
pub use batch::{Layout, TOKENS_PER_BATCH};
pub(crate) use batch::{by_length, joined};
pub use dropout::Dropout;
pub(crate) use feed_forward::FeedForward;
pub(crate) use norm::Norm;
pub(crate) use projection::Projection;
pub(crate) use start::Start;
pub(crate) use transfer::all_to_host;
pub use transfer::{floats, to_host};

/// Added to a score, this gives it no weight in a softmax. It is finite because WGSL leaves
/// arithmetic on infinities undefined.
pub const BLOCKED: f32 = -1e9;
