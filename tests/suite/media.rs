//! Web pages, PDF, Word, Excel and e-mail, through the command.

#[path = "../../core/readers/tests/readers/files.rs"]
mod files;

use crate::support::{Folder, facts};

#[test]
fn a_folder_with_one_text_in_every_format_gives_the_same_facts_for_each() {
    let folder = Folder::new();
    let expected = folder.extract(&["--text", &files::STORY.join("\n\n")]).remove(0);
    assert!(facts(&expected).len() > 2);
    let saved = files::story_in_each_format();
    for (name, bytes) in &saved {
        folder.write(&format!("in/{name}"), bytes);
    }
    folder.write("in/a_files/advert.html", files::web_page("<p>Kim Aas sells boats.</p>"));
    folder.ncdre(&["convert", "in/a.docx", "-o", "in/report.html"]).succeeded();
    let documents = folder.extract(&["in"]);
    assert_eq!(documents.len(), saved.len());
    for document in &documents {
        assert_eq!(facts(document), facts(&expected), "{}", document["id"]);
    }
}

#[test]
fn a_pdf_that_overflows_the_parsers_stack_costs_only_itself() {
    let folder = Folder::new();
    // A bracket in a string closes nothing, and the parser also recurses at each `obj`.
    for (name, level) in [("a", "[(])"), ("b", "1 0 obj ")] {
        let trailer = format!("/A {}", level.repeat(1_500_000));
        folder.write(&format!("in/{name}.pdf"), files::pdf(&[], &trailer));
    }
    let scan = "612 0 0 792 0 0 cm /I Do";
    folder.write("in/c.pdf", files::pdf(&[scan], ""));
    folder.write("in/d.pdf", files::pdf(&[&files::page_of("Mira left."), scan], ""));
    let ran = folder.ncdre(&["convert", "in", "--format", "jsonl"]);
    for message in [
        "a.pdf: its parser crashed",
        "b.pdf: its parser crashed",
        "c.pdf: this PDF is a scan",
        "left out 1 page with images",
        "3 of 4 documents failed",
    ] {
        ran.failed_with(message);
    }
    assert!(ran.stdout.contains(r#"d.pdf","text":"Mira left.""#), "{}", ran.stdout);
}
