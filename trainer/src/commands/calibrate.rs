//! `ncdre-train calibrate`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use ncdre_train::files::read_model;
use ncdre_train::{Goal, calibrate, read_labelled};

use super::{ensure_not_an_input, write_model};

#[derive(Args)]
pub struct CalibrateArgs {
    /// Labelled documents that the model was not trained on
    file: PathBuf,
    /// Leave out the first N of them
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip: usize,
    /// Give the model only the text, and judge its facts as they are shown
    #[arg(long)]
    find_entities: bool,
    /// Maximise the F-score with this β. Below 1, precision counts for more than recall
    #[arg(long, default_value_t = 1.0)]
    beta: f64,
    /// [default: the bundled model]
    #[arg(long, value_name = "PATH")]
    model: Option<PathBuf>,
    /// Where the new model goes
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
}

pub fn run(args: &CalibrateArgs) -> Result<()> {
    ensure_not_an_input(&args.output, args.model.iter().chain([&args.file]))?;
    let gold = read_labelled(&args.file)?;
    let (model, _) = read_model(args.model.as_deref())?;
    let goal = Goal { find_entities: args.find_entities, beta: args.beta };
    let model = calibrate(model, gold.get(args.skip..).unwrap_or_default(), goal)?;
    write_model(&model, &args.output).map(drop)
}
