//! Word documents, through `undoc`.

use ncdre_formats::ReadError;
use undoc::docx::DocxParser;
use undoc::model::{Block, Paragraph, RevisionType, Table};

use crate::archive::{self, damaged};
use crate::text::Text;

const MAX_XML_BYTES: usize = 64 << 20;

/// The body with its tracked changes accepted, and then the notes.
pub fn read(bytes: Vec<u8>) -> Result<Text, ReadError> {
    archive::check(&bytes, MAX_XML_BYTES)?;
    let document = DocxParser::from_bytes(bytes).and_then(|mut it| it.parse()).map_err(damaged)?;
    let mut text = Text::default();
    for block in document.sections.iter().flat_map(|section| &section.content) {
        match block {
            Block::Paragraph(paragraph) => text.add(&words(paragraph)),
            Block::Note { content, .. } => content.iter().for_each(|it| text.add(&words(it))),
            Block::Table(table) => add_table(&mut text, table),
            _ => {}
        }
    }
    if text.text.is_empty() {
        return Err("the document holds no text".into());
    }
    Ok(text)
}

fn words(paragraph: &Paragraph) -> String {
    let runs = paragraph.runs.iter().filter(|run| run.revision != RevisionType::Deleted);
    runs.flat_map(|run| [&run.text[..], if run.line_break || run.page_break { "\n" } else { "" }])
        .collect()
}

/// Each row is a paragraph, with tabs between its cells.
fn add_table(text: &mut Text, table: &Table) {
    for row in &table.rows {
        let cells = row.cells.iter().map(|cell| Vec::from_iter(cell.content.iter().map(words)));
        text.add(&Vec::from_iter(cells.map(|paragraphs| paragraphs.join("\n\n"))).join("\t"));
        row.cells.iter().flat_map(|cell| &cell.nested_tables).for_each(|it| add_table(text, it));
    }
}
