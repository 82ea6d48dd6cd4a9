//! One row for each fact, for spreadsheets.

use ncdre_document::{Document, Fact};

use crate::fields::free_name;
use crate::notices::Notices;

pub(crate) const HEADINGS: [&str; 11] = [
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
pub const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// The first row, in which the names of the documents' `fields` come last.
pub(crate) fn headings(fields: &[String]) -> String {
    let mut headings = Vec::from(HEADINGS.map(String::from));
    for name in fields {
        headings.push(free_name(name, |name| headings.iter().any(|taken| taken == name)));
    }
    rows([headings.iter().map(|heading| inert(heading)).collect()])
}

/// The rows of a document, with a cell for each of `fields`.
pub(crate) fn write(document: &Document, fields: &[String], notices: &mut Notices) -> String {
    let cell = |name: &String| match document.fields.iter().find(|field| field.name == *name) {
        Some(field) if field.json().parse::<f64>().is_ok() => field.text(),
        Some(field) => inert(&field.text()),
        None => String::new(),
    };
    let cells: Vec<_> = fields.iter().map(cell).collect();
    for field in document.fields.iter().filter(|field| !fields.contains(&field.name)) {
        let wording =
            "left out # field(s) with no column, since the first document sets the columns";
        notices.add_case(wording, 1, &field.name);
    }
    let row = |fact: &Fact| {
        let [head, tail] = [fact.head, fact.tail].map(|entity| &document.entities()[entity]);
        let clues: Vec<_> = fact.clues.iter().map(|clue| clue.span.of(&document.text)).collect();
        let own = [
            document.id.clone(),
            head.name.clone(),
            head.kind.clone(),
            fact.relation.id.clone(),
            fact.relation.label.clone(),
            tail.name.clone(),
            tail.kind.clone(),
            fact.score.map_or_else(String::new, |score| format!("{score:.4}")),
            fact.standing().to_owned(),
            clues.join(", "),
            document.evidence_text(fact),
        ];
        own.iter().map(|cell| inert(cell)).chain(cells.iter().cloned()).collect()
    };
    rows(document.standing_facts().map(row))
}

fn rows(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    // With every cell quoted, a spreadsheet that splits at semicolons cannot start one mid-text.
    let mut writer =
        csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
    for row in rows {
        writer.write_record(row).expect("memory can be written to");
    }
    String::from_utf8(writer.into_inner().expect("memory can be written to"))
        .expect("the cells are text")
}

/// On one line, and with an apostrophe before what could be a formula.
fn inert(cell: &str) -> String {
    let cell = on_one_line(cell);
    if cell.starts_with(FORMULA_STARTS) { format!("'{cell}") } else { cell }
}

/// With single spaces between its words, and U+FFFD for any other control character.
pub fn on_one_line(cell: &str) -> String {
    cell.split_whitespace().collect::<Vec<_>>().join(" ").replace(char::is_control, "\u{fffd}")
}
