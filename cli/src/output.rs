//! Standard output, or a file that is replaced only when the new one is whole.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result, ensure};
use flate2::write::GzEncoder;

use crate::input::Inputs;
use crate::overwrite;
use crate::staging::Staging;
use crate::terminal;

pub struct Output {
    stream: Stream,
    /// `None` unless it goes to a file.
    pub staging: Option<Staging>,
}

enum Stream {
    Terminal(AutoStream<io::Stdout>),
    Pipe(Box<dyn Write>),
    File(File),
    Gzip(Box<GzEncoder<File>>),
}

impl Output {
    pub fn stdout() -> Self {
        let stream = match io::stdout() {
            stdout if stdout.is_terminal() => Stream::Terminal(AutoStream::always(stdout)),
            stdout => Stream::Pipe(Box::new(stdout)),
        };
        Self { stream, staging: None }
    }

    /// With `force`, any file that is not an input is replaced.
    pub fn open(path: Option<&Path>, inputs: &Inputs, force: bool) -> Result<Self> {
        let Some(path) = path.filter(|&path| path != "-") else { return Ok(Self::stdout()) };
        let open = || {
            ensure!(
                !path.to_string_lossy().ends_with(std::path::is_separator),
                "only brat is written to a folder, or a graph with --format neo4j"
            );
            // A device or a pipe must be written to, not replaced.
            if path.exists() && !path.is_file() {
                return Ok(Self {
                    stream: Stream::Pipe(Box::new(File::create(path)?)),
                    staging: None,
                });
            }
            let target = resolve(path)?;
            ensure!(!inputs.include(&target), "it is also an input, which would be lost");
            if !force {
                overwrite::check(&target)?;
            }
            let staging = Staging::new(target)?;
            let file = File::create(staging.draft())?;
            if let Ok(old) = fs::metadata(&staging.target) {
                file.set_permissions(old.permissions())?;
            }
            let stream = match path.extension() {
                Some(end) if end.eq_ignore_ascii_case("gz") => {
                    Stream::Gzip(Box::new(GzEncoder::new(file, Default::default())))
                }
                _ => Stream::File(file),
            };
            Ok(Self { stream, staging: Some(staging) })
        };
        open().with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self.stream, Stream::Terminal(_))
    }

    pub fn has_colour(&self) -> bool {
        self.staging.is_none() && AutoStream::choice(&io::stdout()) != ColorChoice::Never
    }

    pub fn write(&mut self, text: &str) -> io::Result<()> {
        if self.is_terminal() {
            self.write_styled(&terminal::inert(text))
        } else {
            self.write_styled(text)
        }
    }

    /// For text whose only control characters are our own colours.
    pub fn write_styled(&mut self, text: &str) -> io::Result<()> {
        match &mut self.stream {
            Stream::Terminal(stream) => stream.write_all(text.as_bytes()),
            Stream::Pipe(stream) => stream.write_all(text.as_bytes()),
            Stream::File(stream) => stream.write_all(text.as_bytes()),
            Stream::Gzip(stream) => stream.write_all(text.as_bytes()),
        }
    }

    pub fn finish(self) -> Result<()> {
        match self.stream {
            Stream::Terminal(mut stream) => stream.flush()?,
            Stream::Pipe(mut stream) => stream.flush()?,
            Stream::File(file) => file.sync_all()?,
            Stream::Gzip(stream) => stream.finish()?.sync_all()?,
        }
        Ok(self.staging.map_or(Ok(()), Staging::commit)?)
    }
}

/// Through any link, so that the file is replaced and not the link.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|_| Ok(std::path::absolute(path)?.components().collect()))
}
