//! Text of any length is read to its end, in bounded pieces.

use std::collections::HashSet;

use ncdre_document::{Document, Entity, MAX_TEXT_BYTES};
use ncdre_kernels::backend::Cpu;
use ncdre_model::ncdre::Token;
use ncdre_model::{ClueForm, Error, Precision, Tokenizer};
use ncdre_pipeline::{Clues, Options, Passage, Pipeline};
use pollster::block_on;

use crate::support::*;

/// Awkward text in which about one word in `rarity` starts a mention; some mentions overlap.
fn marked_text(seed: u64, parts: usize, rarity: usize) -> Document {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut document = Document::new("", awkward_text(&mut random, parts)).unwrap();
    let words = document.words();
    let mut entities = Vec::new();
    for pair in words.windows(2) {
        if random.usize(..rarity) == 0 {
            let span = ncdre_document::Span::new(pair[0].start, pair[random.usize(..2)].end);
            entities.push(Entity::new("PER", vec![span], &document.text));
        }
    }
    document.entities = Some(entities);
    document
}

#[test]
fn windows_keep_each_token_once_with_context_on_both_sides() {
    let config = tiny_model(ClueForm::Normalised).config.encoder;
    let bert = config.init::<Cpu>(&Default::default());
    for tokens in 0..400 {
        let windows = bert.windows(tokens);
        assert!(windows.iter().flat_map(|window| window.kept.clone()).eq(0..tokens));
        for window in windows {
            assert!(window.read.len() + 2 <= config.positions && window.read.end <= tokens);
            assert!(window.kept.start == 0 || window.kept.start >= window.read.start + 5);
            assert!(window.kept.end == tokens || window.kept.end + 5 <= window.read.end);
        }
    }
}

#[test]
fn passages_are_bounded_overlap_and_hold_every_entity() {
    let file = tiny_model(ClueForm::Normalised);
    let tokenizer = Tokenizer::from_json(&file.tokenizer).unwrap();
    for seed in 0..30 {
        let mut document = marked_text(seed, 3000, 1 + seed as usize % 6);
        if seed % 2 == 0 {
            document.sentences.truncate(1);
        }
        let words = tokenizer.words(&document).unwrap();
        let passages = Passage::split(&document, &words, &file.config).unwrap();
        for Passage { input, entities, .. } in &passages {
            assert!(input.tokens.len() <= 384 && entities.len() <= 32);
            let closing = input.tokens.iter().filter(|token| matches!(token, Token::Close(_)));
            assert_eq!(closing.count(), input.mentions.len());
        }
        assert!(passages.windows(2).all(|pair| pair[1].span.start < pair[0].span.end));
        let held: HashSet<_> = passages.iter().flat_map(|passage| &passage.entities).collect();
        assert_eq!(held.len(), document.entities().len());
        let read: usize = passages.iter().map(|passage| passage.words.len()).sum();
        assert!(read <= 4 * words.spans.len(), "{read} words read of {}", words.spans.len());
    }
}

#[test]
fn neighbouring_sentences_share_a_passage_and_little_is_read_twice() {
    let file = tiny_model(ClueForm::Normalised);
    let mut random = fastrand::Rng::with_seed(5);
    let sentence = |_| format!("Ada met {}Oslo. ", "a ".repeat(random.usize(..30)));
    let mut document = Document::new("", String::from_iter((0..300).map(sentence))).unwrap();
    let is_name = |span: &ncdre_document::Span| span.of(&document.text) == "Ada";
    let names = document.words().into_iter().filter(is_name);
    let entities = names.map(|span| Entity::new("PER", vec![span], &document.text)).collect();
    document.entities = Some(entities);
    let words = Tokenizer::from_json(&file.tokenizer).unwrap().words(&document).unwrap();
    let passages = Passage::split(&document, &words, &file.config).unwrap();
    for entity in 1..300 {
        assert!(passages.iter().any(|it| it.local_pair(entity - 1, entity).is_some()), "{entity}");
    }
    let read: usize = passages.iter().map(|passage| passage.words.len()).sum();
    assert!(passages.len() > 10 && 10 * read < 13 * words.spans.len(), "{read} words were read");
}

