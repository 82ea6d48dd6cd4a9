//! The wasm module that reads web pages, PDF, Word, Excel and e-mail files. The page loads it when
//! the main module's `DocumentReader` gives an error with the remedy `readers`.

use std::io::Cursor;

use ncdre_formats::Opened;
use ncdre_formats::json::{RecordLines, read_options};
use wasm_bindgen::prelude::*;

/// As `DocumentReader`. If a parser panics, the call traps, and the module must be reset.
#[wasm_bindgen]
pub struct MediaReader(RecordLines);

#[wasm_bindgen]
impl MediaReader {
    #[wasm_bindgen(constructor)]
    pub fn new(
        name: &str,
        bytes: Vec<u8>,
        encoding: Option<String>,
        options: Option<String>,
    ) -> Result<Self, String> {
        let options = read_options(encoding.as_deref(), options.as_deref())?;
        // `ncdre_readers::read` would put the readers of all the other formats into this module.
        match ncdre_formats::open(name, Cursor::new(bytes), &options) {
            Ok(Opened::Media(media, bytes)) => {
                Ok(Self(RecordLines::new(ncdre_readers::read_media(media, name, bytes, &options))))
            }
            Ok(Opened::Documents(_)) => Err("this file is for DocumentReader".into()),
            Err(error) => Err(error.to_string()),
        }
    }

    #[wasm_bindgen(js_name = next)]
    pub fn next_record(&mut self) -> Option<String> {
        self.0.next()
    }

    pub fn notices(&self) -> String {
        self.0.notices()
    }
}
