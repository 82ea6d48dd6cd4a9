use std::borrow::Cow;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use ncdre_document::formats::Labels;
use ncdre_model::{ModelConfig, ModelFile};

static BUNDLED: &[u8] = include_bytes!("../../models/bundled.ncdre");

/// The model at `path`, or else the bundled one.
pub fn read(path: Option<&Path>) -> Result<ModelFile> {
    let name = path.map_or("the bundled model".into(), |path| path.display().to_string());
    ModelFile::from_bytes(&bytes(path)?).context(name)
}

pub fn bytes(path: Option<&Path>) -> Result<Cow<'static, [u8]>> {
    let Some(path) = path else { return Ok(BUNDLED.into()) };
    Ok(fs::read(path).with_context(|| format!("cannot read {}", path.display()))?.into())
}

pub fn labels(config: &ModelConfig) -> Labels {
    Labels {
        entity_types: config.entity_types.iter().cloned().collect(),
        relations: config.relations.iter().map(|it| (it.id.clone(), it.label.clone())).collect(),
    }
}
