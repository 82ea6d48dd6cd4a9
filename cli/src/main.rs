//! `ncdre`: finds the facts in English text, on the desktop.

// Unlike the standard macro, this one does not panic when its pipe has been closed.
#[macro_use(eprintln)]
extern crate anstream;

mod args;
mod convert;
mod corpus;
mod explain;
mod extract;
mod graph;
mod graph_sink;
mod info;
mod input;
mod journal;
mod model;
mod output;
mod overwrite;
mod pdf_worker;
mod schema;
mod sink;
mod staging;
mod table;
mod terminal;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use args::Command;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    hide_parser_panics();
    if std::env::args_os().skip(1).eq([pdf_worker::ARGUMENT]) {
        return pdf_worker::serve();
    }
    let outcome: Result<()> = match Command::parse() {
        Command::Extract(args) => extract::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Convert(args) => convert::run(&args),
        Command::Graph(args) => graph::run(&args),
        Command::Info { model } => info::run(model.as_deref()),
        Command::Completions { shell } => completions(shell),
    };
    match outcome {
        Err(error) if !is_closed_pipe(&error) => {
            terminal::report(&error);
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// A parser's panic is reported as its file's error.
fn hide_parser_panics() {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().name() != Some(ncdre_readers::PARSER_THREAD) {
            print(panic);
        }
    }));
}

fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "ncdre", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

/// As when `head` has read enough.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
