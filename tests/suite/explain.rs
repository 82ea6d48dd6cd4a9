//! `ncdre explain`, with the bundled model.

use serde_json::json;

use crate::support::*;

fn explain(text: &str, head: &str, tail: &str, more: &[&str]) -> Ran {
    let arguments = ["explain", "--backend", "cpu", "--text", text, "--head", head, "--tail", tail];
    Folder::new().ncdre(&[&arguments[..], more].concat())
}

#[test]
fn the_heatmap_is_the_one_that_extract_gives() {
    let explained = &explain(BORN, "ada berg", "Oslo", &["--format", "json"]).json()[0];
    let fact = &Folder::new().extract(&["--text", BORN, "--clues", "all"])[0]["relations"][0];
    let weights =
        |words| items(words).iter().map(|word| number(&word["weight"])).collect::<Vec<_>>();
    assert_close("weights", &weights(&explained["words"]), &weights(&fact["clues"]), 1e-5);
    assert_close(
        "score",
        &[number(&explained["scores"][0]["score"])],
        &[number(&fact["score"])],
        1e-5,
    );
    assert_eq!(items(&explained["scores"]).len(), 131);
    let in_mention = items(&explained["words"]).iter().map(|word| word["in_mention"] == true);
    assert!(in_mention.eq([true, true, false, false, false, true, false]));
}

#[test]
fn the_terminal_view_marks_the_evidence() {
    let ran = explain(&format!("It rained all day. {BORN}"), "Ada Berg", "Oslo", &[]);
    assert!(ran.succeeded().starts_with("Ada Berg → Oslo\nplace of birth "), "{}", ran.stdout);
    assert!(ran.stdout.contains(&format!("\n  It rained all day.\n> {BORN}\n")), "{}", ran.stdout);
    let rows = ran.stdout.lines().skip_while(|line| !line.starts_with("CLUE")).skip(1);
    let mut heaviest = Vec::from_iter(rows.take(2).filter_map(|row| row.split(' ').next()));
    heaviest.sort_unstable();
    assert_eq!(heaviest, ["born", "in"], "{}", ran.stdout);
}

#[test]
fn a_pair_with_no_fact_is_explained_too() {
    assert!(explain(BORN, "#1", "#0", &[]).succeeded().starts_with("Oslo → Ada Berg\nNo fact."));
}

#[test]
fn a_wrong_name_gets_the_list_of_entities() {
    explain(BORN, "Ada Berg", "Rome", &[]).failed_with("the text has #0 Ada Berg, #1 Oslo");
    explain(BORN, "Oslo", "Oslo", &[]).failed_with("two different entities");
    explain("", "Ada Berg", "Oslo", &[]).failed_with("the text names no entity");
}

#[test]
fn one_of_several_documents_is_chosen_by_id_and_markup_stays_text() {
    let marked_up = json!({"id": "b", "text": "A & <b> B", "entities": [
        {"name": "</text><script>", "type": "PER", "mentions": [{"start": 0, "end": 1}]},
        {"type": "PER", "mentions": [{"start": 8, "end": 9}]}]});
    let folder = Folder::new();
    folder.write("in.jsonl", format!("{}\n{marked_up}", json!({"id": "a", "text": BORN})));
    let arguments = ["explain", "in.jsonl", "--head", "A", "--tail", "B"];
    folder.ncdre(&arguments).failed_with("choose one with --id");
    for (name, opening) in [("out.svg", "<svg "), ("out.html", "<!doctype html>")] {
        folder.ncdre(&[&arguments[..], &["--id", "b", "-o", name]].concat()).succeeded();
        let picture = String::from_utf8(folder.read(name)).unwrap();
        assert!(picture.starts_with(opening) && picture.contains("&lt;/text&gt;&lt;script&gt;"));
        assert!(picture.contains(">&amp;</text>") && !picture.contains("<script"));
    }
}
