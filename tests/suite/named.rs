//! Relations that are chosen or named at run time, with the bundled model.

use ncdre_document::{Definition, Document, Example, Fact, Relation, Span};
use ncdre_formats::schema_file;
use serde_json::Value;

use crate::support::*;

const DEALS: &str =
    "Corvo Bank acquired Velco in 2019. Ann Lee, who founded Velco, lives in Lisbon.";
const LOANS: &str = r#"
[[relation]]
name = "lent to"
head = ["ORG"]
tail = ["ORG", "PERSON"]
examples = [
  "[head: Corvo Bank] lent $4 million to [tail: Tarnwell Labs].",
  "[tail: Halden Rail] borrowed the money from [head: Norda Credit] in 2020.",
  "[head: Elm Trust] gave [tail: Brackett Steel] a loan for its new mill in Leeds.",
]
counterexamples = ["[head: Corvo Bank] sued [tail: Tarnwell Labs]."]
"#;
const ARTICLE: &str = "Orbel Foods will open a dairy in Galway next spring, its chief executive Mara \
    Quinn said on Monday. To pay for it, Orbel took a loan from Shannon Mutual. The town's other \
    dairy, Tully Farms, did not comment.";

fn only(text: &str, relations: &[&str]) -> Value {
    let options = relations.iter().flat_map(|&name| ["--relation", name]);
    Folder::new().extract(&Vec::from_iter(["--text", text].into_iter().chain(options))).remove(0)
}

fn with_schema(schema: &str, more: &[&str]) -> Ran {
    let arguments = ["extract", "--backend", "cpu", "--schema", "schema.toml", "--text", ARTICLE];
    Folder::new().write("schema.toml", schema).ncdre(&[&arguments[..], more].concat())
}

fn triples(document: &Value) -> Vec<[&str; 3]> {
    let name = |entity: &Value| document["entities"][index(entity)]["name"].as_str().unwrap();
    let facts = items(&document["relations"]).iter();
    facts
        .map(|it| [name(&it["head"]), it["relation"].as_str().unwrap(), name(&it["tail"])])
        .collect()
}

#[test]
fn a_known_name_filters_the_model_s_own_facts() {
    let all = &Folder::new().extract(&["--text", DEALS])[0];
    let founders = items(&all["relations"]).iter().filter(|fact| fact["relation"] == "P112");
    let founders = Vec::from_iter(founders.cloned());
    assert_eq!(founders.len(), 1);
    for name in ["P112", "founded by", "Founder", "was founded by", "founded_by"] {
        assert_eq!(items(&only(DEALS, &[name, "P112"])["relations"]), founders, "{name}");
    }
}

#[test]
fn the_inverse_of_a_known_name_is_read_the_other_way() {
    for (name, head, tail) in [
        ("acquired by", "Velco", "Corvo Bank"),
        ("founded", "Ann Lee", "Velco"),
        ("founder of", "Ann Lee", "Velco"),
    ] {
        let found = only(DEALS, &[name]);
        assert_eq!(triples(&found), [[head, name, tail]]);
        assert_eq!(found["relations"][0]["suggested"], Value::Null);
    }
}

#[test]
fn a_name_that_only_looks_like_an_inverse_is_none() {
    let schema = bundled_model().config.schema();
    let meaning =
        |name| schema.meaning(name).map(|it| (&*schema.relations[it.relation].id, it.reversed));
    assert_eq!(meaning("accused of"), None);
    assert_eq!(meaning("published"), Some(("P123", true)));
}

#[test]
fn a_new_name_gives_suggestions_with_their_clues() {
    let text = "Ann Lee interviewed Tom Reed in Lisbon.";
    let found = only(text, &["interviewed"]);
    assert_eq!(triples(&found)[0], ["Ann Lee", "interviewed", "Tom Reed"]);
    let fact = &found["relations"][0];
    assert_eq!((&fact["suggested"], &fact["label"]), (&true.into(), &"interviewed".into()));
    assert_eq!(fact["clues"][0]["text"], "interviewed");

    let arguments = ["extract", "--backend", "cpu", "--text", text, "--relation", "interviewed"];
    for format in ["table", "csv", "html"] {
        let ran = Folder::new().ncdre(&[&arguments[..], &["--format", format]].concat());
        assert!(ran.succeeded().to_lowercase().contains("suggest"), "{format}");
        assert!(ran.stderr.contains("not trained on \"interviewed\""), "{}", ran.stderr);
    }
}

#[test]
fn a_relation_taught_by_sentences_is_found_in_an_article() {
    let found = &with_schema(LOANS, &["--format", "jsonl"]).json()[0];
    assert_eq!(triples(found), [["Shannon Mutual", "lent to", "Orbel Foods"]]);
    let fact = &found["relations"][0];
    assert_eq!(fact["suggested"], Value::Null);
    assert!(items(&fact["evidence"]).contains(&1.into()));

    let arguments = ["explain", "--backend", "cpu", "--schema", "schema.toml", "--format", "json"];
    let pair = ["--text", ARTICLE, "--head", "Shannon Mutual", "--tail", "Orbel"];
    let folder = Folder::new();
    let explained = folder.write("schema.toml", LOANS).ncdre(&[&arguments[..], &pair].concat());
    let explained = &explained.json()[0];
    let score = items(&explained["scores"]).iter().find(|it| it["relation"] == "lent to").unwrap();
    assert_eq!(score["score"], fact["score"]);
}

