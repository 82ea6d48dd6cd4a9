//! Trains ncdre's models on any Burn back end, and scores them.
//!
//! A [`Recipe`] or a [`Finetuning`] makes a [`Run`], which takes its model through [`Stage`]s.

// Unlike the standard macro, this one does not panic when its pipe has been closed.
#[macro_use(eprintln)]
extern crate anstream;

pub mod augmentation;
mod batching;
mod calibrate;
mod checkpoint;
mod data;
mod device_check;
pub mod encoder;
mod evaluate;
mod faithfulness;
pub mod files;
mod finetune;
mod label_names;
mod labels;
mod learner;
mod log;
mod losses;
mod optimizer;
pub mod plot;
mod pseudo_labels;
mod recipe;
mod relabel;
mod run;
pub mod scoring;
mod stage;
mod symmetry;

pub use calibrate::{Goal, calibrate};
pub use data::{Corpus, read_any, read_labelled};
pub use device_check::{DeviceCheck, Outcome};
pub use evaluate::Evaluation;
pub use finetune::{Drift, Finetuning, report};
pub use learner::Trainable;
pub use losses::{Example, Objective};
pub use recipe::{BUILT_IN_RECIPES, Recipe, TestSet, Variant};
pub use run::Run;
pub use stage::Stage;
