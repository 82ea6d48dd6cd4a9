//! Trains ncdre's models on any Burn back end, and scores them.
//!
//! A [`Recipe`] or a [`Finetuning`] makes a [`Run`], which takes its model through [`Stage`]s.

mod calibrate;
mod checkpoint;
mod completion;
mod data;
pub mod encoder;
mod evaluate;
mod faithfulness;
pub mod files;
mod finetune;
mod labels;
mod learner;
mod log;
mod objectives;
mod optimizer;
pub mod plot;
mod recipe;
mod relabel;
mod run;
pub mod scoring;
mod stage;
mod trial;
pub mod variation;

pub use calibrate::calibrate;
pub use data::{Corpus, read_any, read_labelled};
pub use evaluate::Evaluation;
pub use finetune::Finetuning;
pub use learner::Trainable;
pub use objectives::{Example, Objective};
pub use recipe::{BUILT_IN_RECIPES, Recipe, TestSet, Variant};
pub use run::Run;
pub use stage::Stage;
pub use trial::{Outcome, Trial};
