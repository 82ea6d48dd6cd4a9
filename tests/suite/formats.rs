//! Words, offsets and the readers, on seeded awkward text.

use ncdre_document::formats::{docred, json};
use ncdre_document::{Clue, Document, Entity, Fact, OffsetUnit, Offsets, Relation, Span, Status};

use crate::support::awkward_text;

fn texts(spans: &[Span], document: &Document) -> Vec<String> {
    spans.iter().map(|span| span.of(&document.text).to_owned()).collect()
}

fn awkward_documents() -> impl Iterator<Item = (Document, fastrand::Rng)> {
    (0..300).map(|seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        (Document::new(seed.to_string(), awkward_text(&mut random, 40)).unwrap(), random)
    })
}

#[test]
fn possessives_and_hyphens_are_words_of_their_own() {
    let document = Document::new("", "Berg’s well-known 3.5 km.").unwrap();
    assert_eq!(
        texts(&document.words(), &document),
        ["Berg", "’s", "well", "-", "known", "3.5", "km", "."]
    );
}

#[test]
fn a_sentence_break_inside_a_mention_is_mended() {
    let mut document = Document::new("", "She joined Wham! The Band in 1990. It split.").unwrap();
    assert_eq!(document.sentences.len(), 3);
    document.entities = Some(vec![Entity::new("ORG", vec![Span::new(11, 25)], &document.text)]);
    document.mend_sentences();
    assert_eq!(
        texts(&document.sentences, &document),
        ["She joined Wham! The Band in 1990.", "It split."]
    );
}

#[test]
fn words_and_sentences_each_hold_all_of_the_text_once() {
    let visible = |text: &str| text.split_whitespace().collect::<String>();
    for (document, _) in awkward_documents() {
        for spans in [document.words(), document.sentences.clone()] {
            assert!(spans.windows(2).all(|pair| pair[0].end <= pair[1].start));
            assert_eq!(visible(&texts(&spans, &document).concat()), visible(&document.text));
        }
    }
}

#[test]
fn offsets_count_as_python_and_javascript_do() {
    for (document, _) in awkward_documents() {
        let text = &document.text;
        let (points, units) =
            (Offsets::new(text, OffsetUnit::CodePoints), Offsets::new(text, OffsetUnit::Utf16));
        let (python, javascript): (Vec<_>, Vec<_>) =
            (text.chars().collect(), text.encode_utf16().collect());
        for word in document.words() {
            assert_eq!(String::from_iter(&python[points.to_units(word)]), word.of(text));
            assert_eq!(
                String::from_utf16(&javascript[units.to_units(word)]).unwrap(),
                word.of(text)
            );
            assert_eq!(units.to_span(units.to_units(word)), Some(word));
        }
    }
}

#[test]
fn a_document_survives_json_lines() {
    for (mut document, mut random) in awkward_documents() {
        let words = document.words();
        let mut word = || *random.choice(&words).unwrap();
        document.entities = Some(
            ["PER", "LOC"]
                .map(|kind| Entity::new(kind, vec![word(), word()], &document.text))
                .into(),
        );
        document.facts = vec![Fact {
            head: 1,
            tail: 0,
            relation: Relation { id: "P1".into(), label: "one".into() },
            passage: Some(document.sentences[0]),
            evidence: vec![0],
            clues: vec![Clue { span: word(), weight: 0.25 }],
            status: random
                .choice([Status::Predicted, Status::Confirmed, Status::Rejected])
                .unwrap(),
            score: random.bool().then(|| random.f32()),
        }];
        document.done = random.bool();
        let line = json::write_document(&document, OffsetUnit::CodePoints);
        assert_eq!(json::read_lines(&line).map(Result::unwrap).collect::<Vec<_>>(), [document]);
    }
}

#[test]
fn bad_json_lines_name_the_line_and_the_cause() {
    let with_mention =
        |span| format!(r#"{{"text": "é b", "entities": [{{"type": "X", "mentions": [{span}]}}]}}"#);
    for (line, cause) in [
        (r#"{"body": "a"}"#.to_owned(), "missing field `text`"),
        (r#"{"text": "a"#.to_owned(), "EOF"),
        (
            r#"{"text": "a", "relations": [{"head": 0, "tail": 1, "relation": "r"}]}"#.to_owned(),
            "names entity 0",
        ),
        (with_mention(""), "has no mention"),
        (with_mention(r#"{"start": 2, "end": 9}"#), "not within the text"),
        (with_mention(r#"{"start": 1, "end": 2}"#), "holds no text"),
        (with_mention(r#"{"start": 0, "end": 2, "text": "é"}"#), "offsets count code points"),
    ] {
        let message =
            json::read_lines(&format!("\n\n{line}")).next().unwrap().unwrap_err().to_string();
        assert!(message.starts_with("line 3") && message.contains(cause), "{message}");
    }
}

#[test]
fn docred_becomes_running_text_with_its_mentions_in_order() {
    let json = r#"[{"title": "T", "sents": [["Ada", " ", "'s", "co", "-", "op", "(", "Oslo", ")", "."], ["Ada", "left"]],
        "vertexSet": [
            [{"sent_id": 1, "pos": [0, 1], "type": "ORG"}, {"sent_id": 0, "pos": [0, 2], "type": "PER"},
             {"sent_id": 0, "pos": [0, 1], "type": "PER"}],
            [{"sent_id": 0, "pos": [7, 8], "type": "LOC"}]],
        "labels": [{"h": 0, "t": 1, "r": "P1", "evidence": [1, 0]}]}]"#;
    let document = docred::read(json).unwrap().remove(0);
    assert_eq!(texts(&document.sentences, &document), ["Ada's co-op (Oslo).", "Ada left"]);
    let mentions = vec![Span::new(0, 3), Span::new(20, 23)];
    assert_eq!(document.entities()[0], Entity { name: "Ada".into(), kind: "PER".into(), mentions });
    assert_eq!((document.done, &document.facts[0].evidence[..]), (true, &[0, 1][..]));

    let message = docred::read(&json.replace("[7, 8]", "[7, 80]")).unwrap_err().to_string();
    assert_eq!(message, r#"document 1 ("T"): sentence 0 has no words at 7..80"#);
}
