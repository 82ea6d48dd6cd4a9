//! The extraction pipeline, from text to facts, on any Burn back end. Start at [`Pipeline`].
//!
//! Programs use `ncdre-engine`, which picks the back end and runs this on threads. The trainer uses
//! this crate directly, to score a model on the device that trains it.

mod facts;
mod inspection;
mod jobs;
mod named;
mod odds;
mod passage;
mod pipeline;
mod reading;
mod scored;

pub use facts::{Clues, Margin, Options};
pub use passage::Passage;
pub use pipeline::{Pipeline, Progress, Stage};
pub use reading::Reading;
