//! Reads labelled documents.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ncdre_document::{Document, Fact, Status};
use ncdre_formats as formats;

use crate::augmentation::Augmentation;

/// Documents to learn from.
#[derive(Clone)]
pub struct Corpus {
    /// The file that they came from.
    pub name: String,
    /// Each document is done, or has a fact that a person confirmed or rejected.
    pub documents: Vec<Document>,
    /// How many of the file's documents were left out for having no labels.
    pub undecided: usize,
    /// Whether the labels miss true facts, which the stage's pseudo-labelling then adds.
    pub incomplete: bool,
    /// Multiplies the loss of each pair in these documents.
    pub weight: f32,
    /// Replaces the stage's augmentation for these documents.
    pub vary: Option<Augmentation>,
}

impl Corpus {
    pub(crate) fn new(name: &str, documents: Vec<Document>) -> Self {
        let name = name.to_owned();
        Self { name, documents, undecided: 0, incomplete: false, weight: 1.0, vary: None }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let (name, mut documents) = (path.display().to_string(), read(path, false)?);
        let count = documents.len();
        documents.retain(Document::holds_decisions);
        // Entities are learnt from documents that are done. These judge no relation, so teach none.
        for document in documents.iter_mut().filter(|it| it.has_only_entity_labels()) {
            document.done = document.entities.is_some();
        }
        documents.retain(|document| document.entities.is_some());
        ensure!(
            !documents.is_empty(),
            "{name} has no labels: no document is marked done, and no fact is confirmed or rejected"
        );
        Ok(Self { undecided: count - documents.len(), ..Self::new(&name, documents) })
    }
}

/// Documents to score against, whose facts must be complete.
pub fn read_labelled(path: &Path) -> Result<Vec<Document>> {
    Ok(read(path, true)?.into_iter().map(as_gold).collect())
}

/// A few built-in paragraphs of raw text, of a kind that the bundled model was trained on.
pub(crate) fn samples() -> Result<Vec<Document>> {
    built_in(include_str!("samples.txt"))
}

/// A document for each line, in which `\n` stands for a line break.
pub(crate) fn built_in(lines: &str) -> Result<Vec<Document>> {
    lines.lines().map(|text| Ok(Document::new("sample", text.replace("\\n", "\n"))?)).collect()
}

/// Leaves out the rejected facts, and the clues and evidence that a model gave. A model's clue has
/// its share of the attention as its weight, and a person's has 1. Evidence has no such mark, and
/// passes to a corrected fact, so none counts in a document that holds a model's facts.
pub(crate) fn as_gold(mut document: Document) -> Document {
    let is_from_model = |fact: &Fact| fact.score.is_some() || fact.status == Status::Predicted;
    if document.facts.iter().any(is_from_model) {
        document.facts.iter_mut().for_each(|fact| fact.evidence.clear());
    }
    document.facts.retain(|fact| fact.status != Status::Rejected);
    document.facts.iter_mut().for_each(|fact| fact.clues.retain(|clue| clue.weight >= 1.0));
    document
}

/// Reads every document of a file, labelled or not.
pub fn read_any(path: &Path) -> Result<Vec<Document>> {
    read(path, false)
}

fn read(path: &Path, must_be_done: bool) -> Result<Vec<Document>> {
    let name = path.display().to_string();
    ensure!(
        !path.is_dir(),
        "{name} is a folder: `ncdre convert {name} -o FILE.jsonl` makes one file of it"
    );
    let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
    let mut all_notices = formats::Notices::default();
    let checked = |record: formats::Record| {
        let formats::Parsed { place, mut document, notices, .. } = record?;
        all_notices.merge(notices, &place.to_string());
        // Training uses no other field, so none may change a checkpoint's checksum of the data.
        document.fields.clear();
        let id = &document.id;
        ensure!(
            document.done || !must_be_done,
            "{place}the document {id:?} has no labels, or is not marked done"
        );
        ensure!(
            !document.done || document.entities.is_some(),
            "{place}the document {id:?} is marked done, but has no list of entities"
        );
        Ok(document)
    };
    let documents = formats::read(&name, file, &Default::default()).map(checked);
    let documents: Vec<_> = documents.collect::<Result<_>>().context(name.clone())?;
    all_notices.list().iter().for_each(|notice| eprintln!("{name}: {}", notice.message));
    ensure!(!documents.is_empty(), "{name} holds no document");
    Ok(documents)
}
