//! Text in, facts out: the Burn modules of NC-DRE, the pipeline round them, and the model file.
//!
//! Start at [`Extractor`]. The paper's architecture is in [`ncdre`]. Nothing here touches files,
//! the network or a clock, so the same code runs natively and as wasm.

pub mod backend;
pub mod bert;
mod calibration;
mod config;
mod error;
mod facts;
mod file;
mod inspection;
mod kernels;
mod known_answer;
mod layers;
pub mod linker;
mod model;
pub mod ncdre;
mod passage;
mod pipeline;
mod reading;
mod rounded;
mod scored;
pub mod tagger;
mod tokenizer;
pub mod weights;

pub use calibration::Calibration;
pub use config::{Ablations, ClueForm, ModelConfig};
pub use error::{Error, Result};
pub use facts::{Clues, Options};
pub use file::{FORMAT_VERSION, ModelFile};
#[cfg(feature = "autodiff")]
pub use kernels::{AdamStep, Updates};
pub use kernels::{Kernels, Packed, Sums};
pub use layers::{BLOCKED, Dropout, Layout, TOKENS_PER_BATCH, floats, to_host};
pub use model::{Model, Precision};
pub use passage::Passage;
pub use pipeline::{Extractor, Progress, Stage};
pub use reading::Reading;
pub use rounded::Rounded;
pub use tokenizer::{Tokenizer, Words};
