//! Turns the command line's inputs into documents.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;
use ncdre_document::Document;
use ncdre_document::formats::{docred, json};
use walkdir::WalkDir;

use crate::args::InputArgs;

const TEXT_EXTENSIONS: [&str; 2] = ["txt", "md"];
const JSON_EXTENSIONS: [&str; 3] = ["json", "jsonl", "ndjson"];

pub struct Inputs<'a> {
    args: &'a InputArgs,
    /// Folders are expanded, and `-` is standard input.
    pub files: Vec<PathBuf>,
}

impl<'a> Inputs<'a> {
    /// Fails at once, before any work is done, if a path does not exist.
    pub fn find(args: &'a InputArgs) -> Result<Self> {
        let mut files = Vec::new();
        if args.paths.is_empty() && args.text.is_none() {
            ensure!(!io::stdin().is_terminal(), "give a file, a folder or --text; see --help");
            files.push("-".into());
        }
        for path in &args.paths {
            let cannot_read = || format!("cannot read {}", path.display());
            if path != "-" && fs::metadata(path).with_context(cannot_read)?.is_dir() {
                files.extend(files_in(path)?);
            } else {
                files.push(path.clone());
            }
        }
        Ok(Self { args, files })
    }

    /// In order, a file at a time. A bad file or line is an error that does not stop the rest.
    pub fn documents(&self) -> impl Iterator<Item = Result<Document>> {
        let typed = self.args.text.iter().map(|text| Ok(Document::new("text", text)?));
        let stored = self.files.iter().flat_map(|path| {
            let name = if path == "-" { "stdin".into() } else { path.display().to_string() };
            let documents = read(path, &name).unwrap_or_else(|error| vec![Err(error)]);
            documents.into_iter().map(move |document| document.context(name.clone()))
        });
        let strip = |given: Document| if self.args.find_entities { given.raw() } else { given };
        typed.chain(stored).map(move |document| document.map(strip))
    }
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in entries.filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    }) {
        let path = entry?.into_path();
        if path.is_file()
            && (is_named(&path, &TEXT_EXTENSIONS) || is_named(&path, &JSON_EXTENSIONS))
        {
            files.push(path);
        }
    }
    ensure!(!files.is_empty(), "{} holds no .txt, .md, .json or .jsonl file", folder.display());
    Ok(files)
}

fn read(path: &Path, name: &str) -> Result<Vec<Result<Document>>> {
    let text = read_text(path)?;
    let opening: String = text.chars().filter(|c| !c.is_whitespace()).take(2).collect();
    let is_json = is_named(path, &JSON_EXTENSIONS)
        || (!is_named(path, &TEXT_EXTENSIONS) && matches!(&opening[..], "[{" | "{\""));
    Ok(if !is_json {
        vec![Ok(Document::new(name, text)?)]
    } else if opening.starts_with('[') {
        docred::read(&text)?.into_iter().map(Ok).collect()
    } else {
        json::read_lines(&text).map(|document| Ok(document?)).collect()
    })
}

fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    if path == "-" {
        io::stdin().read_to_end(&mut bytes)?;
    } else if is_gzip(path) {
        MultiGzDecoder::new(File::open(path)?).read_to_end(&mut bytes)?;
    } else {
        bytes = fs::read(path)?;
    }
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(
        !malformed && !text.contains('\0'),
        "this is not {} text: save it as plain text in UTF-8",
        encoding.name()
    );
    Ok(text.into_owned())
}

fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// Whether the name ends in one of `extensions`, before any `.gz`.
fn is_named(path: &Path, extensions: &[&str]) -> bool {
    let name = if is_gzip(path) { path.with_extension("") } else { path.to_owned() };
    let is_listed = |own: &OsStr| extensions.iter().any(|listed| own.eq_ignore_ascii_case(listed));
    name.extension().is_some_and(is_listed)
}
