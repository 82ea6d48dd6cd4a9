//! A model file's bytes, and the description of a loaded model.

use std::borrow::Cow;
use std::path::Path;

use ncdre_document::Schema;
use ncdre_model::{Error, ModelFile, Result};
use serde::Serialize;
use ts_rs::TS;

/// The contents of a model file. They are checked when an extractor is made from them.
#[derive(Clone)]
pub struct Model(Cow<'static, [u8]>);

/// A loaded model's name, size and labels.
#[derive(Clone, Debug, Serialize, TS)]
#[non_exhaustive]
pub struct ModelInfo {
    /// The name that its recipe gave it.
    pub name: String,
    /// The number of its parameters.
    pub parameters: usize,
    /// The depth of its encoder.
    pub encoder_layers: usize,
    /// The width of its encoder.
    pub width: usize,
    /// The depth of its I-Decoder.
    pub decoder_layers: usize,
    /// The depth of its mention tagger. A model with none must be given entities.
    pub tagger_layers: usize,
    /// Whether it takes relations that it was not trained on, by name or by examples.
    pub learns_relations: bool,
    /// The ids of its relations that hold both ways, whose facts are reported once.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<String>>", optional)]
    pub symmetric: Vec<String>,
    /// Its entity types and relations.
    #[serde(flatten)]
    pub schema: Schema,
}

impl Model {
    /// The model that comes with ncdre.
    #[cfg(feature = "bundled")]
    pub fn bundled() -> Self {
        static BYTES: &[u8] = include_bytes!("../../../models/bundled.ncdre");
        Self(BYTES.into())
    }

    /// Reads a `.ncdre` file, such as one that `ncdre-train` wrote.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let unreadable = |error: std::io::Error| Error::UnreadableModel {
            path: path.to_owned(),
            cause: error.to_string(),
        };
        std::fs::read(path).map(Self::from_bytes).map_err(unreadable)
    }

    /// Reads the file at `path`, or takes the bundled model if there is no path.
    #[cfg(feature = "bundled")]
    pub fn open_or_bundled(path: Option<&Path>) -> Result<Self> {
        path.map_or_else(|| Ok(Self::bundled()), Self::open)
    }

    /// Takes the contents of a `.ncdre` file.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self(bytes.into())
    }

    /// The contents of the file.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Reads only the labels, which is much quicker than loading the model.
    pub fn schema(&self) -> Result<Schema> {
        let config = ModelFile::config_from_bytes(&self.0)?;
        config.check().map(|()| config.schema())
    }

    /// Frees the bytes before the networks are built, since wasm's memory never shrinks.
    pub(crate) fn parse(self) -> Result<ModelFile> {
        match self.0 {
            Cow::Borrowed(bytes) => ModelFile::from_bytes(bytes),
            Cow::Owned(bytes) => ModelFile::from_vec(bytes),
        }
    }
}
