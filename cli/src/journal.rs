//! The results of a run so far, so that it can go on after it was stopped.
//!
//! Each line starts with a checksum of the run's settings, one input document and the rest of the
//! line. After a space comes the result, or nothing if the model refused the document. A new run
//! takes lines for as long as they match its own input, and replaces the rest.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};

use crc32fast::Hasher;
use ncdre_document::{Document, OffsetUnit};
use ncdre_engine::Outcome;
use ncdre_formats::json;

/// The reading end.
pub struct Replay {
    /// `None` once a line has not matched.
    lines: Option<BufReader<File>>,
    matched_bytes: u64,
    settings: Hasher,
}

pub enum Entry {
    Done(Box<Outcome>),
    /// It failed before. It runs again for the message, and has its line already.
    Refused,
    /// Its line is still to be written, with this checksum of its input.
    Missing(u32),
}

impl Replay {
    /// `settings` are all that results depend on besides the documents.
    pub fn new(file: File, settings: &str) -> Self {
        let mut hasher = Hasher::new();
        hasher.update(settings.as_bytes());
        Self { lines: Some(BufReader::new(file)), matched_bytes: 0, settings: hasher }
    }

    pub fn next(&mut self, input: &Document) -> io::Result<Entry> {
        let mut hasher = self.settings.clone();
        hasher.update(json::write_document(input, OffsetUnit::Bytes).as_bytes());
        let checksum = hasher.finalize();
        let Some(lines) = &mut self.lines else { return Ok(Entry::Missing(checksum)) };

        let mut line = Vec::new();
        lines.read_until(b'\n', &mut line)?;
        let result = str::from_utf8(&line)
            .ok()
            .and_then(|line| line.strip_suffix('\n')?.split_once(' '))
            .filter(|(stored, result)| *stored == line_checksum(checksum, result).to_string());
        let entry = match result {
            Some((_, "")) => Some(Entry::Refused),
            result => result.and_then(|(_, result)| read_outcome(result)).map(Entry::Done),
        };
        if entry.is_some() {
            self.matched_bytes += line.len() as u64;
        } else {
            // The writing end shares this position, and first writes after this.
            lines.get_ref().set_len(self.matched_bytes)?;
            lines.seek(SeekFrom::Start(self.matched_bytes))?;
            self.lines = None;
        }
        Ok(entry.unwrap_or(Entry::Missing(checksum)))
    }
}

/// The writing end.
pub struct Recorder {
    file: File,
    /// Refusals wait for a result, so that a run with none leaves no journal behind.
    refusals: String,
}

impl Recorder {
    pub fn new(file: File) -> Self {
        Self { file, refusals: String::new() }
    }

    /// `result` is `None` if the model refused the document.
    pub fn record(&mut self, checksum: u32, result: Option<&Outcome>) -> io::Result<()> {
        let line = |result: &str| format!("{} {result}\n", line_checksum(checksum, result));
        let Some(Outcome { document, distant_pairs }) = result else {
            self.refusals += &line("");
            return Ok(());
        };
        let json = json::write_document(document, OffsetUnit::CodePoints);
        let lines = std::mem::take(&mut self.refusals) + &line(&format!("{distant_pairs} {json}"));
        self.file.write_all(lines.as_bytes())
    }
}

fn line_checksum(input_checksum: u32, result: &str) -> u32 {
    let mut hasher = Hasher::new_with_initial(input_checksum);
    hasher.update(result.as_bytes());
    hasher.finalize()
}

fn read_outcome(result: &str) -> Option<Box<Outcome>> {
    let (distant_pairs, json) = result.split_once(' ')?;
    let document = json::read_document(json, OffsetUnit::CodePoints).ok()?;
    Some(Box::new(Outcome { document, distant_pairs: distant_pairs.parse().ok()? }))
}
