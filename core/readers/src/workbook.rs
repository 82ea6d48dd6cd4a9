//! Excel workbooks, through `calamine`.

use std::io::Cursor;

use calamine::{Data, DataRef, Reader, SheetType, SheetVisible, Xlsx};
use ncdre_formats::{ReadError, Row, Sheet};

use crate::archive::{self, damaged};
use crate::guard::{MAX_FILE_BYTES, too_large};

const MAX_COLUMNS: usize = 1000;

/// Takes the cells one by one, since a sheet with two cells far apart is huge as a grid.
pub fn sheets(bytes: &[u8]) -> Result<Vec<Sheet>, ReadError> {
    archive::check(bytes, MAX_FILE_BYTES)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    // Any number of cells may share one string, so the archive's size does not bound theirs.
    let (mut sheets, mut text_bytes) = (Vec::new(), 0);
    let listed = workbook.sheets_metadata().to_vec();
    for sheet in listed.into_iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
        let mut cells = workbook.worksheet_cells_reader(&sheet.name).map_err(damaged)?;
        let mut rows = Vec::<Row>::new();
        while let Some(cell) = cells.next_cell().map_err(damaged)? {
            let (text, (row, column)) = (shown(cell.get_value()), cell.get_position());
            let (number, column) = ((row as usize).saturating_add(1), column as usize);
            text_bytes += text.len();
            if text_bytes > MAX_FILE_BYTES {
                return Err(too_large("the text of its cells", MAX_FILE_BYTES));
            } else if text.trim().is_empty() {
                continue;
            } else if column >= MAX_COLUMNS {
                return Err(format!("a sheet is over the limit of {MAX_COLUMNS} columns").into());
            }
            match rows.last_mut().filter(|row| row.number == number) {
                Some(row) => row.cells.push((column, text)),
                None => rows.push(Row { number, cells: vec![(column, text)] }),
            }
        }
        let is_hidden = sheet.visible != SheetVisible::Visible;
        sheets.push(Sheet { name: sheet.name, is_hidden, rows });
    }
    Ok(sheets)
}

/// A cell's value, or that of its formula. A date is written as in ISO 8601.
fn shown(value: &DataRef) -> String {
    if let DataRef::DateTime(date) = value
        && date.is_datetime()
        && let Some(moment) = date.as_datetime()
    {
        return match date.as_f64() {
            ..1.0 => moment.time().to_string(),
            days if days.fract() == 0.0 => moment.date().to_string(),
            _ => moment.to_string(),
        };
    }
    Data::from(value.clone()).to_string()
}
