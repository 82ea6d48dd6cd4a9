//! The networks, written once for every Burn back end, and the file that stores them.
//!
//! A [`Model`] has three parts. The [`mentions`] tagger finds names, the [`coreference`] scorer
//! groups them into entities, and [`ncdre`], the paper's Figure 2, scores the relations of each
//! pair. Nothing here touches files, the network or a clock, so the same code runs natively and as
//! wasm.

mod calibration;
mod config;
pub mod coreference;
pub mod encoder;
mod error;
mod file;
pub mod mentions;
mod model;
pub mod ncdre;
pub mod nn;
mod pool;
mod relabel;
mod tokenizer;
pub mod weights;

pub use calibration::{Calibration, sigmoid};
pub use config::{Ablations, ClueForm, ModelConfig};
pub use error::{Error, Result};
pub use file::{FORMAT_VERSION, KnownAnswer, ModelFile};
pub use model::{Model, Precision};
pub use pool::{Job, PendingJob, Pool};
pub use tokenizer::{Tokenizer, Words};
