//! Words, sentences and offsets, on seeded awkward text.

use ncdre_document::{Document, Entity, OffsetUnit, Offsets, Prose, Span};

use crate::support::{awkward_text, texts};

fn awkward_documents() -> impl Iterator<Item = Document> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..2000).map(move |parts| Document::new("", awkward_text(&mut random, parts % 50)).unwrap())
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
fn offsets_count_as_python_and_javascript_do() {
    for document in awkward_documents() {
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
fn words_hold_all_of_the_text_once() {
    let visible = |text: &str| text.split_whitespace().collect::<String>();
    for document in awkward_documents() {
        let words = document.words();
        assert!(words.windows(2).all(|pair| pair[0].end <= pair[1].start));
        assert_eq!(visible(&texts(&words, &document).concat()), visible(&document.text));
    }
}

#[test]
fn sentences_are_disjoint_and_hold_every_name() {
    for document in awkward_documents() {
        assert!(document.sentences.windows(2).all(|pair| pair[0].end <= pair[1].start));
        let sentences = texts(&document.sentences, &document);
        assert!(
            sentences.iter().all(|sentence| !sentence.is_empty() && sentence.trim() == sentence)
        );
        assert_eq!(
            sentences.concat().matches("Oslo").count(),
            document.text.matches("Oslo").count()
        );
    }
}

#[test]
fn each_clean_word_leads_back_to_its_own_letters() {
    let letters = |text: &str| {
        text.replace('ﬁ', "fi")
            .replace("[1]", "")
            .replace("&amp;", "")
            .replace(|c: char| !c.is_ascii_alphanumeric(), "")
    };
    for document in awkward_documents() {
        let prose = Prose::of(&document);
        let clean = prose.apply(&document);
        for word in
            clean.words().into_iter().filter(|word| !word.of(&clean.text).contains(['é', '1']))
        {
            let original = prose.original(word).of(&document.text);
            assert_eq!(letters(original), letters(word.of(&clean.text)), "{:?}", document.text);
        }
    }
}

#[test]
fn a_given_mention_keeps_a_word_even_if_it_is_only_noise() {
    for mut document in awkward_documents().take(500) {
        let entity = |&word: &Span| Entity::new("X", vec![word], &document.text);
        document.entities = Some(document.words().iter().map(entity).collect());
        let clean = Prose::of(&document).apply(&document);
        for (mention, _) in clean.mentions() {
            assert!(!mention.of(&clean.text).trim().is_empty(), "{:?}: {mention:?}", document.text);
        }
    }
}
