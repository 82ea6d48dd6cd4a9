//! Checks a PDF against the limits. `unpdf` bounds neither the nesting of arrays, which could
//! overflow the stack, nor the size of all the streams together.

use ncdre_formats::ReadError;
use unpdf::parser::raw::tokenizer::{dict_get, parse_object};
use unpdf::parser::raw::xref::{XrefEntry, parse_xref_chain, reconstruct};
use unpdf::parser::raw::{PdfObject, stream};

use crate::guard::{MAX_FILE_BYTES, too_deep, too_large};

/// It is this high because brackets are also counted where they are only bytes of an image.
const MAX_DEPTH: usize = 20_000;
/// Parsed, a page's stream takes many times its size.
const MAX_STREAM_BYTES: usize = 32 << 20;

/// Images are never unpacked, and damage is left for the parser to mend or report.
pub fn check(bytes: &[u8]) -> Result<(), ReadError> {
    check_depth(bytes)?;
    let Ok((table, _)) = parse_xref_chain(bytes).or_else(|_| reconstruct(bytes)) else {
        return Ok(());
    };
    let mut total = 0;
    for entry in table.entries.values() {
        let &XrefEntry::Uncompressed(offset) = entry else { continue };
        let Ok((PdfObject::Stream(packed), _)) = parse_object(bytes, offset) else { continue };
        let is = |key: &[u8], name: &[u8]| {
            dict_get(&packed.dict, key).and_then(PdfObject::as_name) == Some(name)
        };
        if is(b"Subtype", b"Image") || is(b"Type", b"EmbeddedFile") {
            continue;
        }
        let contents = match stream::decompress(&packed) {
            Err(error) if error.to_string().contains("decompression bomb") => None,
            Err(_) => continue,
            Ok(contents) => Some(contents).filter(|it| it.len() <= MAX_STREAM_BYTES),
        };
        let contents = contents.ok_or_else(|| too_large("unpacked, a stream", MAX_STREAM_BYTES))?;
        total += contents.len();
        if total > MAX_FILE_BYTES {
            return Err(too_large("unpacked, the file", MAX_FILE_BYTES));
        }
        check_depth(&contents)?;
    }
    Ok(())
}

fn check_depth(bytes: &[u8]) -> Result<(), ReadError> {
    let mut depths = bytes.iter().scan(0_usize, |depth, byte| {
        *depth = match byte {
            b'[' | b'<' => *depth + 1,
            b']' | b'>' => depth.saturating_sub(1),
            _ => *depth,
        };
        Some(*depth)
    });
    if depths.any(|depth| depth > MAX_DEPTH) { Err(too_deep(MAX_DEPTH)) } else { Ok(()) }
}
