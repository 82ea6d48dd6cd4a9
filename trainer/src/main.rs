//! `ncdre-train`: trains a model from a recipe, and scores one.

mod backend;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use ncdre_model::ModelFile;
use ncdre_train::{Recipe, Run, evaluate, files, read_labelled};

use backend::BackendChoice;

// Page faults in the system allocator cost up to a fifth of a backward pass.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Trains and scores ncdre models.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Train a model from a recipe. Started again, it goes on from its last checkpoint.
    Train {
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
    /// Predict the facts of a labelled DocRED file on the CPU, and score them.
    Eval {
        #[arg(long, value_name = "PATH")]
        model: PathBuf,
        #[arg(long, value_name = "FILE")]
        gold: PathBuf,
        /// Give the model only the running text, and score its mentions and entities too
        #[arg(long)]
        find_entities: bool,
        /// Print the scores as JSON, in 0..1
        #[arg(long)]
        json: bool,
    },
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
        Command::Eval { model, gold, find_entities, json } => {
            let file = ModelFile::from_bytes(&files::read(&model)?)
                .with_context(|| model.display().to_string())?;
            let scores = evaluate(file, &read_labelled(&gold)?, find_entities)?;
            println!("{}", if json { scores.to_json() } else { scores.to_string() });
            Ok(())
        }
    }
}
