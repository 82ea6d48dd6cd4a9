//! Seeded awkward documents through each format and back.

use std::collections::BTreeSet;

use ncdre_document::{Clue, Document, Entity, Fact, Relation, Span, Status};
use ncdre_formats::{Format, Writer, brat};

use crate::support::{awkward_text, read_documents};

/// Mentions overlap, run over line breaks and are spelt alike; ids repeat and hold separators.
fn annotated(seed: u64) -> Document {
    let mut random = fastrand::Rng::with_seed(seed);
    let text = awkward_text(&mut random, 30) + "Oslo Oslo" + &awkward_text(&mut random, 10);
    let mut document = Document::new(format!("d{seed}"), text).unwrap();
    let words = document.words();
    let mut spans: Vec<_> = words
        .windows(2)
        .map(|pair| Span::new(pair[0].start, pair[random.usize(..2)].end))
        .collect();
    random.shuffle(&mut spans);
    let mut entities = Vec::new();
    for _ in 0..5 {
        let mentions = spans.split_off(spans.len() - random.usize(1..3));
        let id = random
            .choice([None, None, Some("D1"), Some("MESH:D2"), Some("1,2"), Some("c|SUB|G")])
            .unwrap();
        let entity = Entity::new(random.choice(["PER", "LOC"]).unwrap(), mentions, &document.text);
        entities.push(Entity { id: id.map(String::from), ..entity });
    }
    document.entities = Some(entities);
    let keys: BTreeSet<_> =
        (0..6).map(|_| (random.usize(..5), random.usize(..5), random.u8(..2))).collect();
    document.done = random.bool();
    for (head, tail, relation) in keys {
        document.facts.push(Fact {
            passage: Some(document.sentences[0]),
            evidence: vec![random.usize(..document.sentences.len())],
            clues: vec![Clue { span: *random.choice(&words).unwrap(), weight: 0.25 }],
            status: random
                .choice([Status::Predicted, Status::Confirmed, Status::Rejected])
                .unwrap(),
            score: random.bool().then(|| random.f32()),
            ..Fact::confirmed(
                head,
                tail,
                Relation { id: format!("P{relation}"), label: "<a & b>".into() },
            )
        });
    }
    document
}

fn written(format: Format, documents: &[Document]) -> String {
    let mut writer = Writer::new(format);
    let body: String = documents.iter().map(|document| writer.document(document)).collect();
    writer.opening() + &body + writer.closing()
}

/// Entities and facts in any order. A mention is where its visible characters are among the text's,
/// since formats may change white space.
fn essence(document: &Document) -> (BTreeSet<String>, BTreeSet<String>) {
    let place =
        |offset: usize| document.text[..offset].chars().filter(|c| !c.is_whitespace()).count();
    let entity = |entity: &Entity| {
        let mentions: Vec<_> =
            entity.mentions.iter().map(|span| place(span.start)..place(span.end)).collect();
        format!("{} {mentions:?}", entity.kind)
    };
    let entities: Vec<_> = document.entities().iter().map(entity).collect();
    let facts = document.facts.iter().filter(|fact| fact.status != Status::Rejected);
    let facts = facts
        .map(|fact| format!("{} {} {}", entities[fact.head], fact.relation.id, entities[fact.tail]))
        .collect();
    (entities.into_iter().collect(), facts)
}

#[test]
fn json_lines_keep_everything() {
    let documents: Vec<_> = (0..300).map(annotated).collect();
    assert_eq!(read_documents(written(Format::JsonLines, &documents)), documents);
}

