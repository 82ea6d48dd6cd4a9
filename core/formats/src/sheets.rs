//! Reads the sheets of a workbook as tables.

use ncdre_document::Field;

use crate::fields::{self, Chooser};
use crate::notices::Notices;
use crate::options::ReadOptions;
use crate::record::{Place, Record};
use crate::salvage::quote;
use crate::table::{SAMPLED_ROWS, Top};

/// The cells of one sheet that are not empty.
pub struct Sheet {
    pub name: String,
    pub is_hidden: bool,
    /// From the top down.
    pub rows: Vec<Row>,
}

pub struct Row {
    /// Its number in the sheet, from 1.
    pub number: usize,
    /// Each cell's column, from 0, and its text.
    pub cells: Vec<(usize, String)>,
}

impl Sheet {
    fn holds_prose(&self) -> bool {
        self.rows.iter().flat_map(|row| &row.cells).any(|(_, cell)| fields::is_prose(cell))
    }
}

impl Row {
    fn filled_to(&self, width: usize) -> Vec<&str> {
        let mut cells = vec![""; width];
        self.cells.iter().for_each(|(column, cell)| cells[*column] = cell);
        cells
    }
}

/// A document for each row. Hidden sheets are left out, and so are those with no prose if another
/// has some. If several are read, the sheet's name is a field, and part of the default id.
pub fn read_sheets(
    name: &str,
    mut sheets: Vec<Sheet>,
    options: &ReadOptions,
) -> Box<dyn Iterator<Item = Record>> {
    sheets.retain(|sheet| !sheet.rows.is_empty());
    let needs_prose = sheets.iter().any(|sheet| !sheet.is_hidden && sheet.holds_prose());
    let mut notices = Notices::default();
    for sheet in sheets.extract_if(.., |it| it.is_hidden || (needs_prose && !it.holds_prose())) {
        notices.add_case(
            "left out # hidden sheet(s) or sheet(s) with no prose",
            1,
            quote(&sheet.name),
        );
    }
    let (name, options, are_several) = (name.to_owned(), options.clone(), sheets.len() > 1);
    let records = sheets.into_iter().flat_map(move |sheet| {
        let mut chooser = Chooser::new(&name, &options);
        let title = are_several.then(|| sheet.name.clone());
        if let Some(title) = &title {
            chooser.qualify_ids(title);
        }
        read_sheet(sheet, chooser).map(move |mut record| {
            match (&mut record, &title) {
                (_, None) => {}
                (Ok(parsed), Some(it)) => {
                    parsed.document.fields.push(Field::from_text("sheet", it))
                }
                (Err(error), Some(it)) => error.cause += &format!(" (in the sheet {})", quote(it)),
            }
            record
        })
    });
    Box::new(records.map(move |mut record| {
        if let Ok(parsed) = &mut record {
            parsed.notices.merge(std::mem::take(&mut notices), "");
        }
        record
    }))
}

fn read_sheet(Sheet { rows, .. }: Sheet, mut chooser: Chooser) -> Box<dyn Iterator<Item = Record>> {
    let width = rows.iter().flat_map(|row| &row.cells).map(|cell| cell.0 + 1).max().unwrap_or(0);
    let owned = |row: &Row| row.filled_to(width).into_iter().map(String::from).collect();
    let top = Top::new(rows.iter().take(SAMPLED_ROWS).map(owned).collect());
    let columns = match top.columns(&mut chooser) {
        Ok(columns) => columns,
        Err(error) => return Box::new(std::iter::once(Err(error))),
    };
    let headings_row = rows[top.skipped].number;
    Box::new(rows.into_iter().skip(top.skipped + 1).map(move |row| {
        let number = row.number.saturating_sub(headings_row);
        let parsed = columns.document(&row.filled_to(width), chooser.default_id(number));
        Place::line(row.number).record(parsed)
    }))
}
