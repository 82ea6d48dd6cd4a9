//! Reads and writes files, with the path in every error.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use ncdre_formats as formats;
use ncdre_model::ModelFile;

/// The size limit for a text file that is read whole, such as a recipe or a tokenizer.
const MAX_TEXT_FILE_BYTES: usize = 100_000_000;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Reads a text file, which may be gzipped.
pub fn read_text(path: &Path) -> Result<String> {
    formats::read_text(&read(path)?[..], None, MAX_TEXT_FILE_BYTES)
        .with_context(|| path.display().to_string())
}

/// The model at `path` or else the bundled one, and the checksum of its file.
pub fn read_model(path: Option<&Path>) -> Result<(ModelFile, u32)> {
    let model = ncdre_engine::Model::open_or_bundled(path)?;
    let name = || path.map_or("the bundled model".into(), |path| path.display().to_string());
    Ok((ModelFile::from_bytes(model.bytes()).with_context(name)?, crc32fast::hash(model.bytes())))
}

/// Whenever the process dies, `path` holds either its old contents or all of the new.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let partial = path.with_added_extension("partial");
        let mut file = fs::File::create(&partial)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        fs::rename(partial, path)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&read_text(path)?).with_context(|| path.display().to_string())
}
