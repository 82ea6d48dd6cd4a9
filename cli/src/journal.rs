//! The results of a run so far, so that it can go on after it was stopped.
//!
//! Each line is a checksum of one input document and the run's settings, a space, and the result
//! as JSON, or nothing if the model refused the document. A new run takes lines for as long as
//! they match its own input, and replaces the rest.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};

use ncdre_document::{Document, OffsetUnit};
use ncdre_formats::json;

/// The reading end.
pub struct Replay {
    /// `None` once a line has not matched.
    lines: Option<BufReader<File>>,
    matched_bytes: u64,
    settings: crc32fast::Hasher,
}

pub enum Entry {
    Done(Document),
    /// It failed before. It runs again for the message, and has its line already.
    Refused,
    /// Its line is still to be written, with this checksum.
    Missing(u32),
}

impl Replay {
    /// `settings` are all that results depend on besides the documents.
    pub fn new(file: File, settings: &[&[u8]]) -> Self {
        let mut hasher = crc32fast::Hasher::new();
        settings.iter().for_each(|setting| hasher.update(setting));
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
            .and_then(|line| line.strip_prefix(&format!("{checksum} "))?.strip_suffix('\n'));
        let entry = match result {
            Some("") => Some(Entry::Refused),
            result => result
                .and_then(|json| json::read_document(json, OffsetUnit::CodePoints).ok())
                .map(Entry::Done),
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
    pub fn record(&mut self, checksum: u32, result: Option<&Document>) -> io::Result<()> {
        let Some(document) = result else {
            self.refusals += &format!("{checksum} \n");
            return Ok(());
        };
        let json = json::write_document(document, OffsetUnit::CodePoints);
        let lines = format!("{}{checksum} {json}\n", std::mem::take(&mut self.refusals));
        self.file.write_all(lines.as_bytes())
    }
}
