//! Gathers a run's documents into a graph, and writes its files at the end.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ncdre_document::Document;
use ncdre_graph::{Aliases, Builder, Error, Format, Options, Summary};

use crate::args::GraphArgs;
use crate::input::Inputs;
use crate::output::{Output, resolve};
use crate::staging::Staging;
use crate::terminal;

const MAX_ALIAS_BYTES: usize = 100_000_000;

pub struct GraphSink {
    builder: Builder,
    /// There is at least one.
    outputs: Vec<(Format, Output)>,
}

impl GraphSink {
    pub fn open(args: &GraphArgs, inputs: &Inputs) -> Result<Self> {
        let aliases = args.aliases.as_deref().map(read_aliases).transpose()?.unwrap_or_default();
        let (formats, path) = (args.formats()?, args.output.as_deref());
        let open = |path: Option<&Path>| {
            if let Some((path, aliases)) = path.zip(args.aliases.as_deref()) {
                let is_other = resolve(path)? != resolve(aliases)?;
                ensure!(is_other, "cannot write {}: it is the alias file", path.display());
            }
            Output::open(path, inputs, args.force)
        };
        let outputs = match formats {
            [format] => vec![(*format, open(path)?)],
            _ => {
                let folder = path.filter(|&path| path != "-");
                let folder =
                    folder.context("neo4j is two files: name a folder for them with -o")?;
                if !folder.is_dir() {
                    let cannot_write = || format!("cannot write {}", folder.display());
                    fs::create_dir(folder).with_context(cannot_write)?;
                }
                let file =
                    |&format: &Format| Ok((format, open(Some(&folder.join(format.file_name())))?));
                formats.iter().map(file).collect::<Result<_>>()?
            }
        };
        let (all_entities, all_facts) = (args.all_entities, args.all_facts);
        let options = Options { aliases, all_entities, all_facts, ..Options::default() };
        Ok(Self { builder: Builder::new(options), outputs })
    }

    pub fn staging(&self) -> Option<&Staging> {
        self.outputs[0].1.staging.as_ref()
    }

    pub fn add(&mut self, document: &Document) -> Result<()> {
        Ok(self.builder.add(document)?)
    }

    /// No file is replaced until all are whole.
    pub fn finish(mut self) -> Result<()> {
        let mut graph = self.builder.finish()?;
        for (format, output) in &mut self.outputs {
            match graph.write(*format, &mut Bytes(output)) {
                // As an error of its own, a closed pipe can be recognised.
                Err(Error::Output(error)) => Err(error)?,
                written => written?,
            }
        }
        self.outputs.into_iter().try_for_each(|(_, output)| output.finish())?;
        let Summary { documents, entities, nodes, values, edges, unused_aliases } = graph.summary();
        if let [first, ..] = &unused_aliases[..] {
            let count = unused_aliases.len();
            terminal::notice(&format!(
                "{count} line(s) of the alias file took no entity, such as {first:?}"
            ));
        }
        terminal::notice(&format!(
            "{entities} entities of {documents} document(s) became {nodes} node(s), {values} value(s) and {edges} edge(s)"
        ));
        Ok(())
    }
}

fn read_aliases(path: &Path) -> Result<Aliases> {
    let name = || path.display().to_string();
    let file = File::open(path).with_context(|| format!("cannot read {}", name()))?;
    let text = ncdre_formats::read_text(file, None, MAX_ALIAS_BYTES).with_context(name)?;
    Aliases::parse(&text).with_context(name)
}

/// The graph's writers pass on whole characters only.
struct Bytes<'a>(&'a mut Output);

impl Write for Bytes<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(str::from_utf8(bytes).map_err(io::Error::other)?).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
