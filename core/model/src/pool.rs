//! The networks' work as jobs that another copy of the model can do. A browser's workers share no
//! memory, so this is how they share a text.

use std::pin::Pin;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::ncdre::Input;

/// One sequence for a network to read. Its result is a list of numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Job {
    /// Tag a window of pieces, each with its casing.
    Tag(Vec<(usize, usize)>),
    /// Score some pairs of a passage.
    Score {
        /// The passage.
        input: Input,
        /// The pairs, in ascending order.
        pairs: Vec<[usize; 2]>,
        /// Whether each pair also gets its vector for named relations.
        with_vectors: bool,
    },
}

/// The result of a job that was submitted.
pub type PendingJob = Pin<Box<dyn Future<Output = Result<Vec<f32>>>>>;

/// Workers that all have the same model.
pub trait Pool: Send + Sync {
    /// Starts `jobs`, in order, and returns one pending result for each.
    fn submit(&self, jobs: Vec<Job>) -> Vec<PendingJob>;
}

impl Job {
    /// The length of its sequence.
    pub fn tokens(&self) -> usize {
        match self {
            Self::Tag(pieces) => pieces.len(),
            Self::Score { input, .. } => input.tokens.len(),
        }
    }
}
