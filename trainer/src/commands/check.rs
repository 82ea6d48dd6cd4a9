//! `ncdre-train check`.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use ncdre_train::files::read_model;
use ncdre_train::{DeviceCheck, Outcome, Trainable};

use super::{at_least_one, name_of};
use crate::backend::{BackendChoice, Job};

/// This is above the rounding error of TF32 on tensor cores, and far below a wrong kernel's error.
const TOLERANCE: f64 = 0.02;

#[derive(Args)]
pub struct CheckArgs {
    /// Take the first 32 documents of this file [default: eight short paragraphs]
    file: Option<PathBuf>,
    /// [default: the bundled model]
    #[arg(long, value_name = "PATH")]
    model: Option<PathBuf>,
    /// Training steps, of up to eight documents each
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = at_least_one())]
    steps: usize,
}

impl Job for &DeviceCheck {
    type Output = Outcome;

    fn run<B: Trainable>(self, device: &B::Device) -> Result<Outcome> {
        DeviceCheck::run::<B>(self, device)
    }
}

pub fn run(args: &CheckArgs) -> Result<()> {
    let check =
        DeviceCheck::new(read_model(args.model.as_deref())?.0, args.file.as_deref(), args.steps)?;
    let mut out = io::stdout();
    let reference = BackendChoice::Cpu.run(&check)?;
    writeln!(out, "cpu: {}\n{}", BackendChoice::Cpu.find()?, timings(&reference))?;

    let (mut checked, mut failed) = (0, Vec::new());
    for backend in [BackendChoice::Cuda, BackendChoice::Wgpu] {
        let name = name_of(backend);
        match backend.find() {
            Ok(device) => writeln!(out, "{name}: {device}")?,
            Err(reason) => {
                writeln!(out, "{name}: not checked: {reason:#}")?;
                continue;
            }
        }
        checked += 1;
        // Burn panics when a driver refuses it, and the other back end may still work.
        let outcome = catch_unwind(AssertUnwindSafe(|| backend.run(&check)));
        let agrees = match outcome.unwrap_or_else(|_| Err(anyhow!("it crashed"))) {
            Ok(outcome) => {
                let scores = outcome.score_difference(&reference);
                let training = outcome.training_difference(&reference);
                writeln!(out, "{}", timings(&outcome))?;
                writeln!(
                    out,
                    "  from the CPU: scores differ by {scores:.1e}, losses and gradients by {training:.1e} of their size"
                )?;
                scores.max(training) <= TOLERANCE
            }
            Err(error) => {
                writeln!(out, "  failed: {error:#}")?;
                false
            }
        };
        failed.extend((!agrees).then_some(name));
    }
    ensure!(checked > 0, "there is no GPU to check");
    ensure!(failed.is_empty(), "not within {TOLERANCE} of the CPU: {}", failed.join(", "));
    Ok(writeln!(out, "each GPU back end that was found agrees with the CPU")?)
}

fn timings(outcome: &Outcome) -> String {
    let [first, median] = outcome.step_seconds();
    format!(
        "  reading: {:.1} ms a document, in f32\n  training: {:.0} ms a step, and {:.0} ms for the first",
        1e3 * outcome.reading_seconds,
        1e3 * median,
        1e3 * first,
    )
}
