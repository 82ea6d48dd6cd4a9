//! What `extract`, `convert` and `graph` share: results go out in order, with progress and a tally.

use std::time::Duration;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use ncdre_document::{Document, RelationType};
use ncdre_formats::Notices;

use crate::input::Inputs;
use crate::sink::Sink;
use crate::table::Entities;
use crate::terminal;

pub struct Corpus {
    sink: Sink,
    /// It counts input bytes, and is drawn only on a terminal.
    pub progress: ProgressBar,
    /// They are printed at the end, one line for each kind.
    pub notices: Notices,
    /// Whether a program may be waiting for an answer to each document.
    is_live: bool,
    written: usize,
    failed: usize,
    /// Held back while it is all that has come, so that it can be the only message.
    lone_failure: Option<anyhow::Error>,
}

impl Corpus {
    pub fn new(sink: Sink, inputs: &Inputs) -> Result<Self> {
        let bytes = inputs.bytes();
        let template = if bytes.is_some() {
            "{wide_bar} {percent:>3}% {msg} {eta} left"
        } else {
            "{spinner} {msg} {elapsed}"
        };
        let progress = ProgressBar::with_draw_target(bytes, ProgressDrawTarget::stderr())
            .with_style(ProgressStyle::with_template(template)?)
            .with_finish(ProgressFinish::AndClear);
        if !progress.is_hidden() {
            progress.enable_steady_tick(Duration::from_millis(200));
        }
        let (notices, is_live) = (Notices::default(), inputs.is_live());
        Ok(Self { sink, progress, notices, is_live, written: 0, failed: 0, lone_failure: None })
    }

    pub fn notice(&self, message: &str) {
        self.progress.suspend(|| terminal::notice(message));
    }

    /// Fails only if the output does.
    pub fn add(&mut self, result: Result<Document>, origin: Entities) -> Result<()> {
        let report = |error| self.progress.suspend(|| terminal::report(&error));
        self.lone_failure.take().map(report);
        match result.map(name_relations) {
            Ok(document) => {
                let is_terminal = self.sink.is_terminal();
                let write = || self.sink.write(document, origin);
                let written = if is_terminal { self.progress.suspend(write) } else { write() };
                written.inspect_err(|_| self.progress.finish_and_clear())?;
            }
            Err(error) => {
                if self.is_live {
                    self.sink.write_error(&error)?;
                }
                if self.written + self.failed == 0 {
                    self.lone_failure = Some(error);
                } else {
                    report(error);
                }
                self.failed += 1;
                return Ok(());
            }
        }
        self.written += 1;
        self.progress.set_message(format!("{} done,", self.written));
        Ok(())
    }

    /// An existing output stays as it is unless there is a document to replace it with.
    pub fn finish(self) -> Result<()> {
        let Self { sink, progress, mut notices, written, failed, lone_failure, .. } = self;
        progress.finish_and_clear();
        notices.merge(sink.notices(), "");
        terminal::list(&notices);
        let would_replace = sink.staging().is_some_and(|staging| staging.target.exists());
        if written > 0 || (failed == 0 && !would_replace) {
            sink.finish()?;
        }
        match (lone_failure, written, failed) {
            (Some(error), ..) => return Err(error),
            (None, 0, 0) if would_replace => {
                bail!("the input holds no document, so the output was left as it was")
            }
            (None, 0, 0) => eprintln!("ncdre: the input holds no document"),
            (None, _, 0) => {}
            (None, ..) => bail!("{failed} of {} documents failed", written + failed),
        }
        Ok(())
    }
}

/// Gives a built-in relation its label where the input had only an id, as DocRED's files have.
fn name_relations(mut document: Document) -> Document {
    for relation in document.facts.iter_mut().map(|fact| &mut fact.relation) {
        let known = RelationType::built_in(&relation.id);
        if let Some(known) = known.filter(|_| relation.label == relation.id) {
            relation.label.clone_from(&known.label);
        }
    }
    document
}
