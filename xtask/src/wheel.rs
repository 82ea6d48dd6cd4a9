//! Builds and tests the Python package.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::setup;

const MATURIN: &str = "maturin==1.17.3";
/// What the tests import. The type check needs them too.
const LIBRARIES: [&str; 6] = [
    "pandas==3.1.2",
    "polars==2.2.0",
    "pyarrow==27.0.0",
    "pyspark==4.3.0",
    "pytest==9.2.0",
    "spacy==3.8.21",
];

/// The Python of an environment with the linters and the package's optional libraries.
pub fn environment(shell: &Shell) -> Result<PathBuf> {
    setup::python(shell, "package", &[&setup::PYTHON_LINTERS[..], &LIBRARIES].concat())
}

/// Puts the wheel into `folder`.
pub fn build(shell: &Shell, folder: &Path) -> Result<()> {
    let python = setup::python(shell, "maturin", &[MATURIN])?;
    let maturin = python.with_file_name("maturin");
    let _within = shell.push_dir("python");
    Ok(cmd!(shell, "{maturin} build --release --interpreter {python} --out {folder}").run()?)
}

/// Installs a new wheel into [`environment`], and returns its Python.
pub fn install(shell: &Shell) -> Result<PathBuf> {
    let (python, folder) = (environment(shell)?, shell.create_temp_dir()?);
    build(shell, folder.path())?;
    let wheel = shell.read_dir(folder.path())?;
    cmd!(
        shell,
        "{python} -m pip install --quiet --disable-pip-version-check --force-reinstall {wheel...}"
    )
    .run()?;
    Ok(python)
}

/// Installs a new wheel, and tests it. `NCDRE_BIN` must name the command.
pub fn test(shell: &Shell) -> Result<()> {
    setup::java(shell)?;
    let python = install(shell)?;
    // From here, and not from `python`, Python imports the wheel and not the source.
    cmd!(shell, "{python} -m mypy.stubtest ncdre._native --mypy-config-file python/pyproject.toml")
        .run()?;
    Ok(cmd!(shell, "{python} -m pytest -p no:cacheprovider python/tests").run()?)
}
