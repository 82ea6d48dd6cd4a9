//! Turns the command line's inputs into documents.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read};
use std::iter;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, ensure};
use ncdre_document::{Document, MAX_TEXT_BYTES};
use ncdre_formats::{
    self as formats, FORMATS, Format, FormatInfo, Media, Notices, Opened, Parsed, ReadOptions,
    Records, Unreadable, brat,
};
use walkdir::{DirEntry, WalkDir};

use crate::args::InputArgs;
use crate::{pdf_worker, staging, terminal};

/// The files that configure an annotation tool.
const CONFIGURATIONS: [&str; 2] = [".conf", ".config.xml"];

#[derive(Clone)]
pub struct Inputs {
    text: Option<String>,
    options: ReadOptions,
    /// Folders are expanded, a brat pair is its `.txt`, and `-` is standard input.
    files: Vec<PathBuf>,
}

pub struct Item {
    /// The start of a message about it: "a.jsonl: line 3: ".
    pub place: String,
    /// An error already has the place.
    pub document: Result<Document>,
    /// What reading it left out or assumed.
    pub notices: Notices,
    /// How much more of the input had been read by its end.
    pub bytes: u64,
    /// Whether it has the key `relations`, even if that list is empty.
    pub lists_relations: bool,
}

/// What is known about all the brat documents of a run.
#[derive(Clone, Copy)]
struct BratCorpus {
    /// A document is named after its file, and its folder too if another has that name.
    names_differ: bool,
    has_relations: bool,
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
        let options = ReadOptions { qualify_ids: files.len() > 1, ..args.read_options() };
        let mut pairs = HashSet::new();
        files.retain_mut(|path| {
            if path.extension().is_some_and(|extension| extension == "ann") {
                path.set_extension("txt");
            }
            annotations_of(path).is_none() || pairs.insert(path.clone())
        });
        Ok(Self { text: args.text.clone(), options, files })
    }

    /// Whether a program may be writing the input, and waiting for each answer.
    pub fn is_live(&self) -> bool {
        self.files.iter().any(|path| path == "-")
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
        let Self { text, options, files } = self;
        let typed = text.map(|text| Item {
            place: String::new(),
            bytes: text.len() as u64,
            notices: Notices::default(),
            lists_relations: false,
            document: Document::new("text", text).map_err(Into::into),
        });
        let pairs = || files.iter().filter_map(|path| annotations_of(path));
        let mut names = HashSet::new();
        let marks_relations = |path: PathBuf| {
            let annotations = read_text(&path, &options, brat::MAX_ANNOTATION_BYTES);
            annotations.is_ok_and(|annotations| brat::has_relations(&annotations))
        };
        let corpus = BratCorpus {
            names_differ: pairs().all(|path| names.insert(path.file_name().map(ToOwned::to_owned))),
            has_relations: pairs().any(marks_relations),
        };
        let items = move |path: PathBuf| items(&path, &options, corpus);
        typed.into_iter().chain(files.into_iter().flat_map(items))
    }
}

impl Item {
    fn new(name: &str, parsed: Result<Parsed>, bytes: u64) -> Self {
        match parsed {
            Ok(Parsed { place, document, notices, lists_relations, .. }) => {
                let place = format!("{name}: {place}");
                Self { place, document: Ok(document), notices, bytes, lists_relations }
            }
            Err(error) => {
                let (place, notices) = Default::default();
                Self { place, document: Err(error), notices, bytes, lists_relations: false }
            }
        }
    }
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_ours =
            CONFIGURATIONS.iter().chain([&staging::SUFFIX]).any(|end| name.ends_with(end));
        entry.depth() == 0 || !(name.starts_with('.') || is_ours || is_part_of_page(entry.path()))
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
            Ok(entry) if is_html_report(entry.path()) => {}
            Ok(entry) if is_readable(entry.path()) => files.push(entry.into_path()),
            Ok(entry) => skipped.push(entry.into_path()),
            // A broken link or a closed folder is reported in its turn, when it cannot be read.
            Err(error) => files.extend(error.path().map(Path::to_owned)),
        }
    }
    report_skipped(&skipped);
    ensure!(!files.is_empty(), "{} holds no file that ends in {}", folder.display(), extensions());
    Ok(files)
}

/// A browser saves the images, scripts and frames of `NAME.html` in the folder `NAME_files`.
fn is_part_of_page(path: &Path) -> bool {
    let page = path.to_str().and_then(|path| path.strip_suffix("_files"));
    page.is_some_and(|page| {
        ["html", "htm"].iter().any(|end| Path::new(&format!("{page}.{end}")).is_file())
    })
}

