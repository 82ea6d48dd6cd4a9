//! Reads CSV and TSV, with a document in each row.

use csv::{ByteRecord, ReaderBuilder};
use ncdre_document::{Document, Field};

use crate::fields::{self, Candidate, Chooser};
use crate::input::{HEAD_BYTES, Input};
use crate::notices::Notices;
use crate::record::{Parsed, Place, ReadError, Records, Remedy};
use crate::salvage::quote;

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How many rows are looked at to tell the delimiter and the text's column.
pub const SAMPLED_ROWS: usize = 50;

/// The start of a file, split at one delimiter.
struct Sample {
    delimiter: u8,
    /// Whether a cell starts with a quote that does not end with it.
    has_stray_quote: bool,
    top: Top,
}

/// The first rows of a table.
pub struct Top {
    /// How many rows stand above the headings, such as a title.
    pub skipped: usize,
    headings: Vec<String>,
    rows: Vec<Vec<String>>,
}

/// What each column of a table is for.
pub struct Columns {
    headings: Vec<String>,
    text: usize,
    id: Option<usize>,
    /// What is to be said about each document, if the text's column was guessed.
    notices: Notices,
}

impl Sample {
    fn new(head: &[u8], delimiter: u8) -> Self {
        let cells = |row: ByteRecord| {
            Vec::from_iter(row.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()))
        };
        let has_stray_quote = has_stray_quote(head, delimiter);
        let rows = reader(delimiter, has_stray_quote).from_reader(head).into_byte_records();
        let rows = rows.map_while(Result::ok);
        let mut rows: Vec<_> = rows.take(SAMPLED_ROWS).map(cells).collect();
        if head.len() >= HEAD_BYTES && (3..SAMPLED_ROWS).contains(&rows.len()) {
            // The last row may be cut short.
            rows.pop();
        }
        Self { delimiter, has_stray_quote, top: Top::new(rows) }
    }

    /// The split that gives the most rows as wide as their headings.
    fn best(head: &[u8]) -> Self {
        let samples = DELIMITERS.into_iter().rev().map(|delimiter| Self::new(head, delimiter));
        let best = samples.max_by_key(|Self { top: it, .. }| {
            let fitting = it.rows.iter().filter(|row| row.len() == it.headings.len()).count();
            (it.headings.len() > 1, fitting, it.headings.len())
        });
        best.expect("there are delimiters")
    }
}

impl Top {
    pub fn new(rows: Vec<Vec<String>>) -> Self {
        let is_wide = |row: &Vec<String>| row.iter().filter(|cell| !cell.is_empty()).count() > 1;
        let names_columns = |&at: &usize| {
            let first_is_heading = matches!(&rows[0][..], [.., last] if fields::is_text_name(last));
            let any = |test: fn(&str) -> bool| rows[at].iter().any(|cell| test(cell));
            !first_is_heading && (any(fields::is_text_name) || !any(fields::is_prose))
        };
        let skipped = rows.iter().position(is_wide).filter(names_columns).unwrap_or(0);
        let mut rows = rows.into_iter().skip(skipped);
        let headings = rows.next().unwrap_or_default();
        Self { skipped, headings, rows: rows.collect() }
    }

    fn candidates(&self) -> Vec<Candidate<'_>> {
        let holds_prose = |column: usize| {
            self.rows.iter().filter_map(|row| row.get(column)).any(|cell| fields::is_prose(cell))
        };
        let named = self.headings.iter().enumerate();
        named
            .map(|(at, name)| Candidate { name: name.trim(), holds_prose: holds_prose(at) })
            .collect()
    }

    pub fn columns(&self, chooser: &mut Chooser) -> Result<Columns, ReadError> {
        let (candidates, mut notices) = (self.candidates(), Notices::default());
        let names: Vec<_> = candidates.iter().map(|column| column.name).collect();
        if names.starts_with(&crate::csv::HEADINGS) && chooser.options.text_field.is_none() {
            return Err("this is a table of facts, which cannot be read: it lacks the texts".into());
        }
        let text = chooser.text(&candidates, &mut notices)?;
        let id = chooser.id(&names)?;
        if chooser.options.text_field.is_none() && id.is_none() && fields::is_prose(names[text]) {
            return Err(Remedy::TextField.of("the first row must name the columns, as in id,text"));
        }
        let headings = names.iter().map(|&name| name.to_owned()).collect();
        Ok(Columns { headings, text, id, notices })
    }
}

