//! One file for each command that does more than print.

pub mod calibrate;
pub mod check;
pub mod finetune;
pub mod measure;
pub mod train;

use std::path::Path;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use clap::builder::RangedU64ValueParser;
use ncdre_model::ModelFile;
use ncdre_train::files;

/// Writes the model, and returns it as it is stored, with its large matrices quantised.
fn write_model(model: &ModelFile, path: &Path) -> Result<ModelFile> {
    let bytes = pollster::block_on(model.to_bytes())?;
    files::write_atomically(path, &bytes)?;
    eprintln!("wrote {}", path.display());
    Ok(ModelFile::from_bytes(&bytes)?)
}

fn ensure_not_an_input<'a>(
    output: &Path,
    inputs: impl IntoIterator<Item = &'a std::path::PathBuf>,
) -> Result<()> {
    let Ok(target) = output.canonicalize() else { return Ok(()) };
    let is_input = inputs.into_iter().any(|path| path.canonicalize().is_ok_and(|it| it == target));
    ensure!(!is_input, "{} is also an input, which would be lost", output.display());
    Ok(())
}

fn at_least_one() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=1_000_000)
}

/// The value's name on the command line.
fn name_of(value: impl ValueEnum) -> String {
    value.to_possible_value().map_or_else(String::new, |value| value.get_name().to_owned())
}