#[test]
fn every_annotation_format_keeps_entities_and_facts() {
    let documents: Vec<_> = (0..300).map(annotated).collect();
    for format in [
        Format::Docred,
        Format::Pubtator,
        Format::BiocXml,
        Format::BiocJson,
        Format::LabelStudio,
        Format::Brat,
    ] {
        let through_brat = |it: &Document| {
            brat::read(&it.id, &it.text, &Writer::new(format).document(it)).unwrap()
        };
        let read = match format {
            Format::Brat => documents.iter().map(through_brat).collect(),
            _ => read_documents(written(format, &documents)),
        };
        assert_eq!(read.len(), documents.len());
        for (read, given) in read.iter().zip(&documents) {
            assert_eq!(
                (&read.id, essence(read)),
                (&given.id, essence(given)),
                "{format:?}: {:?}",
                given.text
            );
            if !matches!(format, Format::Docred | Format::Pubtator) {
                let barred = if format == Format::BiocXml { "\u{fffd}" } else { "\u{1b}" };
                assert_eq!(read.text, given.text.replace('\u{1b}', barred), "{format:?}");
            }
            if format != Format::Docred {
                let has_id = |document: &Document| {
                    document.entities().iter().any(|it| it.id.as_deref() == Some("D1"))
                };
                assert_eq!(has_id(read), has_id(given), "{format:?}");
            }
        }
    }
}

#[test]
fn bioc_and_label_studio_tell_predictions_from_finished_work() {
    for format in [Format::BiocXml, Format::BiocJson, Format::LabelStudio] {
        for (done, status) in [(true, Status::Confirmed), (false, Status::Predicted)] {
            let mut document = Document { done, ..annotated(1) };
            document.facts.iter_mut().for_each(|fact| fact.status = status);
            let read = read_documents(written(format, &[document])).remove(0);
            assert_eq!(
                (read.done, read.facts[0].status, &read.facts[0].relation.label[..]),
                (done, status, "<a & b>")
            );
        }
    }
}

#[test]
fn a_document_with_no_annotations_comes_back_with_none() {
    let documents =
        ["Plain text. No more.", "One", ""].map(|text| Document::new("a", text).unwrap());
    for format in
        [Format::Docred, Format::Pubtator, Format::BiocXml, Format::BiocJson, Format::LabelStudio]
    {
        assert_eq!(read_documents(written(format, &documents)), documents, "{format:?}");
    }
}

#[test]
fn markup_and_formulas_stay_text() {
    let hostile = "=cmd|'x'!A1\"><script>&\u{1b}";
    let mut document = Document::new(hostile, format!("{hostile} @a")).unwrap();
    document.sentences = vec![Span::new(0, document.text.len())];
    let entity = |span| Entity {
        id: Some(hostile.into()),
        ..Entity::new(hostile, vec![span], &document.text)
    };
    document.entities = Some(vec![
        entity(Span::new(0, hostile.len())),
        entity(Span::new(hostile.len() + 1, hostile.len() + 3)),
    ]);
    document.facts =
        vec![Fact { evidence: vec![0], ..Fact::confirmed(0, 1, Relation::named(hostile)) }];
    let mut tasks = Writer::new(Format::LabelStudio);
    tasks.document(&document);
    let pages = [Format::Html, Format::Graphml, Format::BiocXml]
        .map(|format| written(format, &[document.clone()]));
    for markup in pages.iter().chain([&tasks.configuration()[0].1]) {
        assert!(markup.contains("&quot;&gt;&lt;script&gt;&amp;\u{fffd}"), "{markup}");
        assert!(!markup.contains("<script") && !markup.contains('\u{1b}'), "{markup}");
    }
    let cell = "\"'=cmd|'x'!A1\"\"><script>&\u{fffd}\"";
    let evidence = cell.replace('\u{fffd}', "\u{fffd} @a");
    let row =
        [cell, cell, cell, cell, cell, "\"'@a\"", cell, "\"\"", "\"confirmed\"", "\"\"", &evidence];
    assert_eq!(written(Format::Csv, &[document]).lines().nth(1).unwrap(), row.join(","));
}

#[test]
fn any_document_can_be_reported() {
    for document in (0..300).map(annotated) {
        let facts = essence(&document).1.len();
        let count =
            |format, part| written(format, std::slice::from_ref(&document)).matches(part).count();
        assert_eq!(
            [
                count(Format::Html, "<details>"),
                count(Format::Graphml, "<edge "),
                count(Format::Csv, "\n") - 1
            ],
            [facts; 3]
        );
    }
}
