//! Trains ncdre's models on any Burn back end, and scores them. Start at [`Run`].

mod checkpoint;
mod data;
mod evaluate;
pub mod files;
pub mod hub;
mod initial;
mod objectives;
mod optimizer;
mod recipe;
mod run;
pub mod scoring;
mod stage;

pub use data::read_labelled;
pub use evaluate::Evaluation;
pub use objectives::{Example, Objective};
pub use recipe::{BUILT_IN_RECIPES, Recipe};
pub use run::Run;
