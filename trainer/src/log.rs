//! A stage's metrics, as JSON Lines and as a plot.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{files, plot};

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Entry {
    Step(Step),
    Scores { step: usize, held_out: Value },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Step {
    /// The step's number, counted from 1.
    pub step: usize,
    /// The mean loss over the step's batches.
    pub loss: f64,
    /// The norm of the mean gradient, before clipping.
    pub gradient_norm: f64,
    pub seconds: f64,
}

pub struct Log {
    name: String,
    path: PathBuf,
    entries: Vec<Entry>,
    /// How many of the entries have been written to the file.
    written: usize,
    steps: usize,
}

impl From<Step> for Entry {
    fn from(step: Step) -> Self {
        Self::Step(step)
    }
}

impl Log {
    /// Opens the log of a stage of `steps` steps, keeping earlier entries up to step `done`.
    pub fn open(folder: &Path, name: &str, done: usize, steps: usize) -> Result<Self> {
        let path = folder.join(format!("{name}.log.jsonl"));
        let mut entries = Vec::new();
        if done > 0 && path.exists() {
            let lines = files::read_text(&path)?;
            let lines = lines.lines().map(serde_json::from_str).collect::<Result<_, _>>();
            entries = lines.with_context(|| format!("{} is damaged: delete it", path.display()))?;
            entries.retain(|(Entry::Step(Step { step, .. }) | Entry::Scores { step, .. })| {
                *step <= done
            });
        }
        Ok(Self { name: name.to_owned(), path, written: entries.len(), entries, steps })
    }

    pub fn push(&mut self, entry: impl Into<Entry>) {
        self.entries.push(entry.into());
    }

    /// A one-line summary of the steps since the log was last written.
    pub fn progress(&self) -> String {
        let recent: Vec<_> = steps(&self.entries[self.written..]).collect();
        let mean = |of: fn(&&Step) -> f64| recent.iter().map(of).sum::<f64>() / recent.len() as f64;
        let (step, seconds) = (recent.last().map_or(0, |it| it.step), mean(|it| it.seconds));
        format!(
            "step {step} of {}, loss {:.4}, {seconds:.3} s a step, {:.0} min left",
            self.steps,
            mean(|it| it.loss),
            (self.steps - step) as f64 * seconds / 60.0,
        )
    }

    pub fn write(&mut self) -> Result<()> {
        let mut lines = String::new();
        for entry in &self.entries {
            lines += &(serde_json::to_string(entry)? + "\n");
        }
        files::write_atomically(&self.path, lines.as_bytes())?;
        self.written = self.entries.len();

        let losses: Vec<_> = steps(&self.entries).map(|it| (it.step as f64, it.loss)).collect();
        let scores = self.entries.iter().filter_map(|entry| match entry {
            Entry::Scores { step, held_out } => {
                Some((*step as f64, 100.0 * held_out["f1"].as_f64()?))
            }
            Entry::Step(_) => None,
        });
        let curves = [("training loss", losses), ("held-out F1", scores.collect())];
        let picture = plot::curves(&self.name, &curves, self.steps)?;
        files::write_atomically(
            &self.path.with_file_name(format!("{}.svg", self.name)),
            picture.as_bytes(),
        )
    }
}

fn steps(entries: &[Entry]) -> impl Iterator<Item = &Step> {
    entries.iter().filter_map(|entry| match entry {
        Entry::Step(step) => Some(step),
        Entry::Scores { .. } => None,
    })
}
