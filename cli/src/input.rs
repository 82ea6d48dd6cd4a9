//! Turns the command line's inputs into documents.

use std::cell::Cell;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read};
use std::iter;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, ensure};
use ncdre_document::{Document, MAX_TEXT_BYTES};
use ncdre_formats::{self as formats, Encoding, Place, Record, brat};
use walkdir::{DirEntry, WalkDir};

use crate::args::{InputArgs, extension};
use crate::staging;
use crate::terminal::plain;

/// What is read from a folder.
const EXTENSIONS: [&str; 9] =
    ["txt", "md", "json", "jsonl", "ndjson", "xml", "pubtator", "data", "ann"];
/// The files that configure an annotation tool.
const CONFIGURATIONS: [&str; 2] = [".conf", ".config.xml"];

#[derive(Clone)]
pub struct Inputs {
    text: Option<String>,
    encoding: Option<&'static Encoding>,
    /// Folders are expanded, a brat pair is its `.txt`, and `-` is standard input.
    files: Vec<PathBuf>,
}

pub struct Item {
    /// The start of a message about it: "a.jsonl: line 3: ".
    pub place: String,
    /// An error already has the place.
    pub document: Result<Document>,
    /// How much more of the input had been read by its end.
    pub bytes: u64,
}

impl Inputs {
    /// Fails at once, before any work is done, if a path does not exist.
    pub fn find(args: &InputArgs) -> Result<Self> {
        let mut files = Vec::new();
        if args.paths.is_empty() && args.text.is_none() {
            ensure!(!io::stdin().is_terminal(), "give a file, a folder or --text; see --help");
            files.push("-".into());
        }
        for path in &args.paths {
            let is_sentence = path.extension().is_none_or(|end| end.is_empty())
                && path.to_string_lossy().contains(' ');
            let hint = if is_sentence { " (for text, give --text)" } else { "" };
            let cannot_read = || format!("cannot read {}{hint}", path.display());
            if path != "-" && fs::metadata(path).with_context(cannot_read)?.is_dir() {
                files.extend(files_in(path)?);
            } else {
                files.push(path.clone());
            }
        }
        let mut pairs = HashSet::new();
        files.retain_mut(|path| {
            if path.extension().is_some_and(|extension| extension == "ann") {
                path.set_extension("txt");
            }
            annotations_of(path).is_none() || pairs.insert(path.clone())
        });
        Ok(Self { text: args.text.clone(), encoding: args.encoding, files })
    }

    /// Whether the file at the canonical path `target` is read.
    pub fn include(&self, target: &Path) -> bool {
        let mut all =
            self.files.iter().flat_map(|path| iter::once(path.clone()).chain(annotations_of(path)));
        // Standard input may have been redirected from the file.
        let real =
            |path: PathBuf| fs::canonicalize(if path == *"-" { "/dev/stdin".into() } else { path });
        target.exists() && all.any(|path| real(path).is_ok_and(|path| path == target))
    }

    /// Their size on disk, unless one is a pipe.
    pub fn bytes(&self) -> Option<u64> {
        let size =
            |path: &PathBuf| fs::metadata(path).ok().filter(|it| it.is_file()).map(|it| it.len());
        let typed = self.text.as_ref().map_or(0, |text| text.len() as u64);
        self.files.iter().map(size).chain([Some(typed)]).sum()
    }

