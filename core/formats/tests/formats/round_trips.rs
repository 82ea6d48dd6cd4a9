//! Seeded awkward documents through each format and back.

use std::collections::{BTreeMap, BTreeSet};

use ncdre_document::{Clue, Document, Entity, Fact, Field, Relation, Span, Status};
use ncdre_formats::{Format, Writer, brat};

use crate::support::{awkward_text, read_documents};
use crate::{assert_says, read_as, said};

const ANNOTATION_FORMATS: [Format; 6] = [
    Format::Docred,
    Format::Pubtator,
    Format::BiocXml,
    Format::BiocJson,
    Format::LabelStudio,
    Format::Brat,
];
/// Names that some format cannot hold as they are, and that must stay apart.
const AWKWARD_NAMES: [&str; 9] =
    ["出生", "死亡", "a b", "a_b", "a|b", "a\tb", "a_x0020_b", "alias", "a [b]"];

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
    document.fields.extend(random.bool().then(|| Field::from_text("url", "x")));
    // Some documents have no fact, and some have facts of only one status.
    let keys = keys.into_iter().take(random.usize(..7));
    for (head, tail, relation) in keys {
        let status =
            random.choice([Status::Predicted, Status::Confirmed, Status::Rejected]).unwrap();
        document.facts.push(Fact {
            passage: Some(document.sentences[0]),
            evidence: vec![random.usize(..document.sentences.len())],
            clues: vec![Clue { span: *random.choice(&words).unwrap(), weight: 0.25 }],
            status,
            suggested: status == Status::Predicted && random.bool(),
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
    writer.opening() + &body + &writer.closing()
}

fn read_back(format: Format, documents: &[Document]) -> Vec<Document> {
    let through_brat = |it: &Document| {
        brat::read(&it.id, &it.text, &Writer::new(format).document(it), false).unwrap().document
    };
    match format {
        Format::Brat => documents.iter().map(through_brat).collect(),
        _ => read_documents(written(format, documents)),
    }
}

fn notices(format: Format, document: &Document) -> String {
    let mut writer = Writer::new(format);
    writer.document(document);
    said(&writer.notices)
}

/// Entities, and facts with their standing, in any order. A mention is where its visible characters
/// are among the text's, since formats may change white space.
fn essence(document: &Document) -> (BTreeSet<String>, BTreeMap<String, &'static str>) {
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
        .map(|it| {
            (
                format!("{} {} {}", entities[it.head], it.relation.id, entities[it.tail]),
                it.standing(),
            )
        })
        .collect();
    (entities.into_iter().collect(), facts)
}

#[test]
fn json_lines_keep_everything() {
    let documents: Vec<_> = (0..300).map(annotated).collect();
    assert_eq!(read_documents(written(Format::JsonLines, &documents)), documents);
}

#[test]
fn every_annotation_format_keeps_entities_facts_standing_and_done() {
    let documents: Vec<_> = (0..300).map(annotated).collect();
    for format in ANNOTATION_FORMATS {
        let read = read_back(format, &documents);
        assert_eq!(read.len(), documents.len());
        for (read, given) in read.iter().zip(&documents) {
            assert_eq!(
                (&read.id, read.done, essence(read)),
                (&given.id, given.done, essence(given)),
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
fn whatever_does_not_come_back_is_reported() {
    for (seed, format) in (0..600).zip(ANNOTATION_FORMATS.into_iter().cycle()) {
        let mut given = annotated(seed);
        if seed % 7 == 0 {
            (given.entities, given.facts) = (Some(Vec::new()), Vec::new());
        }
        let (read, said) = (read_back(format, &[given.clone()]).remove(0), notices(format, &given));
        let scores = |it: &Document| it.standing_facts().filter_map(|fact| fact.score).count();
        let ids = |it: &Document| it.entities().iter().filter(|entity| entity.id.is_some()).count();
        let rejected = given.facts.len() - read.facts.len();
        assert!(given.done || !read.done, "{format:?} {seed}");
        for (is_lost, notice) in [
            (read.done != given.done, "marked done"),
            (rejected > 0, &format!("left out {rejected} rejected fact")),
            (read.fields != given.fields, "other field"),
            (scores(&read) != scores(&given), "score"),
            (ids(&read) != ids(&given), "entity id"),
        ] {
            assert_eq!(said.contains(notice), is_lost, "{format:?} {seed} {notice}: {said}");
        }
        if read.text.trim_end() != given.text.trim_end() {
            assert_says(&said, "white space");
        }
    }
}

#[test]
fn names_and_ids_never_collide() {
    let rename = |(seed, name): (u64, &str)| {
        let mut document = Document { id: name.to_owned(), ..annotated(seed) };
        document.entities.iter_mut().flatten().for_each(|entity| entity.kind = name.to_owned());
        document.facts = AWKWARD_NAMES.map(|id| Fact::confirmed(0, 1, Relation::named(id))).into();
        document
    };
    let documents: Vec<_> = (0..).zip(AWKWARD_NAMES).map(rename).collect();
    for format in ANNOTATION_FORMATS {
        for (read, given) in read_back(format, &documents).iter().zip(&documents) {
            assert_eq!((&read.id, essence(read)), (&given.id, essence(given)), "{format:?}");
        }
    }
}

#[test]
fn a_report_shows_each_fact_once_unless_all_are_asked_for() {
    let mut document = annotated(1);
    document.facts =
        [[0, 1], [1, 0]].map(|[a, b]| Fact::confirmed(a, b, Relation::named("P26"))).into();
    let shown = |shows_all_facts| {
        let mut writer = Writer::new(Format::Html);
        writer.shows_all_facts = shows_all_facts;
        writer.document(&document).matches("<details>").count()
    };
    assert_eq!([false, true].map(shown), [1, 2]);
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
        let suggestions = document.facts.iter().filter(|fact| fact.is_suggestion()).count();
        for format in [Format::Html, Format::Graphml, Format::Csv] {
            assert_eq!(count(format, "suggested"), suggestions, "{format:?}");
        }
    }
}

#[test]
fn a_damaged_file_gives_errors_or_sound_documents() {
    const SCRAPS: [&str; 12] =
        ["0", "9", "99999999999999999999", "-", " ", "\t", "\n", "é", "\"", "[", "_x", ";"];
    let mut random = fastrand::Rng::with_seed(1);
    for format in ANNOTATION_FORMATS.into_iter().chain([Format::JsonLines]) {
        let given = annotated(3);
        let whole: Vec<_> =
            written(format, std::slice::from_ref(&given)).chars().map(String::from).collect();
        for _ in 0..200 {
            let mut damaged = whole.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..damaged.len());
                damaged[at] = random.choice(SCRAPS).unwrap().repeat(random.usize(..2));
            }
            let records = match format {
                Format::Brat => vec![brat::read("a", &given.text, &damaged.concat(), true)],
                _ => read_as("a", damaged.concat(), &Default::default()),
            };
            for parsed in records.into_iter().flatten() {
                parsed.document.check().unwrap();
                written(random.choice(ANNOTATION_FORMATS).unwrap(), &[parsed.document]);
            }
        }
    }
}
