//! What `vary` makes of a labelled document.

use fastrand::Rng;
use ncdre_document::{Document, Entity, Fact, OffsetUnit, Relation, Span, Status};
use ncdre_formats::json;
use ncdre_train::augmentation::{self, Augmentation, Lexicon};

use crate::support::*;

/// Each entity is its type and its spellings, and each fact has one evidence sentence.
fn labelled(
    text: &str,
    entities: &[(&str, &[&str])],
    facts: &[([usize; 2], &str, usize)],
) -> Document {
    let entity = |&(kind, names): &(&str, &[&str])| {
        let span = |name: &&str| {
            let start = text.rfind(name).unwrap();
            Span::new(start, start + name.len())
        };
        Entity::new(kind, names.iter().map(span).collect(), text)
    };
    let fact = |&([head, tail], id, sentence): &([usize; 2], &str, usize)| Fact {
        evidence: vec![sentence],
        ..Fact::confirmed(head, tail, Relation::named(id))
    };
    let (entities, facts) =
        (Some(entities.iter().map(entity).collect()), facts.iter().map(fact).collect());
    Document { entities, facts, done: true, ..Document::new("", text).unwrap() }
}

fn velde() -> Document {
    labelled(
        "Marit Velde was born in Tromsø. Velde joined the Bank of Norway. She left Norway to join a bank.",
        &[
            ("PER", &["Marit Velde", "Velde"]),
            ("LOC", &["Tromsø"]),
            ("ORG", &["Bank of Norway"]),
            ("LOC", &["Norway"]),
        ],
        &[([0, 1], "born", 0), ([0, 2], "employer", 1), ([2, 3], "country", 1)],
    )
}

fn okafor() -> Document {
    labelled(
        "Ngozi Okafor wrote Dusk for Zentra in 1990.",
        &[
            ("PER", &["Ngozi Okafor"]),
            ("MISC", &["Dusk"]),
            ("ORG", &["Zentra"]),
            ("TIME", &["1990"]),
        ],
        &[([1, 0], "author", 0)],
    )
}

fn variants(settings: &str, document: &Document) -> Vec<Document> {
    let (augmentation, both) =
        (serde_json::from_str::<Augmentation>(settings).unwrap(), [velde(), okafor()]);
    let all = Vec::from_iter(&both);
    let lexicon = Lexicon::of(&all);
    (0..300)
        .filter_map(|seed| augmentation.of(document, &all, &lexicon, &mut Rng::with_seed(seed)))
        .collect()
}

fn statements(document: &Document, status: Status) -> Vec<String> {
    let name = |entity: usize| document.entities()[entity].mentions[0].of(&document.text);
    let facts = document.facts.iter().filter(|fact| fact.status == status);
    facts.map(|it| format!("{} {} {}", name(it.head), it.relation.id, name(it.tail))).collect()
}

#[test]
fn any_mix_of_changes_leaves_a_valid_document_with_mentions_on_whole_words() {
    let all = r#"{"negated": 0.5, "cropped": 0.5, "aside": 0.5, "joined": 0.5, "renamed": 0.5}"#;
    let varied = variants(all, &velde());
    assert!(varied.len() > 250);
    for document in varied {
        let read =
            read_documents(json::write_document(&document, OffsetUnit::CodePoints)).remove(0);
        assert_eq!((&read.sentences, &read.facts), (&document.sentences, &document.facts));
        let words = document.raw().words();
        for (mention, _) in document.mentions() {
            let own = &words[mention.overlapping(&words)];
            assert_eq!(
                Span::new(own[0].start, own[own.len() - 1].end),
                mention,
                "{}",
                document.text
            );
        }
    }
}

#[test]
fn a_denial_rejects_the_fact_of_its_sentence_and_no_other() {
    let varied = variants(r#"{"negated": 1}"#, &velde());
    let with =
        |text: &str| varied.iter().find(|it| it.text.contains(text) && it.sentences.len() == 3);
    let unborn = with("Velde was not born in Tromsø.").unwrap();
    assert_eq!(statements(unborn, Status::Rejected), ["Marit Velde born Tromsø"]);
    let jobless = with("Velde did not join the Bank of Norway.").unwrap();
    assert_eq!(statements(jobless, Status::Rejected), ["Marit Velde employer Bank of Norway"]);
    assert_eq!(
        statements(jobless, Status::Confirmed),
        ["Marit Velde born Tromsø", "Bank of Norway country Norway"]
    );
}

#[test]
fn a_sentence_alone_keeps_its_own_facts_and_ignores_those_from_elsewhere() {
    let mut document = velde();
    let sentences = Vec::from_iter(augmentation::sentences(&document));
    assert_eq!(statements(&sentences[0], Status::Confirmed), ["Marit Velde born Tromsø"]);
    assert_eq!(statements(&sentences[1], Status::Confirmed), ["Velde employer Bank of Norway"]);
    assert_eq!(sentences[1].facts[0].evidence, [0]);

    document.facts[1].evidence = vec![2];
    let second = augmentation::sentences(&document).nth(1).unwrap();
    assert_eq!((second.facts, second.ignored_pairs), (vec![], vec![[0, 1]]));
}

#[test]
fn joined_documents_are_unrelated_but_for_the_names_that_they_share() {
    let varied = variants(r#"{"joined": 1}"#, &okafor());
    let both =
        varied.iter().find(|it| it.text == format!("{} {}", velde().text, okafor().text)).unwrap();
    assert_eq!(statements(both, Status::Confirmed)[3..], ["Dusk author Ngozi Okafor"]);
    assert_eq!((&both.facts[3].evidence[..], both.ignored_pairs.len()), (&[3][..], 0));
    let twice = varied.iter().find(|it| !it.text.contains("Velde")).unwrap();
    assert_eq!(twice.ignored_pairs.len(), 2 * 4 * 4);
}

#[test]
fn renaming_keeps_a_surname_in_step_and_places_as_they_are() {
    let varied = variants(r#"{"renamed": 1}"#, &velde());
    assert!(varied.iter().any(|it| !it.text.contains("Velde")));
    for document in varied {
        let names: Vec<_> =
            document.entities().iter().map(|it| texts(&it.mentions, &document)).collect();
        assert!(names[0][0].ends_with(&format!(" {}", names[0][1])), "{}", document.text);
        assert!(names[1] == ["Tromsø"] && names[3] == ["Norway"], "{}", document.text);
        assert_eq!(document.facts, velde().facts);
    }
}
