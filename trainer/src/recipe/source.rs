//! The documents that a recipe names.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ncdre_document::Document;
use serde::Deserialize;

use crate::augmentation::Augmentation;
use crate::data::{Corpus, read_labelled};
use crate::labels::read_relations;

/// Some documents of a labelled file.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub file: PathBuf,
    /// Leaves out the titles in this file, before `skip` and `take`.
    except: Option<PathBuf>,
    #[serde(default)]
    skip: usize,
    pub take: Option<usize>,
    /// A DocRED-HWE file that gives clue words for some of the facts.
    clues: Option<PathBuf>,
    /// Whether the stage's `completion` applies to it.
    #[serde(default)]
    pub incomplete: bool,
    /// A JSON object whose keys are the only relations that the file was labelled for.
    judged: Option<PathBuf>,
    /// Multiplies the loss of each pair.
    weight: Option<f32>,
    /// Replaces the stage's `vary`.
    pub vary: Option<Augmentation>,
}

/// The file `name` in `folder`, or its gzipped form if only that is there.
pub fn locate(folder: &Path, name: &Path) -> PathBuf {
    let path = folder.join(name);
    let gzipped = path.with_added_extension("gz");
    if !path.exists() && gzipped.exists() { gzipped } else { path }
}

impl Source {
    /// Reads the selected documents as training data.
    pub fn corpus(&self, folder: &Path) -> Result<Corpus> {
        let corpus = Corpus::read(&locate(folder, &self.file))?;
        let documents = self.select(corpus.documents, folder)?;
        let weight = self.weight.unwrap_or(1.0);
        ensure!(
            weight > 0.0 && weight.is_finite(),
            "the weight of {} must be above 0",
            corpus.name
        );
        Ok(Corpus { documents, incomplete: self.incomplete, weight, vary: self.vary, ..corpus })
    }

    /// Reads the selected documents as gold labels to score against.
    pub fn gold(&self, folder: &Path) -> Result<Vec<Document>> {
        self.select(read_labelled(&locate(folder, &self.file))?, folder)
    }

    fn select(&self, documents: Vec<Document>, folder: &Path) -> Result<Vec<Document>> {
        let read_optional = |path: &Option<PathBuf>| match path {
            Some(path) => read_labelled(&locate(folder, path)),
            None => Ok(Vec::new()),
        };
        let excluded: HashSet<_> =
            read_optional(&self.except)?.into_iter().map(|document| document.id).collect();
        let mut documents: Vec<_> = (documents.into_iter())
            .filter(|document| !excluded.contains(&document.id))
            .skip(self.skip)
            .take(self.take.unwrap_or(usize::MAX))
            .collect();
        ensure!(!documents.is_empty(), "no document of {} is selected", self.file.display());

        if let Some(path) = &self.judged {
            let ids: Vec<_> =
                read_relations(&locate(folder, path))?.into_iter().map(|it| it.id).collect();
            documents.iter_mut().for_each(|document| document.judged = Some(ids.clone()));
        }

        let clued = read_optional(&self.clues)?;
        let clued: HashMap<_, _> =
            clued.iter().map(|clued| ((&clued.id, &clued.text), clued)).collect();
        for document in &mut documents {
            if let Some(clued) = clued.get(&(&document.id, &document.text)).copied() {
                copy_clues(clued, document);
            }
        }
        Ok(documents)
    }
}

/// Copies the clue words of each fact. The two documents number their entities differently, so
/// entities are matched by a shared mention.
fn copy_clues(from: &Document, to: &mut Document) {
    let entity_at: HashMap<_, _> = to.mentions().into_iter().collect();
    let matching = |entity: usize| {
        from.entities()[entity].mentions.iter().find_map(|span| entity_at.get(span))
    };
    for clued in &from.facts {
        let pair = matching(clued.head).zip(matching(clued.tail));
        if let Some(fact) = to.facts.iter_mut().find(|fact| pair == Some((&fact.head, &fact.tail)))
        {
            fact.clues.extend(&clued.clues);
        }
    }
}
