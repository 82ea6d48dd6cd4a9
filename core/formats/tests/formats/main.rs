//! The tests of reading and writing, which need no model.

mod cleaning;
mod figures;
mod inputs;
mod odd_annotations;
mod readers;
mod round_trips;
mod support;

use ncdre_document::Document;
use ncdre_formats::{Notices, ReadOptions, Record};

use support::{read_records, texts};

fn read_as(name: &str, contents: impl AsRef<[u8]>, options: &ReadOptions) -> Vec<Record> {
    ncdre_formats::read(name, contents.as_ref(), options).collect()
}

/// The documents of a file, and all the notices about them.
#[track_caller]
fn read_with_notices(contents: impl AsRef<[u8]>) -> (Vec<Document>, String) {
    let (mut documents, mut notices) = (Vec::new(), Notices::default());
    for parsed in read_as("file", contents, &ReadOptions::default()) {
        let parsed = parsed.unwrap();
        documents.push(parsed.document);
        notices.merge(parsed.notices, "");
    }
    (documents, said(&notices))
}

fn said(notices: &Notices) -> String {
    notices.list().into_iter().map(|notice| notice.message + "\n").collect()
}

#[track_caller]
fn error(contents: impl AsRef<[u8]>) -> String {
    read_records(contents).into_iter().find_map(Result::err).expect("it should be refused")
}

/// Each entity's mentions, then each fact.
fn summary(document: &Document) -> Vec<String> {
    let entities = document.entities().iter().map(|it| texts(&it.mentions, document).join("+"));
    let facts =
        document.facts.iter().map(|it| format!("{} {} {}", it.head, it.relation.id, it.tail));
    entities.chain(facts).collect()
}

#[track_caller]
fn assert_says(message: &str, part: &str) {
    assert!(message.contains(part), "{part:?} is not in: {message}");
}
