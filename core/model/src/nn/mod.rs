//! The layers that the encoder, the I-Decoder and the tagger have in common.

mod attention;
mod batch;
mod dropout;
mod feed_forward;
mod init;
mod norm;
mod projection;
mod retry;

pub(crate) use attention::Attention;
pub use batch::{Layout, TOKENS_PER_BATCH, batch_by_length, concatenate, tokens_that_fit};
pub use dropout::Dropout;
pub(crate) use feed_forward::FeedForward;
pub(crate) use init::Init;
pub(crate) use norm::Norm;
pub(crate) use projection::{Projection, VisitProjections, visit_projections};
pub use retry::retry_smaller;
