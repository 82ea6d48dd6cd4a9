//! `ncdre-train`: trains a model from a recipe, and scores one.

mod backend;
mod measure;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};
use ncdre_train::{BUILT_IN_RECIPES, Recipe, Run};

use backend::BackendChoice;

// Page faults in the system allocator cost up to a fifth of a backward pass.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "\
Examples:
  ncdre-train train bundled --data DATA
  ncdre-train recipe bundled > mine.toml
  ncdre-train train mine.toml --data DATA --backend cuda
  ncdre-train eval --model runs/mine/mine.ncdre --gold test.json
  ncdre-train score result.json --gold test.json --train train.json";

/// Trains and scores ncdre models.
#[derive(Parser)]
#[command(name = "ncdre-train", version, after_help = EXAMPLES)]
enum Command {
    /// Train a model from a recipe. Started again, it goes on from its last checkpoint.
    Train {
        /// A TOML file, or the name of a built-in recipe
        recipe: PathBuf,
        /// The folder that the recipe's data paths start from
        #[arg(long, value_name = "DIR", default_value = ".")]
        data: PathBuf,
        /// Where checkpoints and models go [default: runs/NAME]
        #[arg(long, value_name = "DIR")]
        run: Option<PathBuf>,
        #[arg(long, value_enum, default_value_t = BackendChoice::Cpu)]
        backend: BackendChoice,
    },
    /// Predict the facts of a labelled file on the CPU, and score them.
    Eval(measure::EvalArgs),
    /// Score predictions in the form of DocRED's result.json.
    Score {
        result: PathBuf,
        #[command(flatten)]
        gold: measure::GoldArgs,
    },
    /// Print a built-in recipe, to start your own from.
    Recipe {
        #[arg(value_parser = BUILT_IN_RECIPES.map(|(name, _)| name))]
        name: String,
    },
    /// Print a script that completes this command in your shell.
    Completions { shell: clap_complete::Shell },
}

/// Left alone, mimalloc hands a step's memory back to the system, which zeroes it for the next.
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
        // As when `head` has read enough.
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
        Command::Train { recipe, data, run, backend } => {
            let recipe = Recipe::read(&recipe)?;
            let folder = run.unwrap_or_else(|| PathBuf::from("runs").join(&recipe.name));
            backend.train(&Run { recipe, data, folder })
        }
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
