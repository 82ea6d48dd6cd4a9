//! Standard output, or a file that is replaced only when the new one is whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

pub enum Output {
    Stream(Box<dyn Write>),
    Replacing(NamedTempFile, PathBuf),
}

impl Output {
    pub fn open(path: Option<&Path>, inputs: &[PathBuf]) -> Result<Self> {
        let Some(path) = path.filter(|&path| path != "-") else {
            return Ok(Self::Stream(Box::new(AutoStream::always(io::stdout()))));
        };
        let open = || {
            // A device or a pipe must be written to, not replaced.
            if path.exists() && !path.is_file() {
                return Ok(Self::Stream(Box::new(File::create(path)?)));
            }
            let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
            let is_target = |input| fs::canonicalize(input).is_ok_and(|input| input == target);
            ensure!(!inputs.iter().any(is_target), "it is also an input, which would be lost");
            let folder = target.parent().context("it has no folder")?;
            // Made as any new file is, since a temporary one would be private to its owner.
            let file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
            if let Ok(old) = fs::metadata(&target) {
                file.as_file().set_permissions(old.permissions())?;
            }
            Ok(Self::Replacing(file, target))
        };
        open().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Whether text sent to `path` is seen on a terminal that wants colour.
    pub fn has_colour(path: Option<&Path>) -> bool {
        path.is_none() && AutoStream::choice(&io::stdout()) != ColorChoice::Never
    }

    pub fn write(&mut self, text: &str) -> io::Result<()> {
        match self {
            Self::Stream(stream) => stream.write_all(text.as_bytes()),
            Self::Replacing(file, _) => file.write_all(text.as_bytes()),
        }
    }

    pub fn finish(self) -> Result<()> {
        match self {
            Self::Stream(mut stream) => stream.flush()?,
            Self::Replacing(file, target) => drop(file.persist(target)?),
        }
        Ok(())
    }
}
