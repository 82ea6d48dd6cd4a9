//! Tells JSON from prose, and finds how its documents are laid out, from the start of a file.

use std::cell::Cell;
use std::fmt;
use std::io::{self, Read};

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::input::HEAD_BYTES;

/// The keys under which a BioC collection lists its documents.
const LIST_KEYS: [&str; 2] = ["documents", "PubTator3"];

/// What is known about an object from its start, which may be cut off anywhere.
#[derive(Default)]
struct Outline {
    keys: usize,
    has_text: bool,
    /// The offset after the key of a list of documents.
    list: Option<usize>,
}

impl Outline {
    fn of(head: &[u8]) -> Self {
        let (mut outline, offset) = (Self::default(), Cell::new(0));
        let mut json = serde_json::Deserializer::from_reader(Counted(head, &offset));
        // An error only ends the search. It is reported when the document is read.
        json.deserialize_map(KeyVisitor(&mut outline, &offset)).ok();
        outline
    }
}

struct KeyVisitor<'a>(&'a mut Outline, &'a Cell<usize>);

impl<'de> Visitor<'de> for KeyVisitor<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Self(outline, offset) = self;
        while let Some(key) = map.next_key::<String>()? {
            outline.keys += 1;
            outline.has_text |= key == "text";
            if LIST_KEYS.contains(&key.as_str()) {
                outline.list.get_or_insert(offset.get());
            }
            map.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}

/// Counts the bytes that serde_json takes, which it does one by one.
struct Counted<'a>(&'a [u8], &'a Cell<usize>);

impl Read for Counted<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(out).inspect(|&count| self.1.update(|offset| offset + count))
    }
}

/// Whether `head` starts an object, or a list of them.
pub fn is_json(head: &[u8]) -> bool {
    let head = head.trim_ascii_start();
    Outline::of(head.strip_prefix(b"[").unwrap_or(head)).keys > 0
}

/// Whether a file's first line is meant as one whole document, even if it is broken.
pub fn is_line(line: &[u8]) -> bool {
    let is_cut = line.len() >= HEAD_BYTES / 2;
    let line = line.trim_ascii();
    let goes_on = !is_cut && line.last().is_some_and(|last| b"{[,:".contains(last));
    // Templates and wiki markup start with a brace too, and so may a remark before some prose.
    let is_markup = line.get(1).is_some_and(|second| b"{|%#".contains(second));
    let is_remark = line.contains(&b'}') && !line.ends_with(b"}");
    let is_meant = Outline::of(line).keys > 0 || !(is_markup || is_remark);
    line.starts_with(b"{") && is_meant && !goes_on && collection_start(line).is_none()
}

/// Where a BioC collection's list starts. A document of our own may have a key of that name too.
pub fn collection_start(head: &[u8]) -> Option<usize> {
    let Outline { list, has_text, .. } = Outline::of(head);
    let list = list.filter(|_| !has_text)?;
    let value = head[list..].trim_ascii_start().strip_prefix(b":")?.trim_ascii_start();
    value.starts_with(b"[").then(|| head.len() - value.len())
}
