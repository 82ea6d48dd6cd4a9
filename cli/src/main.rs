//! `ncdre`: finds the facts in English text, on the desktop.

mod args;
mod backend;
mod explain;
mod extract;
mod info;
mod input;
mod model;
mod output;
mod terminal;

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use args::Command;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let outcome: Result<()> = match Command::parse() {
        Command::Extract(args) => extract::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Info { model } => info::run(model.as_deref()),
    };
    match outcome {
        Err(error) if !is_closed_pipe(&error) => {
            terminal::report(&error);
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// As when `head` has read enough.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
