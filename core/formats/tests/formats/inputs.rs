//! Files of texts as people have them: tables, JSON with any keys, and what must be refused.

use std::io::{self, Read};

use ncdre_document::{Document, OffsetUnit};
use ncdre_formats::{
    self as formats, Encoding, FORMATS, Format, FormatInfo, ReadOptions, Writer, json,
};
use serde_json::json;

use crate::support::{read_documents, read_records};
use crate::{assert_says, error, read_as, read_with_notices};

const STORY: &str = "Mira Tan, a chemist, left Leeds.";

#[track_caller]
fn documents(name: &str, contents: impl AsRef<[u8]>, options: &ReadOptions) -> Vec<Document> {
    read_as(name, contents, options).into_iter().map(|it| it.unwrap().document).collect()
}

#[track_caller]
fn refusal(name: &str, contents: impl AsRef<[u8]>, options: &ReadOptions) -> String {
    read_as(name, contents, options).remove(0).unwrap_err().to_string()
}

#[test]
fn a_table_gives_a_document_for_each_row_however_it_was_saved() {
    let table =
        format!("ID,desk,story\nk1,Science,\"{STORY}\"\n,Sport,\"Two\nlines of \"\"it\"\".\"\n");
    let expected = documents("a.csv", &table, &ReadOptions::default());
    let rows = expected.iter().map(|it| [it.id.clone(), it.fields[0].text(), it.text.clone()]);
    assert_eq!(
        Vec::from_iter(rows),
        [["k1", "Science", STORY], ["2", "Sport", "Two\nlines of \"it\"."]]
    );
    let parted =
        |delimiter: &str| table.replace(',', delimiter).replace(&format!("{delimiter} "), ", ");
    for (name, saved) in [
        ("stdin", table.clone()),
        ("a.txt", parted("\t")),
        ("a.tsv", parted("\t")),
        ("a.csv", parted(";")),
        ("a.csv", table.replace("story\n", "story,\n").replace("Sport", " Sport")),
        ("a.csv", format!("\u{feff}{table},,\n\n")),
        ("a.csv", format!("Our stories,,\n,,\n{table}")),
        ("a.csv", format!("sep=;\n{}", parted(";"))),
    ] {
        assert_eq!(documents(name, &saved, &ReadOptions::default()), expected, "{saved}");
    }
}