#[test]
fn types_limit_the_pairs_and_a_symmetric_fact_comes_once() {
    let schema = "[[relation]]\nname = 'near'\nhead = ['ORG']\ntail = ['ORG']\nsymmetric = true";
    let found = &with_schema(schema, &["--format", "jsonl", "--threshold", "0"]).json()[0];
    let entities = items(&found["entities"]);
    let firms = entities.iter().filter(|entity| entity["type"] == "ORG").count();
    assert!(firms >= 3 && entities.len() > firms);
    assert_eq!(triples(found).len(), firms * (firms - 1) / 2);

    // A decision holds whichever way round it was made.
    let (folder, mut decided) = (Folder::new(), found.clone());
    let fact = &mut decided["relations"][0];
    (fact["head"], fact["tail"]) = (fact["tail"].clone(), fact["head"].clone());
    fact["status"] = "rejected".into();
    folder.write("near.toml", schema);
    folder.write("decided.jsonl", decided.to_string());
    let again = folder.extract(&["decided.jsonl", "--schema", "near.toml", "--threshold", "0"]);
    assert_eq!(items(&again[0]["relations"]).len(), items(&found["relations"]).len());
}

#[test]
fn a_bad_schema_is_refused_with_its_line() {
    for (rest, message) in [
        (
            "name = 'a'\nhead = [\n'ORG',\n'FIRM']",
            "line 5: the relation \"a\": the model has no entity type \"FIRM\"",
        ),
        (
            "name = 'a'\nexamples = ['[head: A] and B']",
            "line 3: the relation \"a\": an example has no [tail: …] mark",
        ),
        ("name = 'a'\nexamples = ['[head: A [tail: B]']", "must hold a name and nothing else"),
        (
            "name = 'a'\n[[relation]]\nname = 'a '",
            "line 4: the relation \"a \": it is defined twice",
        ),
        ("name = 'a'\nexample = []", "line 3: unknown field `example`"),
        ("name = 'a'\nhead = 'ORG'", "line 3: invalid type: string \"ORG\", expected a list"),
        ("name = ' '", "line 2: the relation \" \": its name has no letter"),
        ("name = 'a", "line 2: "),
        ("head = []", "missing field `name`"),
    ] {
        let text = format!("[[relation]]\n{rest}");
        let refusal = schema_file::read(&text, &["ORG".to_owned()]).unwrap_err().to_string();
        assert!(refusal.contains(message), "{refusal}");
    }
    with_schema("", &[]).failed_with("schema.toml: line 1: the schema has no [[relation]]");
    let windows = format!("\u{feff}{}", LOANS.replace('\n', "\r\n"));
    assert_eq!(with_schema(&windows, &[]).succeeded(), with_schema(LOANS, &[]).succeeded());
}

#[test]
fn a_model_without_the_head_takes_only_its_own_relations() {
    let folder = Folder::new();
    folder.write("tiny.ncdre", tiny_model_bytes());
    let arguments = ["extract", "--backend", "cpu", "--model", "tiny.ncdre", "--text", BORN];
    folder.ncdre(&[&arguments[..], &["--relation", "R1"]].concat()).succeeded();
    folder.ncdre(&[&arguments[..], &["--relation", "near"]].concat()).failed_with("only its own");
}

#[test]
fn any_fact_becomes_an_example_that_survives_the_schema_file() {
    let mut random = fastrand::Rng::with_seed(1);
    let words = ["Ada", "[head:", "tail:", "]", "\"é\"", "\\", "ran.", "It\n", "'''", "[x]"];
    for _ in 0..300 {
        let filler = |random: &mut fastrand::Rng| {
            Vec::from_iter((0..random.usize(..6)).map(|_| words[random.usize(..words.len())]))
                .join(" ")
        };
        let text = format!(
            "{} Berg {} Oslo {}",
            filler(&mut random),
            filler(&mut random),
            filler(&mut random)
        );
        let span =
            |name: &str| text.find(name).map(|start| vec![Span::new(start, start + 4)]).unwrap();
        let entities = [("PER", span("Berg")), ("LOC", span("Oslo"))];
        let document = Document::new("a", &text).unwrap().with_entities(entities).unwrap();
        let marked = document.example(&Fact::confirmed(1, 0, Relation::named("r"))).unwrap();

        let definitions = [Definition { examples: vec![marked], ..Definition::named("r") }];
        let read = schema_file::read(&schema_file::write(&definitions), &[]).unwrap();
        assert_eq!(read, definitions);
        let Example { text, mentions } = Example::parse(&read[0].examples[0]).unwrap();
        let names = mentions.map(|spans| Vec::from_iter(spans.iter().map(|span| span.of(&text))));
        assert_eq!(names, [["Oslo"], ["Berg"]]);
    }
}