/// An earlier report may lie among the pages that it is about.
fn is_html_report(path: &Path) -> bool {
    let start = || formats::read_start(File::open(path)?);
    Media::of_file(&path.to_string_lossy()) == Some(Media::WebPage)
        && start().is_ok_and(|start| formats::is_report(&start))
}

fn is_readable(path: &Path) -> bool {
    FormatInfo::of_file(&path.to_string_lossy()).is_some_and(|format| format.readable)
}

/// Those of the files that a folder gives, as a list for a message.
fn extensions() -> String {
    let all = FORMATS.iter().filter(|format| format.readable).flat_map(|format| format.extensions);
    Vec::from_iter(all.filter(|it| !it.contains('.')).map(|it| format!(".{it}"))).join(", ")
}

/// Prints one line for each kind of file.
fn report_skipped(paths: &[PathBuf]) {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for path in paths {
        let reason = match Unreadable::of_file(&path.to_string_lossy()) {
            Some(Unreadable { kind, advice, .. }) => format!("{kind} cannot be read, so {advice}"),
            None => format!("a folder gives only {}", extensions()),
        };
        by_reason.entry(reason).or_default().push(path.display());
    }
    for (reason, paths) in by_reason {
        let more =
            if paths.len() > 1 { format!(" and {} more", paths.len() - 1) } else { "".into() };
        terminal::notice(&format!("skipping {}{more}: {reason}", paths[0]));
    }
}

fn annotations_of(path: &Path) -> Option<PathBuf> {
    let is_text = path.extension().is_some_and(|extension| extension == "txt");
    Some(path.with_extension("ann")).filter(|annotations| is_text && annotations.is_file())
}

fn items(path: &Path, options: &ReadOptions, corpus: BratCorpus) -> Box<dyn Iterator<Item = Item>> {
    let name = if path == "-" { "stdin".into() } else { path.display().to_string() };
    let whole = |parsed| {
        let bytes = fs::metadata(path).map_or(0, |file| file.len());
        Box::new(iter::once(Item::new(&name, parsed, bytes)))
    };
    let may_be_brat = options.format.is_none_or(|format| format.output == Some(Format::Brat));
    if let Some(annotations) = annotations_of(path).filter(|_| may_be_brat) {
        return whole(read_brat([path, &annotations], options, corpus));
    }
    if formats::extension(&name).is_some_and(|extension| extension == "ann") {
        return whole(Err(anyhow!("{name}: brat files are not read gzipped: unpack them")));
    }
    let source: Box<dyn Read> = match File::open(path) {
        _ if path == "-" => Box::new(io::stdin()),
        Ok(file) => Box::new(file),
        Err(error) => return whole(Err(anyhow!("cannot read {name}: {error}"))),
    };
    let count = Rc::new(Cell::new(0));
    let options = ReadOptions { is_live: path == "-", ..options.clone() };
    let records = records(&name, Counted(source, count.clone()), &options);
    Box::new(
        records.map(move |record| Item::new(&name, record.context(name.clone()), count.take())),
    )
}

fn records(name: &str, bytes: Counted, options: &ReadOptions) -> Records<'static> {
    match formats::open(name, bytes, options) {
        Ok(Opened::Documents(documents)) => documents.read(),
        Ok(Opened::Media(Media::Pdf, bytes)) => Box::new(iter::once(pdf_worker::read(name, bytes))),
        Ok(Opened::Media(media, bytes)) => ncdre_readers::read_media(media, name, bytes, options),
        Err(error) => Box::new(iter::once(Err(error))),
    }
}

fn read_brat(
    [path, annotations]: [&Path; 2],
    options: &ReadOptions,
    corpus: BratCorpus,
) -> Result<Parsed> {
    let stem = path.file_stem().unwrap_or_default();
    let id = if corpus.names_differ { stem.into() } else { path.with_extension("") };
    let text = read_text(path, options, MAX_TEXT_BYTES)?;
    let lines = read_text(annotations, options, brat::MAX_ANNOTATION_BYTES)?;
    brat::read(&id.to_string_lossy(), &text, &lines, corpus.has_relations)
        .with_context(|| annotations.display().to_string())
}

fn read_text(path: &Path, options: &ReadOptions, limit: usize) -> Result<String> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    formats::read_text(file, options.encoding, limit).with_context(|| path.display().to_string())
}

struct Counted(Box<dyn Read>, Rc<Cell<u64>>);

impl Read for Counted {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(out).inspect(|&read| self.1.update(|count| count + read as u64))
    }
}
