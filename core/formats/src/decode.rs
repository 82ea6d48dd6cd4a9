//! Bytes to UTF-8, as a stream.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use flate2::bufread::MultiGzDecoder;

use crate::record::{ReadError, Remedy};
use crate::unreadable::Unreadable;

/// Stands for bytes that did not decode. It is never valid UTF-8, so only the document that holds
/// it fails.
const MALFORMED: u8 = 0xff;
const CHUNK: usize = 1 << 16;
/// This many bytes tell a file's kind.
const SIGNATURE_BYTES: usize = 5;

pub struct Decoded<'a> {
    bytes: Box<dyn BufRead + 'a>,
    /// The encoding in use.
    pub encoding: &'static Encoding,
    /// `None` after the last byte.
    decoder: Option<Decoder>,
    /// Whether another encoding was asked for, and all has been ASCII so far.
    may_be_utf8: bool,
    text: Cursor<Vec<u8>>,
}

impl<'a> Decoded<'a> {
    /// `given` is for a file that has no byte-order mark and is not UTF-8, so that one option
    /// serves a folder in which only some files are old.
    pub fn new(
        name: &str,
        bytes: impl Read + 'a,
        given: &'static Encoding,
    ) -> Result<Self, ReadError> {
        let (opening, bytes) = unzipped(bytes)?;
        if let Some(unreadable) = Unreadable::of_bytes(name, &opening) {
            return Err(unreadable.to_string().into());
        }
        let marked = Encoding::for_bom(&opening).map(|(encoding, _)| encoding);
        let encoding = match (marked, utf16_order(&opening)) {
            (Some(encoding), _) => encoding,
            (None, Some(order)) if order != given => {
                let label = if order == UTF_16LE { "utf-16le" } else { "utf-16be" };
                return Err(
                    Remedy::Encoding(label).of("this looks like UTF-16 with no byte-order mark")
                );
            }
            (None, None) if [UTF_16LE, UTF_16BE].contains(&given) && !opening.contains(&0) => UTF_8,
            (None, _) => given,
        };
        let may_be_utf8 = encoding != UTF_8 && encoding.is_ascii_compatible();
        let decoder = Some(encoding.new_decoder());
        Ok(Self { bytes, encoding, decoder, may_be_utf8, text: Cursor::default() })
    }

    /// Goes on in UTF-8 if the rest of this line, which starts beyond ASCII, is valid as that.
    fn settle_encoding(&mut self) -> io::Result<()> {
        let mut line = Vec::new();
        self.bytes.by_ref().take(CHUNK as u64).read_until(b'\n', &mut line)?;
        let is_cut =
            |error: std::str::Utf8Error| error.error_len().is_none() && line.len() == CHUNK;
        if str::from_utf8(&line).err().is_none_or(is_cut) {
            (self.encoding, self.decoder) = (UTF_8, Some(UTF_8.new_decoder_without_bom_handling()));
        }
        let rest = std::mem::replace(&mut self.bytes, Box::new(io::empty()));
        (self.bytes, self.may_be_utf8) = (Box::new(Cursor::new(line).chain(rest)), false);
        Ok(())
    }
}

/// As [`peek`], for the contents of a file that may be gzipped.
pub fn unzipped<'a>(bytes: impl Read + 'a) -> io::Result<(Vec<u8>, Box<dyn BufRead + 'a>)> {
    let (opening, bytes) = peek(bytes)?;
    if opening.starts_with(&[0x1f, 0x8b]) {
        peek(MultiGzDecoder::new(bytes))
    } else {
        Ok((opening, bytes))
    }
}

/// The bytes that come first, and then all of them. It never waits for more than one line.
fn peek<'a>(bytes: impl Read + 'a) -> io::Result<(Vec<u8>, Box<dyn BufRead + 'a>)> {
    let (mut bytes, mut opening) = (BufReader::new(bytes), Vec::new());
    while opening.len() < SIGNATURE_BYTES && !opening.contains(&b'\n') {
        let count = bytes.fill_buf()?.len();
        if count == 0 {
            break;
        }
        opening.extend(bytes.buffer());
        bytes.consume(count);
    }
    Ok((opening.clone(), Box::new(Cursor::new(opening).chain(bytes))))
}

/// In UTF-16, every other byte of English text is zero.
fn utf16_order(bytes: &[u8]) -> Option<&'static Encoding> {
    let (units, _) = bytes.as_chunks::<2>();
    let is_high = |side: usize| {
        2 * units.iter().filter(|unit| unit[side] == 0 && unit[1 - side] != 0).count() > units.len()
    };
    [(0, UTF_16BE), (1, UTF_16LE)].into_iter().find(|it| is_high(it.0)).map(|it| it.1)
}

impl Read for Decoded<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty() && self.decoder.is_some() {
            if self.may_be_utf8 && self.bytes.fill_buf()?.first().is_some_and(|it| !it.is_ascii()) {
                self.settle_encoding()?;
            }
            let Some(decoder) = &mut self.decoder else { break };
            let (mut bytes, text) = (self.bytes.fill_buf()?, self.text.get_mut());
            if self.may_be_utf8 {
                bytes = &bytes[..Encoding::ascii_valid_up_to(bytes)];
            }
            let is_last = bytes.is_empty();
            text.resize(CHUNK, 0);
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(bytes, text, is_last);
            text.truncate(written);
            if let DecoderResult::Malformed(..) = result {
                text.push(MALFORMED);
            } else if is_last {
                self.decoder = None;
            }
            self.text.set_position(0);
            self.bytes.consume(read);
        }
        self.text.read(out)
    }
}
