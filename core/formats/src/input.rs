//! Decoded text that knows its line number, and bounds what one document may take.

use std::io::{self, BufRead, Read};
use std::iter;

use encoding_rs::{Encoding, UTF_8};

use crate::decode::Decoded;
use crate::record::{Place, ReadError, Record, Remedy};

/// The most that one document, with all of its annotations, may take in a file.
const MAX_RECORD_BYTES: usize = 256 << 20;
/// How much is looked at to tell the format.
pub const HEAD_BYTES: usize = 1 << 16;

pub struct Input<'a> {
    decoded: Decoded<'a>,
    buffer: Vec<u8>,
    /// How much of `buffer` has been consumed.
    at: usize,
    line: usize,
    record_bytes: usize,
    /// After a failed read there is no telling where the next document starts.
    broken: bool,
    /// Whether each line is a document, so that the next can be found after one that is too long.
    has_a_document_a_line: bool,
}

impl<'a> Input<'a> {
    pub fn open(
        name: &str,
        bytes: impl Read + 'a,
        encoding: Option<&'static Encoding>,
    ) -> Result<Self, ReadError> {
        let decoded = Decoded::new(name, bytes, encoding.unwrap_or(UTF_8))?;
        let mut input = Self {
            decoded,
            buffer: Vec::new(),
            at: 0,
            line: 1,
            record_bytes: 0,
            broken: false,
            has_a_document_a_line: false,
        };
        if input.first_line()?.iter().filter(|&&byte| byte == 0).count() > 1 {
            return Err(Place::default().error("this is not text: it holds zero bytes"));
        }
        Ok(input)
    }

    /// The start of the text that is left, which stays to be read.
    pub fn head(&mut self) -> Result<&[u8], ReadError> {
        self.peek(|_| false)
    }

    /// The first line that is not blank, without the white space before it.
    pub fn first_line(&mut self) -> Result<&[u8], ReadError> {
        let head = self.peek(|head| head.trim_ascii_start().contains(&b'\n'))?.trim_ascii_start();
        Ok(head.split(|byte| matches!(byte, b'\n' | b'\r')).next().unwrap_or_default())
    }

    /// The line of the next byte. A new document's allowance starts here.
    pub fn start_record(&mut self) -> Place {
        self.record_bytes = 0;
        self.place()
    }

    pub fn place(&self) -> Place {
        Place::line(self.line)
    }

    /// The next line without its end, which is LF, CRLF or CR.
    pub fn next_line(&mut self) -> Option<Result<String, ReadError>> {
        let place = self.place();
        let line = self.line_bytes().map_err(|error| place.error(error)).transpose()?;
        Some(
            line.and_then(|line| {
                String::from_utf8(line).map_err(|_| place.error(self.undecodable()))
            }),
        )
    }

    /// One document from each line that is not blank. `read` also gets the line's number.
    pub fn map_lines(
        mut self,
        mut read: impl FnMut(&str, usize) -> Record,
    ) -> impl Iterator<Item = Record> {
        self.has_a_document_a_line = true;
        iter::from_fn(move || {
            loop {
                if self.broken && self.record_bytes > MAX_RECORD_BYTES {
                    self.broken = false;
                    if let Err(error) = self.skip_line() {
                        return Some(Err(self.place().error(error)));
                    }
                }
                let (number, place) = (self.line, self.start_record());
                match self.next_line()? {
                    Ok(line) if line.trim().is_empty() => {}
                    Ok(line) => return Some(place.record(read(&line, number))),
                    Err(error) => return Some(Err(error)),
                }
            }
        })
    }

    /// All that is left, or `None` if that is over `limit` bytes.
    pub fn rest(mut self, limit: usize) -> Result<Option<String>, ReadError> {
        let mut bytes = Vec::new();
        let read = self.by_ref().take(limit as u64 + 1).read_to_end(&mut bytes);
        if read.map_err(|error| self.place().error(error))? > limit {
            return Ok(None);
        }
        String::from_utf8(bytes).map(Some).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            Place::line(1 + line_ends(valid)).error(self.undecodable())
        })
    }

    pub fn undecodable(&self) -> ReadError {
        let cause = format!("this is not {} text", self.decoded.encoding.name());
        Remedy::Encoding("windows-1252").of(cause)
    }

    /// The error that ends the reading of an XML file here.
    pub fn xml_error(&self, error: &quick_xml::Error) -> ReadError {
        self.place().error(match error {
            quick_xml::Error::Encoding(_) => self.undecodable(),
            _ => format!("{error}; the rest of the file is not read").into(),
        })
    }

    fn skip_line(&mut self) -> io::Result<()> {
        loop {
            self.record_bytes = 0;
            let bytes = self.fill_buf()?;
            let (end, count) = (bytes.iter().position(|&byte| byte == b'\n'), bytes.len());
            self.consume(end.map_or(count, |end| end + 1));
            if end.is_some() || count == 0 {
                return Ok(());
            }
        }
    }

    fn line_bytes(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        loop {
            let bytes = self.fill_buf()?;
            let length =
                bytes.iter().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(bytes.len());
            let end = bytes.get(length).copied();
            line.extend(&bytes[..length]);
            self.consume(length + usize::from(end.is_some()));
            match end {
                None if length > 0 => continue,
                None if line.is_empty() => return Ok(None),
                Some(b'\r') if self.fill_buf()?.starts_with(b"\n") => self.consume(1),
                Some(b'\r') => self.line += 1,
                _ => {}
            }
            return Ok(Some(line));
        }
    }

    fn peek(&mut self, is_enough: impl Fn(&[u8]) -> bool) -> Result<&[u8], ReadError> {
        self.buffer.drain(..std::mem::take(&mut self.at));
        while self.buffer.len() < HEAD_BYTES && !is_enough(&self.buffer) {
            if self.read_more().map_err(|error| Place::default().error(error))? == 0 {
                break;
            }
        }
        Ok(&self.buffer)
    }

    fn read_more(&mut self) -> io::Result<usize> {
        if self.broken {
            return Ok(0);
        }
        let mut chunk = [0; 1 << 13];
        let read = match self.record_bytes {
            ..=MAX_RECORD_BYTES => self.decoded.read(&mut chunk),
            _ => Err(io::Error::other(format!(
                "a document is over the limit of {} MiB, annotations included{}",
                MAX_RECORD_BYTES >> 20,
                if self.has_a_document_a_line { "" } else { "; the rest of the file is not read" }
            ))),
        };
        self.broken = read.is_err();
        read.inspect(|&read| self.buffer.extend(&chunk[..read]))
    }
}

fn line_ends(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte == b'\n').count()
}

impl BufRead for Input<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.at == self.buffer.len() {
            self.buffer.clear();
            self.at = 0;
            self.read_more()?;
        }
        Ok(&self.buffer[self.at..])
    }

    fn consume(&mut self, count: usize) {
        self.line += line_ends(&self.buffer[self.at..][..count]);
        self.at += count;
        self.record_bytes += count;
    }
}

impl Read for Input<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(out)?;
        self.consume(count);
        Ok(count)
    }
}
