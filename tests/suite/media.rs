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
