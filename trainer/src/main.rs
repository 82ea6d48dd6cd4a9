//! `ncdre-train`: trains a model from a recipe or on annotations, and scores one.

// Unlike the standard macro, this one does not panic when its pipe has been closed.
#[macro_use(eprintln)]
extern crate anstream;

mod backend;
mod commands;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};
use ncdre_train::BUILT_IN_RECIPES;

use commands::{calibrate, check, finetune, measure, train};

// Page faults in the system allocator cost up to a fifth of a backward pass.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "\
Examples:
  ncdre-train finetune corrections.jsonl -o mine.ncdre
  ncdre-train train cdr-small --data DATA
  ncdre-train train docred --data DATA --backend cuda --variants full,no-c-msa
  ncdre-train recipe bundled > mine.toml
  ncdre-train eval --model mine.ncdre --gold test.json
  ncdre-train score result.json --gold test.json --train train.json";

/// Trains and scores ncdre models.
#[derive(Parser)]
#[command(name = "ncdre-train", version, after_help = EXAMPLES)]
enum Command {
    /// Adapt a model to your own annotations, with the same labels or new ones.
    Finetune(finetune::FinetuneArgs),
    /// Train a model from a recipe. Started again, it goes on from its last checkpoint.
    Train(train::TrainArgs),
    /// Fit a model's threshold and scores to labelled documents that it has not seen.
    Calibrate(calibrate::CalibrateArgs),
    /// Predict the facts of a labelled file on the CPU, and score them.
    Eval(measure::EvalArgs),
    /// Score predictions in the form of DocRED's result.json.
    Score {
        result: PathBuf,
        #[command(flatten)]
        gold: measure::GoldArgs,
    },
    /// Check CUDA and wgpu against the CPU, train briefly on each, and print timings.
    Check(check::CheckArgs),
    /// Print a built-in recipe, to start your own from.
    Recipe {
        #[arg(value_parser = BUILT_IN_RECIPES.map(|(name, _)| name))]
        name: String,
    },
    /// Print a script that completes this command in your shell.
    Completions { shell: clap_complete::Shell },
}

/// By default mimalloc returns a step's memory to the system, which zeroes it for the next step.
fn keep_freed_memory() {
    /// `mi_option_purge_delay` in `mimalloc.h`; the crate has no name for it.
    const PURGE_DELAY: libmimalloc_sys::mi_option_t = 15;
    // SAFETY: options may be set while no other thread runs, and -1 is documented as "never".
    #[allow(unsafe_code)]
    unsafe {
        libmimalloc_sys::mi_option_set(PURGE_DELAY, -1);
    }
}

fn main() -> ExitCode {
    keep_freed_memory();
    match execute(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        // A closed pipe is not a failure: a reader such as `head` has read enough.
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(|it: &io::Error| it.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("ncdre-train: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn execute(command: Command) -> Result<()> {
    match command {
        Command::Finetune(args) => args.backend.run(args),
        Command::Train(args) => args.backend.run(args),
        Command::Calibrate(args) => calibrate::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Eval(args) => measure::eval(&args),
        Command::Score { result, gold } => measure::score(&result, &gold),
        Command::Recipe { name } => {
            let recipe = BUILT_IN_RECIPES.iter().find(|recipe| recipe.0 == name);
            Ok(io::stdout().write_all(recipe.context("there is no such recipe")?.1.as_bytes())?)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "ncdre-train", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
    }
}
