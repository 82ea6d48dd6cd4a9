//! Sets up the benchmark's peers, and runs `bench/run.py`.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::paths::target_folder;
use crate::{browsers, setup, site};

const PYTHON_PEERS: [&str; 7] =
    ["numpy", "onnx", "onnxruntime", "onnxscript", "safetensors", "tokenizers<1", "torch"];

pub fn run(shell: &Shell, documents: &Path, only: &[String]) -> Result<()> {
    ensure!(documents.is_file(), "{} is no file", documents.display());
    let (programs, folder) = (target_folder()?.join("release"), target_folder()?.join("bench"));
    let python = setup::python(shell, "peers", &PYTHON_PEERS)?;
    cmd!(shell, "cargo build --locked --release").run()?;
    if only.is_empty() || only.iter().any(|part| part == "browser") {
        browsers::CHROMIUM.set_up(shell)?;
        site::build(shell)?;
        let prefix = folder.to_string_lossy();
        site::npm(
            shell,
            &["install", "--no-audit", "--no-fund", "--prefix", &prefix, "onnxruntime-web"],
        )?;
    }
    shell.set_var("PYTHONPATH", shell.current_dir().join("tests/reference"));
    let only = only.iter().flat_map(|part| ["--only", part]);
    Ok(cmd!(shell, "{python} bench/run.py {programs} {folder} {documents} {only...}").run()?)
}
