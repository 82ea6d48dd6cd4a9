//! The text layer of a PDF, through `unpdf`.

mod limits;

use std::ops::ControlFlow;

use ncdre_document::{MAX_TEXT_BYTES, TextTooLong};
use ncdre_formats::ReadError;
use unpdf::model::Page;
use unpdf::{Error, PageStreamOptions, ParseEvent, PdfParser};

use crate::archive::damaged;
use crate::text::Text;

/// Before one of these, a hyphen and a space are as they were written: "pre- and post-war".
const CONJUNCTIONS: [&str; 3] = ["and ", "or ", "to "];
const PARTLY_READ: &str = "could not read all the text of # page(s)";

pub fn read(bytes: &[u8]) -> Result<Text, ReadError> {
    limits::check(bytes)?;
    let (mut text, mut has_images) = (Text::default(), false);
    let parser = PdfParser::from_bytes(bytes).map_err(failure)?;
    let options = PageStreamOptions { parallel: false, ..Default::default() };
    let quality = parser.for_each_page(options, |event| {
        match event {
            ParseEvent::PageParsed(page) => {
                has_images |= page.image_op_count > 0;
                add_page(&mut text, &page);
            }
            ParseEvent::PageFailed { page, .. } => {
                text.notices.add_case(PARTLY_READ, 1, format!("page {page}"))
            }
            _ => {}
        }
        if text.text.len() > MAX_TEXT_BYTES {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    let quality = quality.map_err(failure)?;
    text.notices.add("found pages missing from # damaged PDF(s)", quality.pages_incomplete.into());
    if text.text.len() > MAX_TEXT_BYTES {
        Err(TextTooLong.into())
    } else if !text.text.is_empty() {
        Ok(text)
    } else if has_images || quality.is_scan_pdf {
        Err("this PDF is a scan, with no text layer: add one with OCR, as ocrmypdf does".into())
    } else {
        Err("this PDF has no text layer that can be read: if it shows text, add one with OCR"
            .into())
    }
}

fn add_page(text: &mut Text, page: &Page) {
    let (words, place) = (page.plain_text(), format!("page {}", page.number));
    if page.suppressed_text_runs + page.undecodable_content_streams > 0 {
        text.notices.add_case(PARTLY_READ, 1, place);
    } else if words.trim().is_empty() && page.image_op_count > 0 {
        text.notices.add_case("left out # page(s) with images and no text layer", 1, place);
    }
    text.add(&with_breaks_after_hyphens(&words));
}

/// The parser joins a paragraph's lines with spaces. Where one ended in a hyphen the break is put
/// back, so that the clean copy joins the word, as it does in any text.
fn with_breaks_after_hyphens(words: &str) -> String {
    let mut text = String::with_capacity(words.len());
    for part in words.split_inclusive("- ") {
        let is_broken = text.strip_suffix("- ").is_some_and(|it| it.ends_with(char::is_alphabetic))
            && part.starts_with(char::is_alphabetic)
            && !CONJUNCTIONS.iter().any(|word| part.starts_with(word));
        if is_broken {
            text.pop();
            text.push('\n');
        }
        text += part;
    }
    text.replace("\u{ad} ", "\u{ad}")
}

fn failure(error: Error) -> ReadError {
    match error {
        Error::Encrypted | Error::InvalidPassword => {
            "this PDF is encrypted: save a copy with no password, as `qpdf --decrypt` does".into()
        }
        _ => damaged(error),
    }
}
