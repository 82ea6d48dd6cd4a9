//! `cargo xtask`: the project's build, test and lint tasks. Each installs the tools that it needs.

mod bench;
mod bindings;
mod browsers;
mod dist;
mod lint;
mod paths;
mod setup;
mod site;
mod wheel;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Parser;
use xshell::{Shell, cmd};

use paths::target_folder;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build the page and serve it on this machine only
    Demo {
        #[arg(long, default_value_t = 8080)]
        port: u16,
    },
    /// Build the page into www/dist, for any static host
    Site,
    /// Build the programs' archive, the site, the npm package and the wheel into dist/
    Dist,
    /// Time ncdre beside OpenVINO, ONNX Runtime and PyTorch, natively and in Chromium
    Bench {
        /// A DocRED file, such as its dev.json, to take the documents from
        documents: PathBuf,
        /// Run only these of native, gpu, stages, whole_runs, long_text, features, training and browser
        #[arg(long, value_name = "PART")]
        only: Vec<String>,
        /// Hold ncdre and the peers to AVX2, and leave out ONNX Runtime, which cannot be held
        #[arg(long)]
        avx2: bool,
    },
    /// Run every test, in Rust, in the browser and in Python
    Test,
    /// Check formatting, lints and types in all three languages
    Lint,
    /// Type-check the programs for Windows and for Arm macOS
    Platforms,
    /// Renew the expected output in tests/golden and the page's JSON types, after a change to them
    Golden,
}

fn main() -> Result<()> {
    let task = Task::parse();
    let shell = Shell::new()?;
    let manifest = cmd!(shell, "cargo locate-project --workspace --message-format plain").read()?;
    shell.change_dir(Path::new(&manifest).parent().context("the workspace has no folder")?);
    // Cargo sets these for xtask itself. Some build scripts watch them, and would run again.
    for (name, _) in std::env::vars_os() {
        let name = name.to_string_lossy();
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            // SAFETY: no other thread is running.
            #[allow(unsafe_code)]
            unsafe {
                std::env::remove_var(&*name);
            }
        }
    }
    match task {
        Task::Demo { port } => {
            site::build(&shell)?;
            site::npm(&shell, &["run", "preview", "--", "--port", &port.to_string()])
        }
        Task::Site => site::build(&shell),
        Task::Bench { documents, only, avx2 } => {
            bench::run(&shell, &std::path::absolute(documents)?, &only, avx2)
        }
        Task::Dist => dist::build(&shell),
        Task::Test => test(&shell),
        Task::Lint => lint::run(&shell),
        Task::Platforms => lint::other_platforms(&shell),
        Task::Golden => {
            cmd!(shell, "cargo build --locked --release").run()?;
            let tests = cmd!(shell, "cargo test --locked --release --test suite golden");
            Ok(tests.env("NCDRE_RENEW_GOLDEN", "1").run()?)
        }
    }
}

fn test(shell: &Shell) -> Result<()> {
    browsers::CHROMIUM.set_up(shell)?;
    browsers::FIREFOX.set_up(shell)?;
    setup::software_gpu(shell)?;
    setup::cuda_compiler(shell)?;
    cmd!(shell, "cargo test --locked --release --package xtask").run()?;
    // The tests run `ncdre` and `ncdre-train`. Building them also links the CUDA back end.
    cmd!(shell, "cargo build --locked --release").run()?;
    cmd!(shell, "cargo test --locked --release").run()?;
    site::build(shell)?;
    for (variable, program) in [("NCDRE_BIN", "ncdre"), ("NCDRE_TRAIN_BIN", "ncdre-train")] {
        let program = format!("release/{program}{}", std::env::consts::EXE_SUFFIX);
        shell.set_var(variable, target_folder()?.join(program));
    }
    site::npm(shell, &["test"])?;
    wheel::test(shell)
}
