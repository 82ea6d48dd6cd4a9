//! `ncdre-train check`.

use std::env::consts::{ARCH, OS};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use clap::Args;
use ncdre_engine::device_test::{DeviceTest, Instruments, TOLERANCE};
use ncdre_engine::{Device, DeviceInfo, Document, Extractor, Model, Options, Settings};
use ncdre_model::ModelFile;
use ncdre_train::{DeviceCheck, Outcome, Trainable};
use pollster::block_on;

use super::{at_least_one, name_of};
use crate::backend::{BackendChoice, Job};

#[derive(Args)]
pub struct CheckArgs {
    /// Train on the first 32 documents of this file [default: eight of about 256 tokens]
    file: Option<PathBuf>,
    /// [default: the bundled model]
    #[arg(long, value_name = "PATH")]
    model: Option<PathBuf>,
    /// Training steps, of up to eight documents each [default: 10, or 2 with no real GPU]
    #[arg(long, value_name = "N", value_parser = at_least_one())]
    steps: Option<usize>,
}

/// What each back end runs, and the CPU's results.
struct Checks {
    model: Model,
    inference: DeviceTest,
    training: DeviceCheck,
    reference: Outcome,
}

impl Job for &DeviceCheck {
    type Output = Outcome;

    fn run<B: Trainable>(self, device: &B::Device) -> Result<Outcome> {
        DeviceCheck::run::<B>(self, device)
    }
}

pub fn run(args: &CheckArgs) -> Result<()> {
    let gpus = [BackendChoice::Cuda, BackendChoice::Wgpu].map(|it| (it, it.find()));
    let has_real_gpu = gpus.iter().any(|(_, found)| found.as_ref().is_ok_and(|it| !it.is_software));
    let checks = Checks::on_cpu(args, has_real_gpu)?;

    let (mut checked, mut failed) = (0, Vec::new());
    for (backend, found) in gpus {
        let name = name_of(backend);
        let found = match found {
            Ok(found) => found,
            Err(reason) => {
                print(&format!("\n{name}: not checked: {reason:#}"));
                continue;
            }
        };
        let is_timed = !found.is_software;
        let remark = if is_timed { "" } else { ", in software, so it is not timed" };
        print(&format!("\n{name}: {}{remark}", found.name));
        checked += 1;
        // Only wgpu serves the `ncdre` command.
        let inference = (backend == BackendChoice::Wgpu).then(|| checks.infer_on_gpu(is_timed));
        for error in inference.into_iter().chain([checks.train(backend, is_timed)]) {
            if let Err(error) = error {
                print(&format!("  failed: {error:#}"));
                failed.push(name.clone());
            }
        }
    }
    failed.dedup();
    ensure!(checked > 0, "there is no GPU to check");
    ensure!(failed.is_empty(), "not within {TOLERANCE} of the CPU: {}", failed.join(", "));
    Ok(writeln!(io::stdout(), "\neach GPU back end that was found agrees with the CPU")?)
}

impl Checks {
    /// A software adapter would take an hour to train on documents of real size.
    fn on_cpu(args: &CheckArgs, has_real_gpu: bool) -> Result<Self> {
        let model = Model::open_or_bundled(args.model.as_deref())?;
        let file = ModelFile::from_bytes(model.bytes())?;
        print(&format!("ncdre {} on {OS} {ARCH}, with {}", env!("CARGO_PKG_VERSION"), file.name));
        let (sentences, steps) = if has_real_gpu { (4, 10) } else { (1, 2) };
        let training =
            DeviceCheck::new(file, args.file.as_deref(), sentences, args.steps.unwrap_or(steps))?;

        print(&format!("\ncpu: {}", BackendChoice::Cpu.find()?.name));
        let on_cpu = |exact| {
            Extractor::new(model.clone(), Settings { device: Device::Cpu, exact, threads: 0 })
        };
        let exact = on_cpu(true)?;
        let mut inference = DeviceTest::new(&exact.info())?;
        block_on(inference.set_reference(extracting(&exact)))?;
        measure(&inference, &on_cpu(false)?, true)?;
        let reference = BackendChoice::Cpu.run(&training)?;
        print(&timings(&reference));
        Ok(Self { model, inference, training, reference })
    }

    fn infer_on_gpu(&self, is_timed: bool) -> Result<()> {
        let started = Instant::now();
        let settings = Settings { device: Device::Gpu, ..Settings::default() };
        let extractor = Extractor::new(self.model.clone(), settings)?;
        if is_timed {
            let seconds = started.elapsed().as_secs_f64();
            print(&format!("  passed the device check, {seconds:.1} s after opening"));
        }
        let measured = measure(&self.inference, &extractor, is_timed);
        if let DeviceInfo::Cpu { reason: Some(reason) } = extractor.device() {
            bail!("{reason}; some of the lines above are the CPU's");
        }
        measured
    }

    fn train(&self, backend: BackendChoice, is_timed: bool) -> Result<()> {
        let outcome = backend.run(&self.training)?;
        let scores = outcome.score_difference(&self.reference);
        let training = outcome.training_difference(&self.reference);
        if is_timed {
            print(&timings(&outcome));
        }
        print(&format!(
            "  in training, scores differ by {scores:.1e}, losses and gradients by {training:.1e} of their size"
        ));
        ensure!(scores.max(training) <= TOLERANCE.into(), "that is over {TOLERANCE}");
        Ok(())
    }
}

fn measure(test: &DeviceTest, extractor: &Extractor, is_timed: bool) -> Result<()> {
    let started = Instant::now();
    let clock = || started.elapsed().as_secs_f64();
    let instruments = Instruments {
        clock: if is_timed { Some(&clock) } else { None },
        dispatches: None,
        gpu_bytes: extractor.gpu_bytes(),
        compares: matches!(extractor.device(), DeviceInfo::Gpu { .. }),
    };
    Ok(block_on(test.run(extracting(extractor), instruments, &mut print))?)
}

fn extracting(
    extractor: &Extractor,
) -> impl AsyncFnMut(Vec<Document>, Options) -> ncdre_engine::Result<Vec<Document>> {
    async move |documents, options| extractor.extract_many(documents, options).collect()
}

/// An output that has closed is reported when the last line is written.
fn print(line: &str) {
    writeln!(io::stdout(), "{line}").ok();
}

fn timings(outcome: &Outcome) -> String {
    let [first, median] = outcome.step_seconds();
    format!(
        "  training: {:.0} ms a step of {} tokens, and {:.0} ms for the first\n  scoring while training: {:.1} ms a document",
        1e3 * median,
        outcome.tokens_per_step,
        1e3 * first,
        1e3 * outcome.reading_seconds,
    )
}
