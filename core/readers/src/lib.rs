//! Reads any file that ncdre takes: the formats of [`ncdre_formats`], and also web pages, PDF, Word,
//! Excel and e-mail. `docs/formats.md` states what is read of each, and the limits.

mod archive;
mod guard;
mod html;
mod mail;
mod pdf;
mod text;
mod web;
mod word;
mod workbook;

use std::io::{BufRead, Read};
use std::iter;

use ncdre_formats::{Media, Opened, ReadError, ReadOptions, Records, read_sheets};

pub use guard::PARSER_THREAD;
use guard::{MAX_FILE_BYTES, guarded, read_whole};
use text::Text;

/// The documents in `bytes`, which may be gzipped. The format is told by how they start and by
/// `name`, which is also the id of a file's only text.
///
/// A bad document is an error in its turn, and those after it follow if they can be found. A
/// crafted PDF can overflow the parser's stack, so read untrusted ones in a process of their own.
///
/// ```
/// let mail = "From: Eva Lund <eva@example.com>\nSubject: Ada\n\nShe was born in Oslo.";
/// for record in ncdre_readers::read("ada.eml", mail.as_bytes(), &Default::default()) {
///     let document = record?.document;
///     assert!(document.text.ends_with("She was born in Oslo."));
///     assert_eq!([&document.fields[0].name, &document.fields[0].text()], ["subject", "Ada"]);
/// }
/// # Ok::<(), ncdre_formats::ReadError>(())
/// ```
pub fn read<'a>(name: &str, bytes: impl Read + 'a, options: &ReadOptions) -> Records<'a> {
    match ncdre_formats::open(name, bytes, options) {
        Ok(Opened::Documents(documents)) => documents.read(),
        Ok(Opened::Media(media, bytes)) => read_media(media, name, bytes, options),
        Err(error) => Box::new(iter::once(Err(error))),
    }
}

/// As [`read`], for a file that [`ncdre_formats::open`] has found to be `media`.
pub fn read_media<'a>(
    media: Media,
    name: &str,
    bytes: Box<dyn BufRead + 'a>,
    options: &ReadOptions,
) -> Records<'a> {
    records(media, name, bytes, options).unwrap_or_else(|error| Box::new(iter::once(Err(error))))
}

fn records<'a>(
    media: Media,
    name: &str,
    mut bytes: Box<dyn BufRead + 'a>,
    options: &ReadOptions,
) -> Result<Records<'a>, ReadError> {
    if media == Media::Mail && bytes.fill_buf()?.starts_with(mail::MBOX_START) {
        return Ok(mail::read_mbox(bytes, options.id_prefix(name)));
    }
    let limit = if media == Media::WebPage { html::MAX_BYTES } else { MAX_FILE_BYTES };
    let bytes = read_whole(bytes, limit)?;
    let text: Text = match media {
        Media::WebPage => guarded(|| web::read(&bytes, options.encoding)),
        Media::WebArchive => guarded(|| web::article(&mail::archived_page(&bytes)?)),
        Media::Pdf => guarded(|| pdf::read(&bytes)),
        Media::Word => guarded(|| word::read(bytes)),
        Media::Mail => guarded(|| mail::read(&bytes)),
        Media::Workbook => {
            return Ok(read_sheets(name, guarded(|| workbook::sheets(&bytes))?, options));
        }
    }?;
    Ok(Box::new(iter::once(text.into_record(name))))
}
