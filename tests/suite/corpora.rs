//! Many documents: streaming, stopping, resuming, and outputs of several files.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Child;

use serde_json::{Value, json};

use crate::support::*;

const EXTRACT: [&str; 5] = ["extract", "--backend", "cpu", "-o", "out.jsonl"];

fn line(id: usize) -> String {
    format!("{}\n", json!({"id": id, "text": format!("Ada Berg was born in {}.", 1900 + id)}))
}

fn names(folder: &Folder, within: &str) -> Vec<String> {
    let entries = fs::read_dir(folder.path(within)).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// A run that has done `count` documents, and waits for more.
fn waiting_run(folder: &Folder, count: usize) -> Child {
    let mut child = folder.command("ncdre", &EXTRACT).spawn().unwrap();
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(String::from_iter((0..count).map(line)).as_bytes())
        .unwrap();
    let journal =
        || fs::read_to_string(folder.path("out.jsonl.partial/journal")).unwrap_or_default();
    while journal().matches('\n').count() < count {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    child
}

fn killed_run(folder: &Folder, count: usize) {
    let mut child = waiting_run(folder, count);
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn a_killed_run_leaves_the_old_output_and_then_goes_on() {
    let (folder, all) = (Folder::new(), String::from_iter((0..6).map(line)));
    let whole = run(
        &mut folder.command("ncdre", &["extract", "--backend", "cpu", "--format", "jsonl"]),
        &all,
    )
    .stdout;
    folder.write("out.jsonl", "old");
    killed_run(&folder, 3);
    assert_eq!(folder.read("out.jsonl"), b"old");

    folder
        .write("bad.txt", b"\xf8")
        .ncdre(&[&EXTRACT[..], &["bad.txt"]].concat())
        .failed_with("not UTF-8");
    fs::remove_file(folder.path("bad.txt")).unwrap();

    // Changes the second of the stored results, and tears the last as a crash would.
    let journal = String::from_utf8(folder.read("out.jsonl.partial/journal")).unwrap();
    let journal = journal.replace("\"name\":\"1901\"", "\"name\":\"changed\"");
    assert!(journal.contains("changed"));
    folder.write("out.jsonl.partial/journal", &journal[..journal.len() - 9]);
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let journal = fs::metadata(folder.path("out.jsonl.partial/journal")).unwrap();
        assert_eq!(journal.permissions().mode() & 0o077, 0);
    }
    let resumed = run(&mut folder.command("ncdre", &EXTRACT), &all);
    assert!(resumed.succeeded().is_empty() && resumed.stderr.contains("going on from"));
    assert_eq!(String::from_utf8(folder.read("out.jsonl")).unwrap(), whole);
    assert_eq!(names(&folder, ""), ["out.jsonl"]);
}

#[test]
fn results_of_other_input_or_other_settings_are_not_reused() {
    for (more, input) in [(&["--clues", "1"][..], line(0)), (&[], line(1))] {
        let folder = Folder::new();
        killed_run(&folder, 2);
        let ran = run(&mut folder.command("ncdre", &[&EXTRACT[..], more].concat()), &input);
        assert!(ran.succeeded().is_empty() && !ran.stderr.contains("going on"), "{}", ran.stderr);
        assert_eq!(read_documents(folder.read("out.jsonl"))[0].text, read_documents(input)[0].text);
    }
}

#[test]
fn two_runs_never_share_an_output() {
    let folder = Folder::new();
    let first = waiting_run(&folder, 1);
    folder
        .ncdre(&[&EXTRACT[..], &["--text", BORN]].concat())
        .failed_with("another run is writing it");
    assert!(first.wait_with_output().unwrap().status.success());
    assert_eq!(read_documents(folder.read("out.jsonl"))[0].id, "0");
}

#[test]
fn each_line_is_answered_as_it_comes_and_a_closed_pipe_ends_the_run_quietly() {
    let folder = Folder::new();
    let mut child = folder
        .command("ncdre", &["extract", "--backend", "cpu", "--format", "jsonl"])
        .spawn()
        .unwrap();
    let (mut input, mut answer) = (child.stdin.take().unwrap(), String::new());
    input.write_all(line(0).as_bytes()).unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut answer).unwrap();
    assert!(answer.contains("date of birth"), "{answer}");
    input.write_all(line(1).as_bytes()).unwrap();
    let ended = child.wait_with_output().unwrap();
    assert!(ended.status.success());
    assert_eq!(String::from_utf8(ended.stderr).unwrap(), "ncdre: running on the CPU\n");
}

#[test]
fn a_document_that_the_model_refuses_is_reported_with_its_line() {
    let gene = json!({"id": "g", "text": "a b", "entities": [{"type": "Gene", "mentions": [{"start": 0, "end": 1}]}]});
    let folder = Folder::new();
    let ran = folder
        .write("in.jsonl", format!("{}{gene}\n{}", line(0), line(1)))
        .ncdre(&["extract", "in.jsonl", "--format", "jsonl"]);
    ran.failed_with(
        "in.jsonl: line 2: the document \"g\": the model does not know the entity type",
    );
    ran.failed_with("1 of 3 documents failed");
    assert_eq!(ran.stdout.lines().count(), 2);
}

#[test]
fn a_brat_folder_reads_back_and_is_never_overwritten() {
    let folder = Folder::new();
    let lines = ["../a", "../a", ""].map(|id| json!({"id": id, "text": BORN}).to_string());
    let to_brat = ["extract", "in.jsonl", "--format", "brat", "-o", "brat/"];
    folder.write("in.jsonl", lines.join("\n")).ncdre(&to_brat).succeeded();
    assert_eq!(
        names(&folder, "brat"),
        [
            "3.ann",
            "3.txt",
            "a-2.ann",
            "a-2.txt",
            "a.ann",
            "a.txt",
            "annotation.conf",
            "visual.conf"
        ]
    );
    assert!(String::from_utf8(folder.read("brat/visual.conf")).unwrap().contains("P26 | spouse\n"));
    folder.ncdre(&to_brat).failed_with("name a new folder");

    let ran = folder.ncdre(&["convert", "brat", "--format", "jsonl"]);
    assert_eq!((ran.json().len(), &ran.stderr[..]), (3, ""));
    assert_eq!(facts(&ran.json()[0]), ["Ada Berg | place of birth | Oslo"]);
    let state = |it: &Value| json!([it["done"], it["relations"][0]["status"]]);
    assert_eq!(state(&ran.json()[0]), json!([null, "predicted"]));
    let checked = folder.ncdre(&["convert", "brat", "--mark-done", "--format", "jsonl"]);
    assert_eq!(state(&checked.json()[0]), json!([true, "confirmed"]));
}

#[test]
fn a_bad_line_on_standard_input_is_answered_too() {
    let folder = Folder::new();
    let arguments = ["extract", "--backend", "cpu", "--format", "jsonl"];
    let mut child = folder.command("ncdre", &arguments).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    let gene =
        r#"{"text": "a", "entities": [{"type": "Gene", "mentions": [{"start": 0, "end": 1}]}]}"#;
    for (line, key) in [(r#"{"text": "a"#, "error"), (gene, "error"), (r#"{"text": "a"}"#, "text")]
    {
        writeln!(input, "{line}").unwrap();
        let answer: Value = serde_json::from_str(&answers.next().unwrap().unwrap()).unwrap();
        assert!(answer[key].is_string(), "{answer}");
    }
    drop(input);
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn only_a_result_is_replaced_without_force() {
    let folder = Folder::new();
    folder.write("in.txt", BORN);
    let done = json!({"text": "a", "entities": [], "done": true}).to_string();
    for (name, contents, cause) in [
        ("done.jsonl", done.as_bytes(), "decisions"),
        ("raw.jsonl", br#"{"text": "Rain."}"#, "source text"),
        ("notes.txt", b"Rain.", "source text"),
        ("old.txt", b"Troms\xf8", "source text"),
        ("texts.csv", b"id,text\n1,Rain.", "source text"),
    ] {
        folder.write(name, contents).ncdre(&["convert", "in.txt", "-o", name]).failed_with(cause);
        assert_eq!(folder.read(name), contents);
        folder.ncdre(&["convert", "in.txt", "-o", name, "--force"]).succeeded();
    }
    folder.ncdre(&["extract", "in.txt", "-o", "facts.jsonl"]).succeeded();
    for name in ["a.txt", "a.jsonl", "a.csv", "a.html", "a.graphml", "a.pubtator", "a.xml"] {
        for _first_and_again in 0..2 {
            folder.ncdre(&["convert", "facts.jsonl", "-o", name]).succeeded();
        }
    }
    let mut permissions = fs::metadata(folder.path("a.csv")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(folder.path("a.csv"), permissions).unwrap();
    folder.ncdre(&["convert", "facts.jsonl", "-o", "a.csv"]).failed_with("read-only");
}

#[test]
fn documents_with_no_id_are_named_after_their_files_if_there_are_several() {
    let folder = Folder::new();
    folder.write("a.jsonl", r#"{"text": "A."}"#).write("b.csv", "text\nB.");
    let documents = folder.ncdre(&["convert", "a.jsonl", "b.csv", "--format", "jsonl"]).json();
    assert_eq!([&documents[0]["id"], &documents[1]["id"]], ["a.jsonl:1", "b.csv:1"]);
}

#[test]
fn the_name_of_the_output_picks_its_format() {
    let folder = Folder::new();
    folder.write("in.txt", BORN).ncdre(&["extract", "in.txt", "-o", "facts.jsonl.gz"]).succeeded();
    assert_eq!(folder.read("facts.jsonl.gz")[..2], [0x1f, 0x8b]);
    for (name, opening) in [
        ("a.csv", "\u{feff}\"document\""),
        ("a.html", "<!doctype"),
        ("a.graphml", "<?xml"),
        ("a.PubTator", "in.txt|t|"),
    ] {
        folder.ncdre(&["convert", "facts.jsonl.gz", "-o", name]).succeeded();
        assert!(folder.read(name).starts_with(opening.as_bytes()), "{name}");
    }
    folder.ncdre(&["convert", "facts.jsonl.gz", "-o", "a.out"]).failed_with("give --format");
    folder.ncdre(&["convert", "a.csv"]).failed_with("cannot be read");
    folder
        .ncdre(&["convert", "facts.jsonl.gz", "--format", "label-studio", "-o", "tasks.json"])
        .succeeded();
    assert!(
        String::from_utf8(folder.read("tasks.config.xml"))
            .unwrap()
            .contains("place of birth [P19]")
    );
}

#[test]
fn files_that_were_not_named_as_output_are_kept() {
    let folder = Folder::new();
    folder.write("in.txt", BORN).write("tasks.config.xml", "mine");
    folder
        .ncdre(&["convert", "in.txt", "--format", "label-studio", "-o", "tasks.json"])
        .succeeded();
    assert_eq!(folder.read("tasks.config.xml"), b"mine");
    if cfg!(target_os = "linux") {
        let mut command = folder.command("ncdre", &["convert", "-o", "in.txt"]);
        let ended = command.stdin(fs::File::open(folder.path("in.txt")).unwrap()).output().unwrap();
        assert_eq!((ended.status.code(), folder.read("in.txt")), (Some(1), BORN.into()));
    }
}

#[test]
fn brat_documents_of_one_name_keep_their_folders() {
    let folder = Folder::new();
    for name in ["a/d", "b/d"] {
        folder.write(&format!("{name}.txt"), BORN).write(&format!("{name}.ann"), "");
    }
    let documents = folder.ncdre(&["convert", "a/d.ann", "b/d.txt", "--format", "jsonl"]).json();
    assert_eq!([&documents[0]["id"], &documents[1]["id"]], ["a/d", "b/d"]);
}

#[test]
fn an_input_with_no_document_does_not_empty_an_output() {
    let folder = Folder::new();
    folder.write("empty.jsonl", "\n").write("out.csv", "old");
    folder.ncdre(&["convert", "empty.jsonl", "-o", "out.csv"]).failed_with("holds no document");
    assert_eq!((folder.read("out.csv"), names(&folder, "").len()), (b"old".into(), 2));
}

#[test]
fn both_programs_complete_their_options() {
    let folder = Folder::new();
    assert!(folder.ncdre(&["completions", "bash"]).succeeded().contains("--find-entities"));
    assert!(folder.trainer(&["completions", "zsh"]).succeeded().contains("--gold"));
}
