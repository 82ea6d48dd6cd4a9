//! Checks the zip archive of an Office file against the limits, before a parser gets it.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use ncdre_formats::ReadError;
use quick_xml::Reader;
use quick_xml::events::Event;
use zip::ZipArchive;

use crate::guard::{MAX_FILE_BYTES, too_deep, too_large};

const MAX_DEPTH: usize = 256;

/// `max_xml_bytes` is for the XML parts together. All the parts may take [`MAX_FILE_BYTES`].
pub fn check(bytes: &[u8], max_xml_bytes: usize) -> Result<(), ReadError> {
    if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        let advice = "save it as .docx or .xlsx, with no password";
        return Err(format!("it is encrypted, or in Office's old format: {advice}").into());
    }
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let (mut total, mut xml) = (0_u64, 0_u64);
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let (size, is_xml) = (part.size(), part.name_raw().ends_with(b".xml"));
        total = total.saturating_add(size);
        xml = xml.saturating_add(if is_xml { size } else { 0 });
        if total > MAX_FILE_BYTES as u64 {
            return Err(too_large("unpacked, the file", MAX_FILE_BYTES));
        } else if xml > max_xml_bytes as u64 {
            return Err(too_large("unpacked, its XML", max_xml_bytes));
        }
        let mut contents = BufReader::new(part.take(size + 1));
        if is_xml && is_too_deep(&mut contents) {
            return Err(too_deep(MAX_DEPTH));
        }
        io::copy(&mut contents, &mut io::sink()).map_err(damaged)?;
        if contents.get_ref().limit() == 0 {
            return Err(damaged("a part is larger than the archive says"));
        }
    }
    Ok(())
}

/// An error in the XML is left for the parser to report.
fn is_too_deep(xml: impl BufRead) -> bool {
    let (mut reader, mut buffer, mut depth) = (Reader::from_reader(xml), Vec::new(), 0_usize);
    while depth <= MAX_DEPTH {
        buffer.clear();
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(_)) => depth += 1,
            Ok(Event::End(_)) => depth = depth.saturating_sub(1),
            Ok(Event::Eof) | Err(_) => return false,
            Ok(_) => {}
        }
    }
    true
}

pub fn damaged(cause: impl ToString) -> ReadError {
    format!("it is damaged, or is not what its name says: {}", cause.to_string()).into()
}
