//! E-mail, mbox and MHTML, through `mail-parser`.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};
use std::iter;
use std::rc::Rc;

use mail_parser::mailbox::mbox::MessageIterator;
use mail_parser::{Address, Message, MessageParser, MessagePart, MimeHeaders, PartType};
use ncdre_formats::{Place, ReadError, Records};

use crate::guard::{MAX_FILE_BYTES, guarded, too_large};
use crate::html;
use crate::text::Text;

pub const MBOX_START: &[u8] = b"From ";
/// This also bounds how deep the parts nest.
const MAX_PARTS: usize = 1000;
const PART_HEADER: &[u8] = b"\ncontent-type";

/// The text starts with the main headers, so that the model sees who writes to whom.
pub fn read(bytes: &[u8]) -> Result<Text, ReadError> {
    let message = parse(bytes)?;
    let [from, to, cc] = [message.from(), message.to(), message.cc()].map(|it| it.map(people));
    let date = message.date().filter(|date| date.is_valid()).map(|date| date.to_rfc3339());
    let day = date.as_deref().and_then(|date| date.split('T').next());
    let headers = [
        ("From", from.as_deref()),
        ("To", to.as_deref()),
        ("Cc", cc.as_deref()),
        ("Date", day),
        ("Subject", message.subject()),
    ];
    let line = |(name, value): (_, Option<&str>)| {
        value.filter(|value| !value.is_empty()).map(|value| format!("{name}: {value}\n"))
    };
    let mut text = Text::default();
    text.add(&String::from_iter(headers.into_iter().filter_map(line)));
    if text.text.is_empty() && message.content_type().is_none() && message.message_id().is_none() {
        return Err("it does not start with the headers of an e-mail".into());
    }
    let plain = body(message.text_bodies())?;
    // Some programs send an empty plain text beside the HTML.
    text.add(&if plain.is_empty() { body(message.html_bodies())? } else { plain });
    text.add_field("subject", message.subject());
    text.add_field("from", from.as_deref());
    text.add_field("date", date.as_deref());
    for attachment in message.attachments() {
        let name = format!("{:?}", attachment.attachment_name().unwrap_or("with no name"));
        text.notices.add_case("left out # attachment(s)", 1, name);
    }
    Ok(text)
}

/// A document for each message, with `id_prefix` and its number as its id.
pub fn read_mbox<'a>(bytes: impl BufRead + 'a, id_prefix: String) -> Records<'a> {
    let message_bytes = Rc::new(Cell::new(0));
    let mut messages = MessageIterator::new(BufReader::new(Bounded(bytes, message_bytes.clone())));
    let (mut number, mut ended) = (0, false);
    Box::new(iter::from_fn(move || {
        message_bytes.set(0);
        let message = if ended { None } else { messages.next() }?;
        (number, ended) = (number + 1, message.is_err());
        let record = message
            .map_err(|error| format!("{error}; the rest of the file is not read").into())
            .and_then(|message| guarded(|| read(message.contents())))
            .and_then(|text| text.into_record(&format!("{id_prefix}{number}")));
        Some(Place { line: None, document: Some(number) }.record(record))
    }))
}

/// The HTML of an MHTML file.
pub fn archived_page(bytes: &[u8]) -> Result<String, ReadError> {
    let page = parse(bytes)?.parts.into_iter().find_map(|part| match part.body {
        PartType::Html(page) => Some(page.into_owned()),
        _ => None,
    });
    page.ok_or_else(|| "the archive holds no web page".into())
}

fn parse(bytes: &[u8]) -> Result<Message<'_>, ReadError> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    let mut parts =
        bytes.windows(PART_HEADER.len()).filter(|it| it.eq_ignore_ascii_case(PART_HEADER));
    if parts.nth(MAX_PARTS).is_some() {
        return Err(format!("the message is over the limit of {MAX_PARTS} parts").into());
    }
    let message = MessageParser::new().parse(bytes);
    message.ok_or_else(|| "it does not start with the headers of an e-mail".into())
}

fn body<'a>(parts: impl Iterator<Item = &'a MessagePart<'a>>) -> Result<String, ReadError> {
    let mut body = Text::default();
    for part in parts {
        match &part.body {
            PartType::Text(plain) => body.add(&plain.replace("\r\n", "\n")),
            PartType::Html(page) => body.add(&html::plain_text(page)?),
            _ => {}
        }
    }
    Ok(body.text)
}

fn people(address: &Address) -> String {
    let people = address.iter().filter_map(|person| match (person.name(), person.address()) {
        (Some(name), Some(address)) => Some(format!("{name} <{address}>")),
        (name, address) => name.or(address).map(String::from),
    });
    Vec::from_iter(people).join(", ")
}

/// Fails once the count of bytes, which its owner resets for each message, is over the limit.
struct Bounded<R>(R, Rc<Cell<usize>>);

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.1.get() > MAX_FILE_BYTES {
            return Err(io::Error::other(too_large("the message", MAX_FILE_BYTES)));
        }
        self.0.read(out).inspect(|&count| self.1.update(|total| total + count))
    }
}
