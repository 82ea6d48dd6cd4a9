//! Where a run's documents go, in the format that was asked for.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ncdre_document::Document;
use ncdre_formats::{Format, Labels, Notices, Writer, brat, json};

use crate::args::OutputArgs;
use crate::graph_sink::GraphSink;
use crate::input::Inputs;
use crate::output::{Output, resolve};
use crate::staging::Staging;
use crate::table::{self, Entities};
use crate::terminal::plain;

pub enum Sink {
    /// A lone document needs no heading, so the first is held back until a second comes.
    Table {
        output: Output,
        /// Its heading and its table.
        first: Option<[String; 2]>,
        shows_all_facts: bool,
        count: usize,
    },
    File {
        output: Output,
        writer: Writer,
        count: usize,
    },
    Brat {
        folder: Staging,
        writer: Writer,
        count: usize,
    },
    Graph(Box<GraphSink>),
}

impl Sink {
    pub fn open(args: &OutputArgs, inputs: &Inputs) -> Result<Self> {
        let output = || Output::open(args.path.as_deref(), inputs, args.force);
        Ok(match args.format()? {
            None => Self::Table {
                output: output()?,
                first: None,
                shows_all_facts: args.all_facts,
                count: 0,
            },
            Some(Format::Brat) => {
                let path = args.path.as_deref().filter(|&path| path != "-");
                let path = path.context("brat is a folder of files: name a new one with -o")?;
                let folder =
                    new_folder(path).with_context(|| format!("cannot write {}", path.display()))?;
                Self::Brat { folder, writer: Writer::new(Format::Brat), count: 0 }
            }
            Some(format) => {
                let mut output = output()?;
                if output.staging.is_some() {
                    output.write(format.file_mark())?;
                }
                let mut writer = Writer::new(format);
                writer.shows_all_facts = args.all_facts;
                Self::File { output, writer, count: 0 }
            }
        })
    }

    /// Annotation tools will offer these labels too.
    pub fn offer(&mut self, labels: Labels) {
        if let Self::File { writer, .. } | Self::Brat { writer, .. } = self {
            writer.labels = labels;
        }
    }

    pub fn staging(&self) -> Option<&Staging> {
        match self {
            Self::Table { output, .. } | Self::File { output, .. } => output.staging.as_ref(),
            Self::Brat { folder, .. } => Some(folder),
            Self::Graph(graph) => graph.staging(),
        }
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self, Self::Table { output, .. } | Self::File { output, .. } if output.is_terminal())
    }

    pub fn write(&mut self, document: Document, origin: Entities) -> Result<()> {
        if let Self::Table { count, .. } | Self::File { count, .. } | Self::Brat { count, .. } =
            self
        {
            *count += 1;
        }
        match self {
            Self::Table { output, first, shows_all_facts, count } => {
                let part = [plain(&document.id), table::facts(&document, origin, *shows_all_facts)];
                if *count == 1 {
                    *first = Some(part);
                } else {
                    for [heading, table] in first.take().into_iter().chain([part]) {
                        output.write(&format!("# {heading}\n{table}\n"))?;
                    }
                }
            }
            Self::File { output, writer, count } => {
                let opening = if *count == 1 { writer.opening() } else { String::new() };
                output.write(&(opening + &writer.document(&document)))?;
            }
            Self::Brat { folder, writer, count } => {
                write_pair(&folder.draft(), &document, &writer.document(&document), *count)?;
            }
            Self::Graph(graph) => graph.add(&document)?,
        }
        Ok(())
    }

    /// Puts a line in the place of a document that failed, if this is a stream of JSON Lines.
    pub fn write_error(&mut self, error: &anyhow::Error) -> Result<()> {
        if let Self::File { output, writer, .. } = self
            && writer.format() == Format::JsonLines
            && output.staging.is_none()
        {
            let kind = error.downcast_ref().map_or("input", ncdre_engine::Error::kind);
            output.write(&(json::write_error(&format!("{error:#}"), kind) + "\n"))?;
        }
        Ok(())
    }

    /// What the format had no place for.
    pub fn notices(&self) -> Notices {
        match self {
            Self::Table { .. } | Self::Graph(_) => Notices::default(),
            Self::File { writer, .. } | Self::Brat { writer, .. } => writer.notices.clone(),
        }
    }

    pub fn finish(self) -> Result<()> {
        match self {
            Self::Table { mut output, first, .. } => {
                output.write(&first.map(|[_, table]| table).unwrap_or_default())?;
                output.finish()
            }
            Self::File { mut output, writer, count } => {
                let opening = if count == 0 { writer.opening() } else { String::new() };
                output.write(&(opening + &writer.closing()))?;
                for (name, contents) in writer.configuration() {
                    match &output.staging {
                        Some(staging) => {
                            write_unless_present(&staging.target.with_extension(name), &contents)?
                        }
                        None => eprintln!("ncdre: with -o, the labelling config is written too"),
                    }
                }
                output.finish()
            }
            Self::Brat { folder, writer, .. } => {
                for (name, contents) in writer.configuration() {
                    fs::write(folder.draft().join(name), contents)?;
                }
                Ok(folder.commit()?)
            }
            Self::Graph(graph) => graph.finish(),
        }
    }
}

/// Someone may have edited the one that is there.
fn write_unless_present(path: &Path, contents: &str) -> Result<()> {
    match fs::read(path) {
        Ok(present) if present == contents.as_bytes() => {}
        Ok(_) => {
            eprintln!("ncdre: {} is left as it is: delete it to get a new one", path.display())
        }
        Err(_) => fs::write(path, contents)?,
    }
    Ok(())
}

fn new_folder(path: &Path) -> Result<Staging> {
    let is_free = !path.exists() || fs::read_dir(path)?.next().is_none();
    ensure!(is_free, "it is not empty, and may hold someone's corrections: name a new folder");
    let staging = Staging::new(resolve(path)?)?;
    fs::create_dir(staging.draft())?;
    Ok(staging)
}

/// The files are named after the id, with `number` added if that name is taken.
fn write_pair(folder: &Path, document: &Document, annotations: &str, number: usize) -> Result<()> {
    let mut name = brat::file_stem(&document.id, number);
    let mut text = loop {
        match File::create_new(folder.join(format!("{name}.txt"))) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => name += &format!("-{number}"),
            created => break created?,
        }
    };
    text.write_all(document.text.as_bytes())?;
    Ok(fs::write(folder.join(format!("{name}.ann")), annotations)?)
}
