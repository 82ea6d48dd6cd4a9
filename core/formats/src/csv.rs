//! One row for each fact, for spreadsheets.

use ncdre_document::{Document, Fact};

const HEADINGS: [&str; 11] = [
    "document",
    "head",
    "head_type",
    "relation",
    "label",
    "tail",
    "tail_type",
    "score",
    "status",
    "clues",
    "evidence",
];
/// A spreadsheet runs a cell that starts with one of these as a formula.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub fn headings() -> String {
    rows([HEADINGS.map(String::from)])
}

pub fn write(document: &Document) -> String {
    let row = |fact: &Fact| {
        let [head, tail] = [fact.head, fact.tail].map(|entity| &document.entities()[entity]);
        let clues: Vec<_> = fact.clues.iter().map(|clue| clue.span.of(&document.text)).collect();
        [
            document.id.clone(),
            head.name.clone(),
            head.kind.clone(),
            fact.relation.id.clone(),
            fact.relation.label.clone(),
            tail.name.clone(),
            tail.kind.clone(),
            fact.score.map_or_else(String::new, |score| format!("{score:.4}")),
            fact.status.name().to_owned(),
            clues.join(", "),
            document.evidence_text(fact),
        ]
    };
    rows(document.standing_facts().map(row))
}

fn rows(rows: impl IntoIterator<Item = [String; HEADINGS.len()]>) -> String {
    // With every cell quoted, a spreadsheet that splits at semicolons cannot start one mid-text.
    let mut writer =
        csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
    for row in rows {
        writer.write_record(row.map(|cell| inert(&cell))).expect("memory can be written to");
    }
    String::from_utf8(writer.into_inner().expect("memory can be written to"))
        .expect("the cells are text")
}

/// On one line, and with an apostrophe before what could be a formula.
fn inert(cell: &str) -> String {
    let cell =
        cell.split_whitespace().collect::<Vec<_>>().join(" ").replace(char::is_control, "\u{fffd}");
    if cell.starts_with(FORMULA_STARTS) { format!("'{cell}") } else { cell }
}
