//! The article of a saved web page, through `rs-trafilatura`.

use ncdre_formats::{Encoding, ReadError, read_text};
use rs_trafilatura::encoding::transcode_to_utf8;
use rs_trafilatura::{ExtractResult, Options, extract_with_options};

use crate::html;
use crate::text::Text;

/// A page is decoded as any text is, or else in the encoding that it declares.
pub fn read(bytes: &[u8], encoding: Option<&'static Encoding>) -> Result<Text, ReadError> {
    let page = read_text(bytes, encoding, html::MAX_BYTES).or_else(|error| {
        let declared = transcode_to_utf8(bytes);
        if declared.contains([char::REPLACEMENT_CHARACTER, '\0']) {
            Err(error)
        } else {
            Ok(declared)
        }
    })?;
    article(&page)
}

pub fn article(page: &str) -> Result<Text, ReadError> {
    html::parse(page)?;
    // By default a long article is cut short. It is better refused, as any long text is.
    let options = Options { max_extracted_len: usize::MAX, ..Options::default() };
    let ExtractResult { content_text, metadata, .. } =
        extract_with_options(page, &options).map_err(|error| error.to_string())?;
    let mut text = Text::default();
    text.add(&content_text);
    if text.text.is_empty() {
        return Err(
            "the page holds no article: if scripts draw it, save it as a complete page".into()
        );
    }
    text.add_field("title", metadata.title.as_deref());
    text.add_field("author", metadata.author.as_deref());
    text.add_field("date", metadata.date.map(|date| date.date_naive().to_string()).as_deref());
    text.add_field("url", metadata.url.as_deref());
    Ok(text)
}