/// Whether a file with no telling name is a table: it has headings, and rows as wide as they are.
pub fn is_table(head: &[u8]) -> bool {
    let top = Sample::best(head).top;
    let Top { skipped, headings, rows } = &top;
    // In prose, a comma has a space after it, or stands within a number.
    let is_name = |cell: &String| {
        !cell.starts_with(|c: char| c == ' ' || c.is_ascii_digit()) && !fields::is_prose(cell)
    };
    let is_rule = |row: &Vec<String>| {
        row.concat().contains("--") && row.concat().chars().all(|c| "-: ".contains(c))
    };
    let is_markdown = rows.first().is_some_and(is_rule);
    let fitting = rows.iter().filter(|row| row.len() == headings.len()).count();
    let names_text = headings.iter().any(|name| fields::is_text_name(name));
    let has_prose = top.candidates().iter().any(|column| column.holds_prose);
    (*skipped == 0 && headings.len() > 1 && headings.iter().all(is_name))
        && (2 * fitting > rows.len() && !is_markdown)
        && (names_text || (fitting == rows.len() && headings.len() > 2 && has_prose))
}

pub fn read<'a>(
    mut input: Input<'a>,
    delimiter: Option<u8>,
    mut chooser: Chooser,
) -> Result<Records<'a>, ReadError> {
    let head = input.head()?;
    let sample = delimiter.map_or_else(|| Sample::best(head), |it| Sample::new(head, it));
    if sample.top.rows.is_empty() && !sample.top.headings.iter().any(|cell| fields::is_prose(cell))
    {
        return Ok(Box::new(std::iter::empty()));
    }
    let columns = sample.top.columns(&mut chooser)?;
    let undecodable = input.undecodable();
    let mut reader = reader(sample.delimiter, sample.has_stray_quote).from_reader(input);
    let (mut row, mut rows_read) = (ByteRecord::new(), 0_usize);
    Ok(Box::new(std::iter::from_fn(move || {
        loop {
            reader.get_mut().start_record();
            match reader.read_byte_record(&mut row) {
                Ok(true) => rows_read += 1,
                Ok(false) => return None,
                Err(error) => return Some(Err(reader.get_ref().place().error(error.to_string()))),
            }
            let number = rows_read.saturating_sub(sample.top.skipped + 1);
            if number == 0 || row.as_slice().trim_ascii().is_empty() {
                continue;
            }
            let line = row.position().map(|position| position.line() as usize);
            let cells: Result<Vec<_>, _> = row.iter().map(str::from_utf8).collect();
            let mut parsed = (cells.map_err(|_| undecodable.clone()))
                .and_then(|cells| Ok(columns.document(&cells, chooser.default_id(number))?));
            if let Ok(parsed) = &mut parsed
                && sample.has_stray_quote
                && row.as_slice().contains(&b'\n')
            {
                let wording = "read # row(s) across lines, which a stray quote may have joined";
                parsed.notices.add_case(wording, 1, quote(&parsed.document.id));
            }
            return Some(Place { line, document: Some(number) }.record(parsed));
        }
    })))
}

impl Columns {
    pub fn document(&self, cells: &[&str], default_id: String) -> Result<Parsed, String> {
        let Self { headings, text, id, notices } = self;
        if cells.len() <= *text || cells.iter().skip(headings.len()).any(|it| !it.is_empty()) {
            return Err(format!(
                "the row has {} cells for {} headings: a cell that holds the delimiter needs quotes",
                cells.len(),
                headings.len()
            ));
        }
        let cell = |column: usize| cells.get(column).copied().unwrap_or_default();
        let given_id = id.map(cell).map(str::trim).filter(|id| !id.is_empty());
        let document = Document::new(given_id.map_or(default_id, String::from), cell(*text));
        let mut document = document.map_err(|error| error.to_string())?;
        let others = (0..headings.len()).filter(|column| column != text && Some(*column) != *id);
        let field = |at: usize| match (&headings[at][..], cell(at).trim()) {
            ("", "") => None,
            ("", value) => Some(Field::from_text(format!("column {}", at + 1), value)),
            (name, value) => Some(Field::from_text(name, value)),
        };
        document.fields = others.filter_map(field).collect();
        Ok(Parsed::new(document, notices.clone()))
    }
}

/// Many programs write TSV with no quoting, so that a cell may start with reported speech.
fn reader(delimiter: u8, has_stray_quote: bool) -> ReaderBuilder {
    let mut builder = ReaderBuilder::new();
    let is_unquoted = delimiter == b'\t' && has_stray_quote;
    builder.delimiter(delimiter).quoting(!is_unquoted).has_headers(false).flexible(true);
    builder
}

/// Whether a cell opens a quote and does not end where that closes. The csv crate accepts such a
/// cell, and may take the rows below into it.
fn has_stray_quote(head: &[u8], delimiter: u8) -> bool {
    let is_edge = |byte: Option<&u8>| byte.is_none_or(|it| [delimiter, b'\r', b'\n'].contains(it));
    let (mut is_open, mut at) = (false, 0);
    while at < head.len() {
        match (head[at], is_open, head.get(at + 1)) {
            (b'"', false, _) => is_open = is_edge(head[..at].last()),
            (b'"', true, Some(b'"')) => at += 1,
            (b'"', true, next) if is_edge(next) => is_open = false,
            (b'"', true, _) => return true,
            _ => {}
        }
        at += 1;
    }
    is_open && head.len() < HEAD_BYTES
}