#[test]
fn each_fact_is_reported_once_with_the_heatmap_of_its_best_passage() {
    let extractor =
        Pipeline::<Cpu>::new(tiny_model(ClueForm::Normalised), Precision::F32, &Default::default())
            .unwrap();
    let options = Options { threshold: 0.0, clues: Clues::All, ..Options::default() };
    let mut reading =
        block_on(extractor.extract(marked_text(7, 1500, 25), options, |_| ())).unwrap();
    let facts = reading.document().facts.clone();
    let distinct: HashSet<_> =
        facts.iter().map(|fact| (fact.head, fact.tail, &fact.relation.id)).collect();
    assert_eq!(distinct.len(), facts.len());
    assert!(facts.iter().map(|fact| fact.passage).collect::<HashSet<_>>().len() > 3);
    for fact in facts.iter().step_by(17) {
        let pair = [fact.head, fact.tail];
        let explained =
            block_on(extractor.explain(&mut reading, pair, Some(&fact.relation.id))).unwrap();
        assert_eq!((explained.passage, &explained.evidence), (fact.passage, &fact.evidence));
        let weights: Vec<_> = explained.words.iter().map(|word| word.weight).collect();
        assert_close(
            "heatmap",
            &weights,
            &Vec::from_iter(fact.clues.iter().map(|clue| clue.weight)),
            1e-5,
        );
        assert_close("sum", &[weights.iter().sum()], &[1.0], 1e-4);
    }
}

#[test]
fn awkward_raw_text_never_fails() {
    let extractor =
        Pipeline::<Cpu>::new(tiny_model(ClueForm::Normalised), Precision::F32, &Default::default())
            .unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    let endless = ["a".repeat(5000), "1,".repeat(1000), "\u{200b}".repeat(50)];
    for text in (0..100).map(|parts| awkward_text(&mut random, parts)).chain(endless) {
        let document = Document::new("", text).unwrap();
        let reading = block_on(extractor.extract(document, Options::default(), |_| ())).unwrap();
        let mentions = reading.document().mentions();
        assert!(mentions.windows(2).all(|pair| pair[0].0.end <= pair[1].0.start));
    }
}

#[test]
fn a_heap_of_mentions_on_one_word_is_refused() {
    let extractor =
        Pipeline::<Cpu>::new(tiny_model(ClueForm::Normalised), Precision::F32, &Default::default())
            .unwrap();
    let mut document = Document::new("", BORN).unwrap();
    document.entities = Some(vec![Entity::new("PER", vec![document.words()[0]], BORN); 5000]);
    assert!(matches!(
        block_on(extractor.read(document, Default::default(), |_| ())),
        Err(Error::CrowdedWord { .. })
    ));
}

#[test]
fn the_bundled_model_reads_to_the_end_and_says_what_is_too_far_apart() {
    let filler = "The weather stayed mild, and little else happened. ".repeat(130);
    let folder = Folder::new();
    folder.write(
        "long.txt",
        format!("{BORN} {filler} Jonas Weber is a painter who was born in Vienna."),
    );
    let found = facts(&folder.extract(&["long.txt"])[0]);
    assert!(found.contains(&"Ada Berg | place of birth | Oslo".to_owned()), "{found:?}");
    let at_the_end =
        ["explain", "long.txt", "--head", "Jonas Weber", "--tail", "Vienna", "--format", "json"];
    assert_eq!(folder.ncdre(&at_the_end).json()[0]["scores"][0]["label"], "place of birth");
    let explained =
        folder.ncdre(&["explain", "long.txt", "--head", "Ada Berg", "--tail", "Vienna"]);
    assert!(explained.succeeded().contains("Too far apart to score"));
}

#[test]
fn text_past_the_limit_is_refused() {
    Folder::new()
        .write("huge.txt", "a ".repeat(MAX_TEXT_BYTES / 2 + 1))
        .ncdre(&["extract", "huge.txt"])
        .failed_with("over the limit of 2000000 bytes");
}
