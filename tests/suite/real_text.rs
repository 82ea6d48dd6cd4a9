//! Text as people bring it gives what clean text gives.

use ncdre_document::{Document, Prose};
use serde_json::{Value, json};

use crate::support::*;

const CLEAN: &str = "Renée Velde. Renée Velde was born in Bergen on 12 May 1950. \
    She studied under Dr. Jon R. Haugen at the University of Oslo. \
    Velde's opera \"Winter Harbour\" was first staged in the U.S. in 1984.";

fn wrapped(text: &str, width: usize, line_end: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < width => {
                *line += &format!(" {word}")
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines.join(line_end)
}

fn variants() -> Vec<String> {
    let (title, body) = CLEAN.split_once(". ").unwrap();
    let items =
        body.replace(". She", "\n@She").replace(". Velde", "\n@Velde").replace("1984.", "1984");
    let list = |marks: [&str; 3]| {
        format!("{title}\n{}{}", marks[0], items.replacen('@', marks[1], 1).replace('@', marks[2]))
    };
    let mut variants = vec![
        format!("\n\n{title}\n\n\n{body}\n\n"),
        format!("{title}\n{body}"),
        format!("# {title}\r\n{}", wrapped(body, 60, "\r\n")),
        format!("{title}\n{}", wrapped(body, 72, " \n")),
        CLEAN.replace(". She", ".\r\n\r\n\tShe"),
        list(["- "; 3]),
        list(["  • "; 3]),
        list(["* "; 3]),
        list(["a) ", "b) ", "(iii) "]),
        format!("> {title}\n>\n> {}", wrapped(body, 50, "\n>> ")),
        format!(
            "{title}\n=====\n{}",
            body.replace("Renée Velde", "**Renée Velde**")
                .replace("Winter Harbour", "_Winter Harbour_")
                .replace("Oslo", "[Oslo](https://a.example/Oslo_(city))")
        ),
        list(["1. ", "2. ", "3. "]),
        CLEAN
            .replace("1950.", "1950.[1]: 23–25[note 2]")
            .replace("Bergen", "Bergen[3]")
            .replace("Oslo.", "Oslo [citation needed]."),
        CLEAN.replace("of Oslo", "of[12, 13] Oslo").replace("1950. ", "1950.[a]"),
        CLEAN.replace('\'', "’").replace("\"W", "“W").replace('"', "”"),
        CLEAN.replace(' ', "\u{a0}"),
        CLEAN.replace(' ', "  ").replace("Oslo", "\u{1b}[1;32mOslo\u{1b}[0m"),
        CLEAN
            .replace("Ber", "Ber\u{ad}")
            .replace("Univer", "Uni\u{ad}ver\u{ad}\n")
            .replace("Hau", "Hau\u{200b}"),
        format!(
            "<h1>{title}</h1><!-- Jon Holm died in Rome. -->\n<style>p {{ top: 0 }}</style><p class=\"a\">{}</p>",
            body.replace("Bergen", "<a href=\"/Bergen\"><b>Ber</b>gen</a>")
                .replace("Jon ", "Jon&nbsp;")
        ),
        CLEAN.replace('é', "&eacute;").replace('\'', "&#8217;").replace("\"W", "&quot;W"),
        format!(
            "---\nauthor: Eva Lund\n---\n# {title}\n![Tor Vik](a.png)\n\n```sh\necho Rome\n```\n\n{body}"
        ),
        CLEAN.replace("University", "Univer-\nsity").replace("Haugen", "Hau-\r\ngen"),
        CLEAN.replace("1950. ", "1950。"),
        CLEAN.replace('é', "e\u{301}").replace("fi", "ﬁ"),
        format!("🎉 {} 👩‍👩‍👧", CLEAN.replace("Bergen", "Bergen 🇳🇴").replace("Oslo", "Oslo❤️")),
    ];
    variants.extend((20..100).map(|width| wrapped(CLEAN, width, ["\n", "\r\n"][width % 2])));
    variants
}

fn clean(text: &str) -> Document {
    let document = Document::new("", text).unwrap();
    Prose::of(&document).apply(&document)
}

fn sentences(text: &str) -> Vec<String> {
    let document = clean(text);
    let sentences = texts(&document.sentences, &document);
    sentences.iter().map(|sentence| sentence.trim_end_matches(['.', ' ']).to_owned()).collect()
}

#[test]
fn abbreviations_and_initials_end_no_sentence() {
    assert_eq!(
        sentences(CLEAN).iter().map(|sentence| &sentence[..3]).collect::<Vec<_>>(),
        ["Ren", "Ren", "She", "Vel"]
    );
}

#[test]
fn no_sentence_starts_in_lower_case_unless_the_writer_uses_no_capitals() {
    for (text, count) in [
        ("She edits the Norw. Geol. Soc. newsletter in Oslo. It is short.", 2),
        ("Holm et al. (1999) disagreed.", 1),
        ("It fell. iPhones rose. 1990 was worse.", 3),
        ("she left oslo. he stayed.", 2),
    ] {
        assert_eq!(sentences(text).len(), count, "{:?}", sentences(text));
    }
}

#[test]
fn a_name_stops_at_an_address_and_at_a_legal_form() {
    let text = "Write to Ivo Dahl ivo.dahl@tern.example or @IvoDahl. He left Tern Corp. Osprey Mills hired him.";
    let document = Folder::new().extract(&["--text", text]).remove(0);
    let names: Vec<_> = items(&document["entities"]).iter().map(|entity| &entity["name"]).collect();
    assert_eq!(names, ["Ivo Dahl", "Tern Corp.", "Osprey Mills"]);
}

#[test]
fn every_variant_becomes_the_same_prose_and_sentences() {
    for variant in variants() {
        assert_eq!(clean(&variant).text.replace('\n', " "), CLEAN, "{variant:?}");
        assert_eq!(sentences(&variant), sentences(CLEAN), "{variant:?}");
    }
}

#[test]
fn lines_that_were_not_wrapped_stay_apart() {
    for (text, prose) in [
        ("Ada Berg\nJon Velde\nMarit Haugen", "Ada Berg.\nJon Velde.\nMarit Haugen."),
        (
            "The Life and Work of Ada Berg\nAda Berg was born in Oslo.",
            "The Life and Work of Ada Berg.\nAda Berg was born in Oslo.",
        ),
        (
            "Ada Berg was born in the city of Oslo\nShe died in Rome",
            "Ada Berg was born in the city of Oslo.\nShe died in Rome.",
        ),
        ("Members:\n- Ada Berg, who\n  sings\n- Jon", "Members:\nAda Berg, who sings.\nJon."),
        ("Benzo[a]pyrene™ is -5 [sic] © 1990.", "Benzo[a]pyrene™ is -5 [sic] © 1990."),
        ("- She married Jon\n  Holm\n  - Rome\nOslo", "She married Jon Holm.\nRome.\nOslo."),
        ("So 2*3*4 > a_b_c * 2 * 1.", "So 2*3*4 > a_b_c * 2 * 1."),
        ("An Oslo-\nbased co-\nfounder left.", "An Oslo-based co-founder left."),
        ("Ask <Ann Lee> if a < b at AT&T; R&D.", "Ask <Ann Lee> if a < b at AT&T; R&D."),
        ("Notes\n~~~~~\nShe left.\n\n```\nHe came.", "Notes.\nShe left.\nHe came."),
        ("It is by Jean-\nPaul Holm.", "It is by Jean-Paul Holm."),
        (
            "Ada Berg was for years a pilot on Apollo\n11. She was a member until her death aged\n85. It ended.",
            "Ada Berg was for years a pilot on Apollo 11. She was a member until her death aged 85. It ended.",
        ),
    ] {
        assert_eq!(clean(text).text, prose);
    }
}

#[test]
fn every_variant_gives_the_same_facts_with_offsets_into_itself() {
    let texts: Vec<_> =
        [CLEAN.to_owned()].into_iter().chain(variants().into_iter().take(28)).collect();
    let lines: Vec<_> = texts.iter().map(|text| json!({"text": text}).to_string()).collect();
    let documents = Folder::new().write("in.jsonl", lines.join("\n")).extract(&["in.jsonl"]);
    assert!(facts(&documents[0]).contains(&"Renée Velde | place of birth | Bergen".to_owned()));
    let scores = |document: &Value| {
        Vec::from_iter(items(&document["relations"]).iter().map(|fact| number(&fact["score"])))
    };
    for (document, text) in documents.iter().zip(&texts) {
        assert_eq!((&document["text"], facts(document)), (&json!(text), facts(&documents[0])));
        assert_eq!(scores(document), scores(&documents[0]), "{text:?}");
        // Reading it back checks every span against the text.
        let read = &read_documents(document.to_string())[0];
        let mentions = |document: &Document| {
            let clean = Prose::of(document).apply(document);
            Vec::from_iter(clean.mentions().iter().map(|(span, _)| span.of(&clean.text).to_owned()))
        };
        assert_eq!(
            mentions(read),
            mentions(&read_documents(documents[0].to_string())[0]),
            "{text:?}"
        );
    }
}

#[test]
fn a_name_takes_no_full_stop_but_keeps_its_own_dot() {
    let text = "Ada Berg\n\nAda Berg was born in the U.S. She works for Holm Inc.";
    let document = Folder::new().extract(&["--text", text]).remove(0);
    let names: Vec<_> = items(&document["entities"]).iter().map(|entity| &entity["name"]).collect();
    assert_eq!(names, ["Ada Berg", "U.S.", "Holm Inc."]);
}

#[test]
fn text_that_is_mostly_not_english_gets_a_notice() {
    let notice =
        |text: &str| Folder::new().ncdre(&["extract", "--backend", "cpu", "--text", text]).stderr;
    let german =
        "Ada Berg wurde in Oslo geboren und lebte später viele Jahre mit ihrer Familie in München.";
    assert!(notice(german).contains("this looks like German, and the model reads only English"));
    assert!(
        notice("Ада Берг родилась в Осло и много лет жила в Мюнхене.").contains("only English")
    );
    for english in [
        BORN,
        CLEAN,
        "Oslo",
        "Tern's lender, Ivo Dahl, sold Tern. Dahl's sister drives Osprey's vans.",
        "Jean-Luc Dupont directed Le Château des Brumes.",
        &format!("{CLEAN} {CLEAN} {german}"),
    ] {
        assert!(!notice(english).contains("only English"), "{english}");
    }
}

#[test]
fn another_encoding_is_read_when_it_is_named() {
    let folder = Folder::new();
    folder.write("old.txt", b"Ada Berg was born in Troms\xf8.");
    folder.ncdre(&["extract", "old.txt"]).failed_with("old.txt: line 1: this is not UTF-8 text");
    assert_eq!(
        folder.extract(&["old.txt", "--encoding", "latin1"])[0]["text"],
        "Ada Berg was born in Tromsø."
    );
}
