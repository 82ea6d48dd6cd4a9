//! Tells an earlier output, which may be replaced, from a file that could not be made again.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Result, ensure};
use ncdre_formats::{self as formats, Format, FormatInfo, Parsed, ReadOptions};

use crate::{explain, table};

const ADVICE: &str = "name another file, or give --force";

/// Our JSON Lines has the first of these, and each other format that has room has the second.
const OUR_MARKS: [&str; 2] = [r#"","sentences":["#, "ncdre"];

/// Fails if the file at `path` is read-only, holds a person's decisions or may be a source text.
pub fn check(path: &Path) -> Result<()> {
    let Ok(file) = fs::metadata(path) else { return Ok(()) };
    ensure!(!file.permissions().readonly(), "it is read-only: {ADVICE}");
    let name = path.to_string_lossy();
    let is_json = FormatInfo::of_file(&name).is_some_and(|it| it.output == Some(Format::JsonLines));
    let start = formats::read_start(File::open(path)?).ok();
    // A JSON file with no object in it has no document to lose.
    if start.as_ref().is_some_and(|start| is_report(start) || (is_json && !start.contains('{'))) {
        return Ok(());
    }
    let is_ours = start.is_some_and(|start| OUR_MARKS.iter().any(|mark| start.contains(mark)));
    // Most formats cannot say that a model found nothing in a text. So one document that a model
    // has read shows that the whole file is a result.
    let (mut has_text, mut is_result) = (false, false);
    for record in formats::read(&name, File::open(path)?, &ReadOptions::default()) {
        let Ok(Parsed { document, .. }) = record else {
            has_text = true;
            continue;
        };
        ensure!(!document.holds_decisions(), "it holds a person's decisions: {ADVICE}");
        has_text |= !document.text.trim().is_empty();
        is_result |= !document.facts.is_empty() || (is_ours && document.entities.is_some());
    }
    ensure!(is_result || !has_text, "it may hold a source text: {ADVICE}");
    Ok(())
}

/// Whether `start` is that of one of our outputs that hold no documents.
fn is_report(start: &str) -> bool {
    formats::is_report(start)
        || ncdre_graph::Format::is_start_of_graph(start)
        || table::is_table(start)
        || explain::is_for_terminal(start)
}
