//! Other tools' annotations: each odd one costs only itself, and no label is invented.

use ncdre_document::Status;
use ncdre_formats::brat;
use serde_json::{Value, json};

use crate::support::read_documents;
use crate::{assert_says, error, read_with_notices, said, summary};

const TEXT: &str = "Mira Tan left Leeds.";
const READ: [&str; 3] = ["Mira Tan", "Leeds", "0 left 1"];

fn annotation(id: &str, infons: Value, offset: usize, length: usize) -> Value {
    json!({"id": id, "infons": infons, "locations": [{"offset": offset, "length": length}]})
}

fn relation(infons: Value, head: &str, tail: &str) -> Value {
    json!({"infons": infons, "nodes": [{"refid": head}, {"refid": tail}]})
}

fn region(id: &str, start: usize, end: usize) -> Value {
    json!({"id": id, "type": "labels", "value": {"start": start, "end": end, "labels": ["X"]}})
}

#[test]
fn our_own_json_loses_a_bad_entity_with_its_facts_and_renumbers_the_rest() {
    let entity = |start, end| json!({"type": "X", "mentions": [{"start": start, "end": end}]});
    let fact = |head, tail| json!({"head": head, "tail": tail, "relation": "left"});
    let line = json!({"text": TEXT, "entities": [entity(50, 60), entity(0, 8), entity(14, 19)],
        "relations": [fact(0, 1), fact(1, 2), fact(1, 7)]});
    let (documents, notices) = read_with_notices(line.to_string());
    assert_eq!(summary(&documents[0]), READ);
    assert_says(
        &notices,
        "left out 3 annotations that could not be read (the first: the span 50..60",
    );
    let in_tokens = json!({"text": TEXT, "entities": [entity(0, 2), entity(2, 3)]});
    assert_says(&error(in_tokens.to_string()), "2 of 2 spans cut words");
}

#[test]
fn a_file_with_no_relation_at_all_marks_only_entities() {
    let document =
        |id| format!("{id}|t|{TEXT}\n{id}\t0\t8\tMira Tan\tX\ta\n{id}\t14\t19\tLeeds\tX\tb\n");
    let (alone, notices) =
        read_with_notices(format!("# From our lab\n{}{}", document(1), document(2)));
    assert!(alone.iter().all(|it| !it.done && it.has_only_entity_labels()));
    assert_says(&notices, "took 2 documents to mark only entities");
    let related =
        read_documents(format!("{}{}2\tleft\ta\tb\n{}", document(1), document(2), document(3)));
    assert!(related.iter().all(|it| it.done && it.judged.is_none()));
    let done = |others| brat::read("a", TEXT, "T1\tX 0 8\tMira Tan", others).unwrap().document.done;
    assert_eq!([false, true].map(done), [false, true]);
}

#[test]
fn a_gene_variant_is_one_entity_that_a_relation_names_by_some_attributes() {
    let bag = |number| {
        format!(
            "tmVar:p|SUB|V|{number}|E;HGVS:p.V{number}E;VariantGroup:{number};CorrespondingGene:673"
        )
    };
    let file = format!(
        "5|t|V1E, V2E, fog\n5\t0\t3\tV1E\tMutation\t{}\n5\t5\t8\tV2E\tMutation\t{}\n5\t10\t13\tfog\tDisease\tD1\n\
         5\tCause\tCorrespondingGene:673;HGVS:p.V2E\tD1\n",
        bag(1),
        bag(2)
    );
    assert_eq!(summary(&read_documents(file)[0]), ["V1E", "V2E", "fog", "1 Cause 2"]);
}

#[test]
fn bioc_ids_may_be_local_and_types_may_be_values() {
    let class = |value| json!({"type": "org.example.Span", "value": value});
    let passage = |offset: usize, text| {
        json!({"offset": offset, "text": text,
            "annotations": [annotation("1", class("PER"), offset, 3), annotation("2", class("LOC"), offset + 9, 4),
                annotation("3", json!({}), offset, 3), {"id": "4", "infons": {"type": "Topic"}}],
            "relations": [relation(json!({"type": "org.example.Link", "label": "left"}), "1", "2")]})
    };
    let article = json!({"passages": [passage(0, "Ann left York."), passage(15, "Bob left Bath.")],
        "relations": [relation(json!({"type": "met"}), "1", "2")]});
    let (documents, notices) = read_with_notices(article.to_string());
    assert_eq!(summary(&documents[0]), ["Ann", "York", "Bob", "Bath", "0 left 1", "2 left 3"]);
    assert_eq!(documents[0].entities()[1].kind, "LOC");
    assert_says(&notices, "left out 5 annotations");
}

