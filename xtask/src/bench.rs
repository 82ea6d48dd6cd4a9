//! Sets up the benchmark's peers, and runs `bench/run.py`.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::paths::target_folder;
use crate::{browsers, setup, site, wheel};

const PYTHON_PEERS: [&str; 9] = [
    "nncf",
    "numpy",
    "onnx",
    "onnxruntime",
    "onnxscript",
    "openvino",
    "safetensors",
    "tokenizers<1",
    "torch",
];

/// The variables that hold ncdre, OpenVINO and PyTorch to AVX2.
const AVX2_LIMITS: [(&str, &str); 4] = [
    ("NCDRE_MAX_ISA", "avx2"),
    ("ONEDNN_MAX_CPU_ISA", "AVX2"),
    ("ATEN_CPU_CAPABILITY", "avx2"),
    ("MKL_ENABLE_INSTRUCTIONS", "AVX2"),
];

pub fn run(shell: &Shell, documents: &Path, only: &[String], avx2: bool) -> Result<()> {
    ensure!(documents.is_file(), "{} is no file", documents.display());
    let (programs, folder) = (target_folder()?.join("release"), target_folder()?.join("bench"));
    let python = setup::python(shell, "peers", &PYTHON_PEERS)?;
    cmd!(shell, "cargo build --locked --release").run()?;
    let runs = |part: &str| only.is_empty() || only.iter().any(|it| it == part);
    if runs("browser") || runs("features") {
        browsers::CHROMIUM.set_up(shell)?;
        site::build(shell)?;
    }
    if runs("features") {
        shell.set_var("NCDRE_PYTHON", wheel::install(shell)?);
    }
    if runs("browser") {
        let prefix = folder.to_string_lossy();
        site::npm(
            shell,
            &["install", "--no-audit", "--no-fund", "--prefix", &prefix, "onnxruntime-web"],
        )?;
    }
    if avx2 {
        AVX2_LIMITS.into_iter().for_each(|(name, value)| shell.set_var(name, value));
    }
    shell.set_var("PYTHONPATH", shell.current_dir().join("tests/reference"));
    let only = only.iter().flat_map(|part| ["--only", part]);
    Ok(cmd!(shell, "{python} bench/run.py {programs} {folder} {documents} {only...}").run()?)
}
