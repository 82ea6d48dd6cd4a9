use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use flate2::read::MultiGzDecoder;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// UTF-8 text, unpacked if the name ends in `.gz`.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = read(path)?;
    let text = match path.extension() {
        Some(extension) if extension == "gz" => io::read_to_string(MultiGzDecoder::new(&bytes[..])),
        _ => io::read_to_string(&bytes[..]),
    };
    text.with_context(|| format!("cannot read {}", path.display()))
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