#[test]
fn brat_sets_gaps_and_negations_mean_what_they_say() {
    let text = "red and blue ink, Ann, Bob";
    let annotations = "A1\tNegated R1\nT1\tX 0 3;13 16\tred … ink\nT2\tX 18 21\tAnn\nT3\tX 23 26\tBob\n\
        *\tKnows T1 T2 T3\nR1\tUses Arg1:T2 Arg2:T1\nR2\tUses Arg1:T3 Arg2:T1\nA2\tNegated R2 false\nR3\tUses Arg1:T9 Arg2:T1";
    let parsed = brat::read("a", text, annotations, false).unwrap();
    assert_eq!(summary(&parsed.document)[0], "red and blue ink");
    let statuses: Vec<_> = parsed.document.facts.iter().map(|fact| fact.status).collect();
    assert_eq!(statuses[5..], [Status::Confirmed, Status::Rejected, Status::Confirmed]);
    assert_says(&said(&parsed.notices), "left out 1 annotation that");
}

#[test]
fn label_studio_keeps_the_rest_of_an_odd_task() {
    let arrow = |from, to, labels| json!({"type": "relation", "from_id": from, "to_id": to, "labels": labels});
    let result = json!([
        region("a", 0, 8),
        region("b", 14, 19),
        region("c", 8, 9),
        arrow("a", "b", json!(["left"])),
        arrow("b", "a", json!([]))
    ]);
    let tasks = json!([{"data": {"source": "web", "story": TEXT}, "completions": [{"result": result}]},
        {"data": {"story": "Nothing here."}, "annotations": [{"result": []}]}]);
    let (documents, notices) = read_with_notices(tasks.to_string());
    assert_eq!(summary(&documents[0]), READ);
    assert_eq!(
        (&documents[0].ignored_pairs[..], documents[0].fields[0].text()),
        (&[[1, 0]][..], "web".into())
    );
    assert_says(&notices, "left out 2 annotations");
    assert!(documents.iter().all(|it| it.done && it.entities.is_some()));
    assert_says(
        &error(json!([{"data": {"text": "s3://bucket/a.txt"}}]).to_string()),
        "only the path",
    );
}

#[test]
fn doccano_prodigy_and_spacy_are_read_and_only_people_make_gold() {
    let span = |start, end| json!({"start": start, "end": end, "label": "X"});
    let numbered =
        |id, start, end| json!({"id": id, "start_offset": start, "end_offset": end, "label": "X"});
    let read = |line: &Value| read_documents(line.to_string()).remove(0);
    let doccano = read(&json!({"text": TEXT, "entities": [numbered(4, 0, 8), numbered(5, 14, 19)],
        "relations": [{"from_id": 4, "to_id": 5, "type": "left"}]}));
    let mut task = json!({"text": TEXT, "spans": [span(0, 8)], "answer": "accept",
        "relations": [{"head": 1, "child": 3, "head_span": span(0, 8), "child_span": span(14, 19), "label": "left"}]});
    assert_eq!((summary(&doccano), doccano.done), (READ.map(String::from).into(), true));
    assert_eq!(read(&task), doccano);
    task["answer"] = Value::Null;
    assert!(!read(&task).holds_decisions() && summary(&read(&task)) == READ);
    task["answer"] = json!("reject");
    assert!(!read(&task).holds_decisions() && read(&task).entities.is_none());
    assert!(read(&json!({"data": TEXT, "label": [[0, 8, "X"]]})).has_only_entity_labels());
    let spacy =
        read(&json!({"text": TEXT, "ents": [span(0, 8)], "sents": [{"start": 0, "end": 20}]}));
    assert!(!spacy.holds_decisions() && summary(&spacy) == ["Mira Tan"]);
}

#[test]
fn a_task_that_was_only_classified_is_not_done() {
    let choice = json!({"type": "choices", "value": {"choices": ["news"]}});
    let task = json!([{"data": {"text": TEXT}, "annotations": [{"result": [choice]}]}]);
    let (documents, notices) = read_with_notices(task.to_string());
    assert!(!documents[0].done && documents[0].entities.is_none());
    assert_says(&notices, r#"a result is of the type "choices""#);
}