#[test]
fn a_doubtful_table_is_refused_and_prose_with_commas_is_no_table() {
    let usual = ReadOptions::default();
    let two = "lead,rest\nIt rained all day long,It cleared up at night\n";
    assert_says(&refusal("a.csv", two, &usual), r#"only "lead", "rest"; to choose"#);
    let chosen = ReadOptions { text_field: Some("rest".into()), ..usual.clone() };
    assert_eq!(documents("a.csv", two, &chosen)[0].text, "It cleared up at night");
    assert_says(
        &refusal("a.csv", "1,It rained all day\n2,It was dry today", &usual),
        "must name the columns",
    );
    assert_says(&refusal("a.csv", format!("id,text\n1,{STORY}"), &usual), "needs quotes");
    assert_eq!(documents("a.csv", format!("text\n{STORY}"), &usual)[0].text, STORY);
    for prose in ["Hello, Mira\nBye, Tom", "Born\tLeeds\nDied\tthe far side of town", STORY] {
        assert_eq!(read_documents(prose)[0].text, prose);
    }
    let as_text = ReadOptions { format: FormatInfo::named("text"), ..usual };
    assert_eq!(documents("a.csv", two, &as_text)[0].text, two);
}

#[test]
fn the_key_of_the_text_is_found_if_only_one_can_be_meant() {
    for line in [
        json!({"title": "A chemist moves on", "body": STORY}),
        json!({"author": "Sir Tom de la Mare", "section": "People", "story": STORY}),
        json!({"Text": STORY, "body": "Some other long words."}),
        json!({"text": STORY, "sents": [{"start": 0, "end": 32}], "passages": 3}),
    ] {
        assert_eq!(read_documents(line.to_string())[0].text, STORY, "{line}");
    }
    assert_says(&read_with_notices(json!({"story": STORY}).to_string()).1, "in 1 document");
    assert_says(
        &error(json!({"abstract": STORY, "body": STORY}).to_string()),
        r#""abstract", "body""#,
    );
    let lacking = format!("{}\n{}", json!({"body": STORY}), json!({"title": STORY}));
    assert_eq!(error(lacking), r#"line 2: the field "body" is missing"#);
}

#[test]
fn other_fields_and_long_ids_pass_through_as_they_were_written() {
    let line = r#"{"key": 98765432109876543210987, "text": "old", "new": "Rain.", "z": 1.50, "a": {"b":
        [-1]}}"#;
    let options = ReadOptions {
        text_field: Some("new".into()),
        id_field: Some("key".into()),
        ..ReadOptions::default()
    };
    let written = json::write_document(&documents("a", line, &options)[0], OffsetUnit::CodePoints);
    assert!(written.starts_with(r#"{"id":"98765432109876543210987","text":"Rain.","#), "{written}");
    assert!(written.ends_with(r#","input_text":"old","z":1.50,"a":{"b":[-1]}}"#), "{written}");
    let qualified = ReadOptions { qualify_ids: true, ..ReadOptions::default() };
    assert_eq!(documents("b.jsonl", r#"{"text": "a"}"#, &qualified)[0].id, "b.jsonl:1");
}

#[test]
fn other_fields_become_columns_of_csv() {
    let mut line = json!({"text": "A b", "status": "=x", "year": -44, "relations": [{"head": 0, "tail": 0, "relation": "r"}],
        "entities": [{"type": "X", "mentions": [{"start": 0, "end": 1}]}]});
    let mut writer = Writer::new(Format::Csv);
    let table = writer.document(&read_documents(line.to_string())[0]);
    let rows: Vec<_> = table.lines().collect();
    assert!(rows[0].ends_with(r#""evidence","input_status","year""#), "{table}");
    assert!(rows[1].ends_with(r#""'=x",-44"#), "{table}");
    assert_says(&refusal("a.csv", &table, &ReadOptions::default()), "table of facts");
    line["late"] = json!(1);
    writer.document(&read_documents(line.to_string())[0]);
    assert_says(&writer.notices.list()[0].message, "1 field with no column");
}

#[test]
fn an_error_names_its_field_and_no_rust_type() {
    for (line, message) in [
        (json!({"text": 5}), r#"the field "text": found integer `5`, expected a string"#),
        (json!({"text": "a", "id": [1]}), r#"the field "id": it must be a string or a number"#),
        (
            json!({"text": "a", "entities": {}}),
            r#"the field "entities": found an object, expected a list"#,
        ),
        (
            json!({"text": "a", "sentences": ["a"]}),
            r#"the field "sentences[0]": found string "a", expected an object"#,
        ),
        (
            json!({"text": "a", "entities": [{"type": "X", "mentions": [{"start": -1, "end": 1}]}]}),
            r#"the field "entities[0].mentions[0].start": found integer `-1`, expected a whole number, 0 or more"#,
        ),
    ] {
        assert_eq!(error(line.to_string()), format!("line 1: {message}"));
    }
}

/// A pipe whose writer waits for an answer.
struct Waiting;

impl Read for Waiting {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        panic!("the reader waited for more than one line")
    }
}

#[test]
fn any_first_line_of_json_is_answered_with_no_more_input() {
    let spans = r#"{"text": "A b", "spans": [{"start": 0, "end": 1, "label": "X"}], "relations": [], "answer": "accept"}"#;
    for line in [
        "{}",
        "\n{\"text\": \"a\"}",
        "{\"text\": \"a",
        "{\"text\": 1",
        "{'text': 'a'}",
        "{oops",
        spans,
    ] {
        let (line, live) =
            (format!("{line}\n"), ReadOptions { is_live: true, ..Default::default() });
        assert!(formats::read("stdin", line.as_bytes().chain(Waiting), &live).next().is_some());
    }
    for prose in ["{{Infobox person}}\nMira Tan", "{sic} she wrote.", "[1] A note."] {
        assert_eq!(read_documents(prose)[0].text, prose);
    }
}

#[test]
fn what_would_be_misread_as_prose_is_refused_by_name() {
    for (name, contents, kind) in [
        ("a", "<!DOCTYPE HTML>\n<p>Mira left.", "a web page"),
        ("a.xhtml", "<p>Mira left.</p>", "a web page"),
        ("a", "Received: by x\n\tfor y\nMessage-ID: <1@x>\n\nMira left.", "an e-mail"),
        ("a.txt", "From x Mon\r\nSubject: Hi\r\nMIME-Version: 1.0\r\n\r\nTWlyYQ==", "an e-mail"),
        ("a", "12\r\n01:02:03,400 --> 01:02:05,000\r\nMira left.", "subtitles"),
        ("a", "WEBVTT - a talk\n", "subtitles"),
        ("a", "<?xml version='1.0'?><book>Mira left.</book>", "XML other than BioC"),
        ("a.ods", "PK\u{3}\u{4}\u{14}", "spreadsheet, which cannot be read: save it as .xlsx"),
        ("a.DOCX", "PK\u{3}\u{4}\u{14}", "a Word document"),
    ] {
        assert_says(&refusal(name, contents, &ReadOptions::default()), kind);
    }
    for prose in ["From: Tom\nTo: Mira\n\nHello.", "<b>Mira</b> left."] {
        assert_eq!(read_documents(prose)[0].text, prose);
    }
}

#[test]
fn a_named_encoding_does_not_garble_utf8_and_utf16_gets_the_right_advice() {
    let named = |label: &str| ReadOptions {
        encoding: Encoding::for_label(label.as_bytes()),
        ..Default::default()
    };
    let text = format!("{}\nZoë’s café", "Plain words. ".repeat(2000));
    let old = named("latin1").encoding.unwrap().encode(&text).0.into_owned();
    let [little, big] = [u16::to_le_bytes, u16::to_be_bytes]
        .map(|bytes| Vec::from_iter(format!("\n{text}").encode_utf16().flat_map(bytes)));
    for (bytes, label) in [
        (&old[..], "latin1"),
        (text.as_bytes(), "latin1"),
        (text.as_bytes(), "utf-16le"),
        (&big, "utf-16be"),
    ] {
        assert!(documents("a", bytes, &named(label))[0].text.trim() == text, "{label}");
    }
    assert_says(&error(&little), "--encoding utf-16le");
    assert_says(&refusal("a", &big, &named("utf-16le")), "--encoding utf-16be");
}

#[test]
fn what_would_fill_memory_is_refused_and_the_next_line_is_read() {
    let text = "word ".repeat(4000);
    let long = json!({"type": "X", "mentions": [{"start": 0, "end": text.len() - 1}]});
    let overlapping = json!({"text": text, "entities": vec![long; 1700]});
    let records = read_records(format!("{overlapping}\n{{\"text\": \"a\"}}"));
    assert_says(records[0].as_ref().unwrap_err(), "the mentions together are over the limit");
    assert!(records[1].is_ok());
}

#[test]
fn every_format_has_its_own_name_and_extensions() {
    for format in &FORMATS {
        for name in format.extensions.iter().chain([&format.name]) {
            assert_eq!(FormatInfo::named(name).unwrap().title, format.title);
        }
    }
}

#[test]
fn a_text_that_starts_like_a_table_or_json_or_a_web_page_is_one_document() {
    for prose in [
        "|Name|Born|Note|\n|---|---|---|\n|Mira|1950|Mira Tan left Leeds.|\n",
        "Abstract;Notes\nMira Tan left; she came back.\nIt rained.\nIt stopped.\n",
        "Article\t1\nMira Tan left Leeds.\nArticle\t2\n",
        "1,000 people,2,000 dogs\nMira Tan left Leeds,and,came,back\n",
        "{draft}\nMira Tan left Leeds.\n",
        "<Head of state> Mira Tan left Leeds.",
    ] {
        assert_eq!(documents("a.txt", prose, &ReadOptions::default())[0].text, prose);
    }
}

#[test]
fn a_heading_may_have_several_words() {
    for table in [
        format!("id,Text of the article\n1,\"{STORY}\""),
        format!("Our stories\n\nid,text,What did you think\n1,\"{STORY}\",good"),
    ] {
        assert_eq!(documents("a.csv", table, &ReadOptions::default())[0].text, STORY);
    }
}

#[test]
fn a_stray_quote_is_text_in_tsv_and_gets_a_notice_in_csv() {
    let texts = |table: &str| {
        let documents = documents("a.tsv", table, &ReadOptions::default());
        Vec::from_iter(documents.into_iter().map(|it| it.text))
    };
    let speech = ["\"We left, she said.", "It rained.", "\"Hi,\" he said."];
    let rows = String::from_iter(speech.map(|text| format!("7\t{text}\n")));
    assert_eq!(texts(&format!("id\ttext\n{rows}")), speech);
    assert_eq!(texts("id\ttext\n7\t\"Two\n\"\"lines\"\"\"\n8\t\"\"\n"), ["Two\n\"lines\"", ""]);
    let (_, notices) = read_with_notices("id,text\n1,\"We left.\n2,It rained.\n");
    assert_says(&notices, "read 1 row across lines");
}

#[test]
fn an_error_says_what_might_get_the_file_read() {
    for (name, contents, remedy) in [
        ("a", &b"caf\xe9"[..], r#"{"encoding":"windows-1252"}"#),
        ("a", b"\0a\0b\0c", r#"{"encoding":"utf-16be"}"#),
        ("a.csv", b"lead,rest\na b c d,e f g h", r#""text_field""#),
        ("a", br#"{"lead": "a", "rest": "b"}"#, r#""text_field""#),
        ("a", b"%PDF-1.4", r#""readers""#),
    ] {
        let error = read_as(name, contents, &ReadOptions::default()).remove(0).unwrap_err();
        let line = json::write_read_error(&error);
        assert!(
            line.ends_with(&format!(r#""remedy":{remedy}}}"#)) && !line.contains("--"),
            "{line}"
        );
    }
}

#[test]
fn the_xml_of_pubmed_gives_each_article_without_its_apparatus() {
    let article = "<PubmedArticle><PMID>71</PMID><Title>A journal</Title><ArticleTitle>Salt &amp; \
        <i>mice</i></ArticleTitle><AbstractText>It\n  rose.</AbstractText><PMID>9</PMID></PubmedArticle>";
    let set =
        format!("<?xml version='1.0'?>\n<PubmedArticleSet>{article}{article}</PubmedArticleSet>");
    let jats = "<article><front><article-id pub-id-type='pmid'>71</article-id><article-title>Salt \
        &#38; mice</article-title></front><body><p>It rose.</p></body><back><p>Thanks.</p></back></article>";
    let all = [read_documents(&set), read_documents(jats)].concat();
    assert_eq!(
        Vec::from_iter(all.iter().map(|it| [&it.id, &it.text])),
        [["71", "Salt & mice\n\nIt rose."]; 3]
    );
    assert_says(&error(&jats[..jats.len() - 10]), "the rest of the file is not read");
}

#[test]
fn only_the_command_is_told_which_option_overrules_a_guess() {
    let table = &b"year,story\n1931,Ada Berg left Oslo.\n"[..];
    let parsed = ncdre_formats::read("a.csv", table, &Default::default()).next().unwrap().unwrap();
    let plain = "guessed the text's field in 1 document (\"story\")";
    assert_eq!(parsed.notices.list()[0].message, plain);
    assert_eq!(parsed.notices.for_command(), [format!("{plain}; --text-field names another")]);
}
