//! Checks a PDF against the limits. `unpdf` bounds neither the nesting of arrays, which could
//! overflow the stack, nor the size of all the streams together, nor how often forms draw each other.
//!
//! The count of brackets refuses plain cases with a clear message. A crafted file can get past it.

use std::collections::HashMap;

use ncdre_formats::ReadError;
use unpdf::parser::backend::{
    ObjectId, PaintedXObject, PdfBackend, PdfValue, RawBackend, ResourceScope,
};
use unpdf::parser::raw::tokenizer::{dict_get, parse_object};
use unpdf::parser::raw::xref::{XrefEntry, parse_xref_chain, reconstruct};
use unpdf::parser::raw::{PdfObject, stream};

use crate::guard::{MAX_FILE_BYTES, too_deep, too_large};

/// It is this high because brackets are also counted where they are only bytes of an image.
const MAX_DEPTH: usize = 20_000;
/// Parsed, a page's stream takes many times its size.
const MAX_STREAM_BYTES: usize = 32 << 20;
const MAX_FORM_DEPTH: usize = 32;
/// About what the operators take that the parser puts round a form.
const FORM_BYTES: usize = 64;

/// Images are never unpacked, and damage is left for the parser to mend or report.
pub fn check(bytes: &[u8]) -> Result<(), ReadError> {
    check_depth(bytes)?;
    check_streams(bytes)?;
    let Ok(pdf) = RawBackend::load_bytes(bytes) else { return Ok(()) };
    let mut total = 0;
    for page in pdf.pages().into_values() {
        let content = pdf.page_content(page).unwrap_or_default();
        total += drawn_bytes(&pdf, &content, ResourceScope::page(page), 0, &mut HashMap::new())?;
        if total > MAX_FILE_BYTES {
            return Err(too_large("unpacked, the file", MAX_FILE_BYTES));
        }
    }
    Ok(())
}

/// The size of `content` with each form that it draws in its place. `known` has those of the forms so far.
fn drawn_bytes(
    pdf: &RawBackend,
    content: &[u8],
    scope: ResourceScope,
    depth: usize,
    known: &mut HashMap<ObjectId, usize>,
) -> Result<usize, ReadError> {
    // The streams of an encrypted file are first seen here.
    check_depth(content)?;
    if depth > MAX_FORM_DEPTH {
        return Err(too_deep(MAX_FORM_DEPTH));
    }
    let draws = content.len() <= MAX_STREAM_BYTES && content.windows(2).any(|it| it == b"Do");
    let operations =
        if draws { pdf.decode_content(content).unwrap_or_default() } else { Vec::new() };
    let mut counts = HashMap::<_, usize>::new();
    for operation in operations.into_iter().filter(|it| it.operator == "Do") {
        if let Some(PdfValue::Name(name)) = operation.operands.into_iter().next() {
            *counts.entry(name).or_default() += 1;
        }
    }
    let mut total = content.len();
    for (name, count) in counts {
        let Some(PaintedXObject::Form(form)) = pdf.xobject(scope, &name) else { continue };
        if !known.contains_key(&form.id) {
            let (content, scope) =
                (form.content.unwrap_or_default(), ResourceScope::form(scope.page, form.id));
            let bytes = drawn_bytes(pdf, &content, scope, depth + 1, known)?;
            known.insert(form.id, bytes + FORM_BYTES);
        }
        total = total.saturating_add(known[&form.id].saturating_mul(count));
    }
    if total > MAX_STREAM_BYTES {
        Err(too_large("unpacked, a page", MAX_STREAM_BYTES))
    } else {
        Ok(total)
    }
}

fn check_streams(bytes: &[u8]) -> Result<(), ReadError> {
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
