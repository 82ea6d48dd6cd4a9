use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use ncdre_model::ModelFile;

static BUNDLED: &[u8] = include_bytes!("../../models/bundled.ncdre");

/// The model at `path`, or else the bundled one.
pub fn read(path: Option<&Path>) -> Result<ModelFile> {
    let Some(path) = path else { return Ok(ModelFile::from_bytes(BUNDLED)?) };
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    ModelFile::from_bytes(&bytes).with_context(|| path.display().to_string())
}
