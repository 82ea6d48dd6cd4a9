//! Bytes to UTF-8, as a stream.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding};
use flate2::bufread::MultiGzDecoder;

/// Stands for bytes that did not decode. It is never valid UTF-8, so only the document that holds
/// it fails.
const MALFORMED: u8 = 0xff;
const CHUNK: usize = 1 << 16;

/// How files that are often taken for text start.
const SIGNATURES: [(&[u8], &str); 7] = [
    (b"%PDF-", "a PDF"),
    (b"PK\x03\x04", "a Word or other Office document, or a zip archive"),
    (b"\xd0\xcf\x11\xe0", "a Word or other Office document"),
    (b"{\\rtf", "an RTF document"),
    (b"\xfd7zXZ", "an xz archive"),
    (b"BZh91", "a bzip2 archive"),
    (b"\x28\xb5\x2f\xfd", "a Zstandard archive"),
];

pub struct Decoded<'a> {
    bytes: Box<dyn BufRead + 'a>,
    /// `None` after the last byte.
    decoder: Option<Decoder>,
    text: Cursor<Vec<u8>>,
}

impl<'a> Decoded<'a> {
    /// Also gives the encoding in use.
    pub fn new(
        bytes: impl Read + 'a,
        given: &'static Encoding,
    ) -> io::Result<(Self, &'static Encoding)> {
        let (mut opening, mut bytes) = peek(bytes)?;
        if opening.starts_with(&[0x1f, 0x8b]) {
            (opening, bytes) = peek(MultiGzDecoder::new(bytes))?;
        }
        if let Some((_, kind)) = SIGNATURES.iter().find(|(start, _)| opening.starts_with(start)) {
            return Err(io::Error::other(format!("this is {kind}: save it as plain text")));
        }
        let encoding = Encoding::for_bom(&opening).map_or(given, |(encoding, _)| encoding);
        Ok((Self { bytes, decoder: Some(given.new_decoder()), text: Cursor::default() }, encoding))
    }
}

/// The first few bytes, and then all of them.
fn peek<'a>(mut bytes: impl Read + 'a) -> io::Result<(Vec<u8>, Box<dyn BufRead + 'a>)> {
    let mut opening = Vec::new();
    bytes.by_ref().take(5).read_to_end(&mut opening)?;
    Ok((opening.clone(), Box::new(BufReader::new(Cursor::new(opening).chain(bytes)))))
}

impl Read for Decoded<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty() {
            let Some(decoder) = &mut self.decoder else { break };
            let (bytes, text) = (self.bytes.fill_buf()?, self.text.get_mut());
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