    /// In order, each read only when asked for. A bad file or document does not stop the rest.
    pub fn items(self) -> impl Iterator<Item = Item> {
        let typed = self.text.map(|text| Item {
            place: String::new(),
            bytes: text.len() as u64,
            document: Document::new("text", text).map_err(Into::into),
        });
        // A brat document is named after its file, and its folder too if another has that name.
        let mut names = HashSet::new();
        let pairs = self.files.iter().filter(|path| annotations_of(path).is_some());
        let names_differ = pairs.map(|path| path.file_name()).all(|name| names.insert(name));
        let items = move |path: PathBuf| items(&path, self.encoding, names_differ);
        typed.into_iter().chain(self.files.into_iter().flat_map(items))
    }
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_ours =
            CONFIGURATIONS.iter().chain([&staging::SUFFIX]).any(|end| name.ends_with(end));
        entry.depth() == 0 || !(name.starts_with('.') || is_ours)
    };
    let (mut files, mut skipped) = (Vec::new(), Vec::new());
    for entry in WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_wanted)
    {
        match entry {
            Ok(entry) if !entry.file_type().is_file() => {}
            Ok(entry)
                if extension(entry.path()).is_some_and(|own| EXTENSIONS.contains(&&own[..])) =>
            {
                files.push(entry.into_path());
            }
            Ok(entry) => skipped.push(entry.into_path()),
            // A broken link or a closed folder is reported in its turn, when it cannot be read.
            Err(error) => files.extend(error.path().map(Path::to_owned)),
        }
    }
    let kinds = format!(".{}", EXTENSIONS.join(", ."));
    ensure!(!files.is_empty(), "{} holds no file that ends in {kinds}", folder.display());
    if let Some(first) = skipped.first() {
        let more = if skipped.len() > 1 {
            format!(" and {} more", skipped.len() - 1)
        } else {
            String::new()
        };
        eprintln!(
            "ncdre: skipping {}{more}: a folder gives only {kinds}",
            plain(&first.display().to_string())
        );
    }
    Ok(files)
}

fn annotations_of(path: &Path) -> Option<PathBuf> {
    let is_text = path.extension().is_some_and(|extension| extension == "txt");
    Some(path.with_extension("ann")).filter(|annotations| is_text && annotations.is_file())
}

fn items(
    path: &Path,
    encoding: Option<&'static Encoding>,
    names_differ: bool,
) -> Box<dyn Iterator<Item = Item>> {
    let name = if path == "-" { "stdin".into() } else { path.display().to_string() };
    let whole = |document| {
        let bytes = fs::metadata(path).map_or(0, |file| file.len());
        Box::new(iter::once(Item { place: format!("{name}: "), document, bytes }))
    };
    if let Some(annotations) = annotations_of(path) {
        let id = if names_differ {
            path.file_stem().unwrap_or_default().into()
        } else {
            path.with_extension("")
        };
        return whole(read_brat(&id.to_string_lossy(), [path, &annotations], encoding));
    }
    if extension(path).is_some_and(|extension| extension == "ann") {
        return whole(Err(anyhow!("{name}: brat files are not read gzipped: unpack them")));
    }
    let source: Box<dyn Read> = match File::open(path) {
        _ if path == "-" => Box::new(io::stdin()),
        Ok(file) => Box::new(file),
        Err(error) => return whole(Err(anyhow!("cannot read {name}: {error}"))),
    };
    let count = Rc::new(Cell::new(0));
    let records = formats::read(&name, Counted(source, count.clone()), encoding);
    Box::new(records.map(move |record: Record| {
        let place = record.as_ref().map_or(Place::default(), |(place, _)| *place);
        let document = record.map(|(_, document)| document).context(name.clone());
        Item { place: format!("{name}: {place}"), document, bytes: count.take() }
    }))
}

fn read_brat(
    id: &str,
    [text, annotations]: [&Path; 2],
    encoding: Option<&'static Encoding>,
) -> Result<Document> {
    let read = |path: &Path, limit| -> Result<String> {
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        formats::read_text(file, encoding, limit).with_context(|| path.display().to_string())
    };
    brat::read(id, &read(text, MAX_TEXT_BYTES)?, &read(annotations, brat::MAX_ANNOTATION_BYTES)?)
        .with_context(|| annotations.display().to_string())
}

struct Counted(Box<dyn Read>, Rc<Cell<u64>>);

impl Read for Counted {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(out).inspect(|&read| self.1.update(|count| count + read as u64))
    }
}
