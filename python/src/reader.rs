//! The documents of a file. A thread reads them, since a reader cannot move between threads.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Mutex, PoisonError};
use std::{iter, thread};

use ncdre_formats::{
    Media, Notices, Opened, Parsed, ReadError, ReadOptions, Records, Remedy, json,
};
use pyo3::prelude::*;

use crate::document::Document;
use crate::process::ProcessLocal;
use crate::{error, signals};

const READ_AHEAD: usize = 16;

#[derive(IntoPyObject)]
enum Item {
    Document(Document),
    /// Why a document could not be read.
    Error(String),
    /// What reading the file left out or assumed. This comes last.
    Notices(Vec<String>),
    /// The file is a PDF, which was not to be read. Python gets `None`.
    Pdf(Option<()>),
}

#[pyclass(frozen, module = "ncdre._native")]
pub struct Reader(ProcessLocal<Mutex<Receiver<Item>>>);

#[pymethods]
impl Reader {
    /// `options` is the JSON that [`json::read_options`] takes.
    #[new]
    fn new(
        path: PathBuf,
        encoding: Option<String>,
        options: &str,
        reads_pdf: bool,
    ) -> PyResult<Self> {
        let options =
            json::read_options(encoding.as_deref(), Some(options)).map_err(error::input)?;
        let (sender, receiver) = mpsc::sync_channel(READ_AHEAD);
        thread::Builder::new().spawn(move || read(&path, &options, reads_pdf, &sender))?;
        Ok(Self(ProcessLocal::new(Mutex::new(receiver))))
    }

    fn next(&self, py: Python<'_>) -> PyResult<Item> {
        let mut receiver = self.0.get()?.lock().unwrap_or_else(PoisonError::into_inner);
        signals::receive(py, &mut receiver)
    }
}

/// Stops when nobody listens any more.
fn read(
    path: &Path,
    options: &ReadOptions,
    reads_pdf: bool,
    sender: &SyncSender<Item>,
) -> Option<()> {
    let send = |item| sender.send(item).ok();
    let name = path.display().to_string();
    let file = File::open(path).map_err(ReadError::from);
    let records: Records = match file.and_then(|file| ncdre_formats::open(&name, file, options)) {
        Ok(Opened::Documents(documents)) => documents.read(),
        Ok(Opened::Media(Media::Pdf, _)) if !reads_pdf => return send(Item::Pdf(None)),
        Ok(Opened::Media(media, bytes)) => ncdre_readers::read_media(media, &name, bytes, options),
        Err(error) => Box::new(iter::once(Err(error))),
    };
    let mut all_notices = Notices::default();
    for record in records {
        send(match record {
            Ok(Parsed { place, document, notices, .. }) => {
                all_notices.merge(notices, &place.to_string());
                Item::Document(Document(document))
            }
            Err(error) => Item::Error(describe(error)),
        })?;
    }
    send(Item::Notices(all_notices.list().into_iter().map(|notice| notice.message).collect()))
}

/// The message, with its remedy as an argument of `ncdre.read`.
fn describe(ReadError { place, cause, remedy }: ReadError) -> String {
    let advice = match remedy {
        Some(Remedy::Encoding(label)) => format!(": name its encoding, as in encoding={label:?}"),
        Some(Remedy::TextField) => "; to choose the text's field, give text_field".to_owned(),
        _ => String::new(),
    };
    format!("{place}{cause}{advice}")
}
