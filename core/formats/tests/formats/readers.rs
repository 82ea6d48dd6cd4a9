//! Each format as other tools write it, and as it goes wrong.

use std::io::{self, Read};

use ncdre_document::{Entity, Span, Status};
use ncdre_formats::{self as formats, brat};
use serde_json::json;

use crate::support::{read_documents, read_records, texts};
use crate::{assert_says, error, read_with_notices, said, summary};

#[test]
fn bad_json_lines_name_the_line_and_the_cause() {
    let with_mention =
        |span| format!(r#"{{"text": "é b", "entities": [{{"type": "X", "mentions": [{span}]}}]}}"#);
    for (line, cause) in [
        (r#"{"size": 1}"#.to_owned(), r#"the field "text" is missing"#),
        (r#"{"text": "a"#.to_owned(), "EOF"),
        (with_mention(r#"{"start": 2, "end": 9}"#), "not within the text"),
        (with_mention(r#"{"start": 0, "end": 3, "text": "é"}"#), "offsets count code points"),
    ] {
        let message = error(format!("\n\n{line}"));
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
    let document = read_documents(json).remove(0);
    assert_eq!(texts(&document.sentences, &document), ["Ada's co-op (Oslo).", "Ada left"]);
    let mentions = vec![Span::new(0, 3), Span::new(20, 23)];
    assert_eq!(
        document.entities()[0],
        Entity { name: "Ada".into(), id: None, kind: "PER".into(), mentions }
    );
    assert_eq!((document.done, &document.facts[0].evidence[..]), (true, &[0, 1][..]));

    let (documents, notices) = read_with_notices(json.replace("[7, 8]", "[7, 80]"));
    assert_eq!(summary(&documents[0]), ["Ada+Ada"]);
    assert_says(&notices, "sentence 0 has no words at 7..80");
}

const PUBTATOR: &str = "7|t|Zélarin and gout
7|a|It eased hip and knee pain. Zélarin caused rash, not fog or fog.
7\t0\t7\tZélarin\tChemical\tC1
7\t12\t16\tgout\tDisease\tc|DEL|13_15|
7\t26\t43\thip and knee pain\tDisease\tD2|D3\thip pain|knee pain
7\t45\t52\tZélarin\tChemical\t C1\t
7\t70\t73\tfog\tDisease\t-1
7\t77\t80\tfog\tDisease\t-1
7\tTreat\tC1\tD3\tNovel
7\tBind\tC1\tC1
";

#[test]
fn pubtator_groups_mentions_by_id_and_else_by_spelling() {
    let document = &read_documents(PUBTATOR)[0];
    let pain = "hip and knee pain";
    assert_eq!(
        summary(document),
        ["Zélarin+Zélarin", "gout", pain, pain, "fog+fog", "0 Treat 3", "0 Bind 0"]
    );
    let ids: Vec<_> = document.entities().iter().map(|entity| entity.id.as_deref()).collect();
    assert_eq!(ids, [Some("C1"), Some("c|DEL|13_15|"), Some("D2"), Some("D3"), None]);
    assert_eq!(
        (document.sentences[0].of(&document.text), document.done),
        ("Zélarin and gout", true)
    );
    assert_eq!(
        &read_documents(format!("\u{feff}\n{PUBTATOR}\n\n").replace('\n', "\r\n"))[0],
        document
    );
    assert_eq!(&read_documents(PUBTATOR.replace('\n', "\r"))[0], document);
    assert_eq!(&read_documents(PUBTATOR.replace('\n', " \n"))[0], document);
    let related_whole = &read_documents(PUBTATOR.replace("C1\tD3", "C1\tD2|D3"))[0];
    assert_eq!(summary(related_whole)[2..], [pain, "fog+fog", "0 Treat 2", "0 Bind 0"]);
    assert_eq!(read_documents("8|t|Only a title\n8|a|\n")[0].entities, None);
}

#[test]
fn a_bad_pubtator_line_costs_itself_and_wrong_offsets_cost_their_document() {
    for (from, to, cause) in [
        ("\t12\t16", "\t13\t17", r#"the span 13..17 holds "out ", not "gout""#),
        ("Treat\tC1", "Treat\tC9", r#"a relation names "C9", which no mention has as its id"#),
        ("7\tBind\tC1\tC1", "7 Bind C1 C1", "fields need tabs between them"),
    ] {
        let (documents, notices) = read_with_notices(PUBTATOR.replace(from, to));
        assert_eq!(summary(&documents[0]).len(), 6);
        assert_says(&notices, cause);
    }
    let records = read_records(PUBTATOR.replace("|t|", "|t|On ") + PUBTATOR);
    assert_says(records[0].as_ref().unwrap_err(), r#"line 1: "7": the span 0..7 holds "On Zéla""#);
    assert_eq!(records[1..], [Ok(read_documents(PUBTATOR).remove(0))]);
}

#[test]
fn bioc_offsets_may_count_bytes_or_code_points() {
    let as_xml = |[passage, first, length, second]: [usize; 4]| {
        format!(
            r#"<?xml version="1.0"?><!DOCTYPE collection SYSTEM "BioC.dtd"><collection><source/>
            <document><id>7</id><passage><offset>0</offset><text>Éé &amp; co</text></passage>
            <passage><offset>{passage}</offset><sentence><offset>{passage}</offset><text><![CDATA[Zélarin <3 gout]]></text>
              <annotation id="a"><infon key="type">C</infon><location offset="{first}" length="{length}"/><text>Zélarin</text></annotation>
              <annotation id="b"><infon key="type">D</infon><location offset="{second}" length="4"/><text>gout</text></annotation>
            </sentence></passage>
            <relation id="r"><infon key="type">Treat</infon><node refid="b"/><node refid="a"/></relation>
            </document></collection>"#
        )
    };
    let document = &read_documents(as_xml([8, 8, 7, 19]))[0];
    assert_eq!(document.text, "Éé & co Zélarin <3 gout");
    assert_eq!(summary(document), ["Zélarin", "gout", "1 Treat 0"]);
    assert_eq!(&read_documents(as_xml([10, 10, 8, 22]))[0], document);
    let reversed = as_xml([8, 8, 7, 19]).replace(r#"refid="b""#, r#"refid="b" role="Arg2""#);
    assert_eq!(summary(&read_documents(reversed)[0])[2], "0 Treat 1");
    assert_eq!(&read_documents(as_xml([0, 0, 7, 11]))[0], document);
    assert_says(&error(as_xml([8, 9, 7, 18])), "line 2, document 1: \"7\": the span 9..16 holds");
    assert!(error(as_xml([8, 8, 7, 19]).replace("</collection>", "")).contains("ends before"));
    assert!(error(as_xml([usize::MAX, 8, 7, 19])).contains("over the limit"));
}

#[test]
fn brat_joins_linked_mentions_and_then_equal_ones() {
    let text = "Ada Berg left.\nBerg saw Oslo,\nand Oslo saw Ada\nBerg.";
    let annotations = "T1\tPER 0 8\tAda Berg\nT2\tPER 15 19\tBerg\nT3\tLOC 24 28\tOslo\nT4\tLOC 34 38\tOslo\n\
        T5\tPER 43 46;47 51\tAda Berg\n*\tAlias T1 T2\nR1\tsaw Arg1:T2 Arg2:T3\t\nR2\tsaw Arg2:T4 Arg1:T5\n\
        A1\tNegated T1\n#1\tAnnotatorNotes T1\tcheck\n";
    let expected = ["Ada Berg+Berg+Ada\nBerg", "Oslo+Oslo", "0 saw 1"];
    assert_eq!(summary(&brat::read("a", text, annotations, true).unwrap().document), expected);
    let on_windows =
        brat::read("a", &text.replace('\n', "\r\n"), &annotations.replace('\n', "\r\n"), true);
    assert_eq!(
        summary(&on_windows.unwrap().document),
        expected.map(|line| line.replace('\n', "\r\n"))
    );
    let damaged = brat::read("a", text, &annotations.replace("T3\t", "T3 "), true).unwrap();
    assert_says(&said(&damaged.notices), "line 3 is no brat annotation");
}

#[test]
fn label_studio_gives_what_a_person_submitted_and_else_the_prediction() {
    let region = |id, start, end, text| json!({"id": id, "type": "labels", "value": {"start": start, "end": end, "text": text, "labels": ["X"]}});
    let result = |direction| {
        json!([region("a", 2, 10, "Ada\\nBerg"), region("b", 15, 19, "Oslo"), {"type": "choices", "value": {"choices": ["ok"]}},
            {"type": "relation", "from_id": "a", "to_id": "b", "direction": direction, "labels": ["seen by [P1]"]}])
    };
    let mut task = json!({"id": 3, "data": {"text": "🎉 Ada\nBerg saw Oslo"}, "predictions": [{"result": result("bi")}],
        "annotations": [{"result": result("left")}, {"result": [], "was_cancelled": true}]});
    let submitted = &read_documents(json!([task]).to_string())[0];
    assert_eq!(summary(submitted), ["Ada\nBerg", "Oslo", "1 P1 0"]);
    assert_eq!(
        (&submitted.id[..], submitted.done, &submitted.facts[0].relation.label[..]),
        ("3", true, "seen by")
    );

    task["annotations"] = json!([]);
    let predicted = &read_documents(format!("{:#}", json!([task])))[0];
    assert_eq!(summary(predicted)[2..], ["0 P1 1", "1 P1 0"]);
    assert_eq!((predicted.done, predicted.facts[0].status), (false, Status::Predicted));
}

#[test]
fn a_data_line_gives_its_entities_once_and_only_its_related_pairs() {
    let pair = |label, id, start: usize| {
        format!(
            "{label}\tL2R\tCROSS\t0-1\t2-3\tC1\tZ|Z\tChemical\t0:4\t1:5\t0:1\t{id}\tx\tDisease\t{start}\t{}\t0",
            start + 1
        )
    };
    let line = format!(
        "7\tZ causes gout .|Z spares skin .\t{}\t{}\n",
        pair("1:CID:2", "D1", 2),
        pair("1:NR:2", "D2", 6)
    );
    assert_eq!(summary(&read_documents(&line)[0]), ["Z+Z", "gout", "skin", "0 CID 1"]);
    assert_says(&read_with_notices(line.replace("\t6\t7", "\t6\t70")).1, "no words at 6..70");
}

#[test]
fn json_is_read_however_it_is_laid_out() {
    let [first, second] =
        ["One.", "Two."].map(|text| json!({"id": text, "text": text, "documents": []}));
    let expected = read_documents(format!("{first}\n{second}"));
    assert_eq!(expected.len(), 2);
    for laid_out in [
        format!("{first:#}\n{second:#}"),
        format!("[{first},{second}]"),
        format!("{first}\r{second}\r"),
        format!("{:#}", json!([first, second])),
    ] {
        assert_eq!(read_documents(laid_out), expected);
    }
}

#[test]
fn every_collection_of_a_list_is_read_and_a_lossy_export_is_refused() {
    let collection =
        json!({"source": "", "documents": [{"passages": [{"text": "a"}]}, {"passages": []}]});
    assert_eq!(read_documents(json!([collection, collection]).to_string()).len(), 4);
    assert!(
        error(json!([{"text": "a", "label": [], "annotation_id": 1, "annotator": 1}]).to_string())
            .contains("JSON-MIN")
    );
}

#[test]
fn brat_offsets_may_count_a_byte_order_mark() {
    assert_eq!(
        summary(
            &brat::read("a", "Ada Berg left.", "T1\tPER 1 9\tAda Berg", true).unwrap().document
        ),
        ["Ada Berg"]
    );
}

#[test]
fn one_bad_document_in_a_list_costs_only_itself() {
    let list = b"[{\"text\": \"a\"},\n{\"text\": 5},\n{\"text\": \"\xf8\"},\n{\"text\": \"b\"}";
    let records = read_records(list)
        .into_iter()
        .map(|record| record.map_or_else(|error| error, |document| document.text));
    let starts = [
        "a",
        "line 2, document 2: the field",
        "line 3, document 3: this is not UTF-8",
        "b",
        "line 4: the file ends before",
    ];
    assert_eq!(
        records.zip(starts).filter(|(record, start)| record.starts_with(start)).count(),
        starts.len()
    );
}

#[test]
fn what_is_not_text_is_named() {
    for (bytes, cause) in [
        (&b"%PDF-1.7\n"[..], "this is a PDF"),
        (b"PK\x03\x04\x14", "this is an Office file"),
        (b"\xd0\xcf\x11\xe0\xa1", "this is an Office file"),
        (b"O\0s\0l\0o\0", "UTF-16 with no byte-order mark"),
        (b"Oslo\nTroms\xf8", "line 2: this is not UTF-8 text"),
        (b"\xff\xfeO\0\0\xd8s\0", "this is not UTF-16LE text"),
        (b"\x1f\x8b\x08\0\0", "unexpected end of file"),
    ] {
        assert!(error(bytes).contains(cause), "{}", error(bytes));
    }
}

#[test]
fn endless_input_gives_its_first_documents_and_endless_text_is_refused() {
    let endless = |start: &'static str| {
        formats::read("", start.as_bytes().chain(io::repeat(b' ')), &Default::default())
    };
    for start in [
        "{\"text\": \"a\"}\n",
        "[{\"text\": \"a\"},",
        "{\"source\": \"\", \"documents\": [{\"passages\": [{\"text\": \"a\"}]},",
        "<collection><document><passage><text>a</text></passage></document>",
        "1|t|a\n1|a|\n\n2|t|b\n",
    ] {
        assert_eq!(endless(start).next().unwrap().unwrap().document.text, "a");
    }
    assert!(endless("a").next().unwrap().unwrap_err().cause.contains("over the limit"));
}

#[test]
fn every_collection_of_a_file_is_read() {
    let collection = |id| json!({"documents": [{"id": id, "passages": [{"offset": 0, "text": "A."}]}], "infons": {}});
    let documents =
        read_documents(format!("{}\n{}\n{:#}", collection("a"), collection("b"), collection("c")));
    assert_eq!(Vec::from_iter(documents.iter().map(|it| &it.id)), ["a", "b", "c"]);
    assert_eq!(read_documents(json!({"text": "A.", "annotation_id": 1}).to_string()).len(), 1);
}

#[test]
fn pubannotation_gives_ids_and_rejects_a_negated_relation() {
    let file = r#"{"sourceid": "7", "text": "Salt, or NaCl, harms no mice.",
        "denotations": [{"id": "T1", "span": {"begin": 0, "end": 4}, "obj": "Chemical"},
            {"id": "T2", "span": {"begin": 9, "end": 13}, "obj": "Chemical"},
            {"id": "T3", "span": [{"begin": 21, "end": 23}, {"begin": 24, "end": 28}], "obj": "Species"}],
        "attributes": [{"subj": "T1", "pred": "cui", "obj": "D1"}, {"subj": "T2", "pred": "cui", "obj": "D1"}],
        "relations": [{"id": "R1", "subj": "T2", "pred": "harms", "obj": "T3"}],
        "modifications": [{"id": "M1", "pred": "Negation", "obj": "R1"}]}"#;
    let document = read_documents(file).remove(0);
    assert_eq!(summary(&document), ["Salt+NaCl", "no mice", "0 harms 1"]);
    assert_eq!([&document.id[..], document.facts[0].status.name()], ["7", "rejected"]);
}
