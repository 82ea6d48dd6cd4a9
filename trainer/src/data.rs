//! Reads the documents that a recipe names.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ncdre_document::Document;
use ncdre_document::formats::docred;

use crate::files;
use crate::recipe::Source;

pub fn read_labelled(path: &Path) -> Result<Vec<Document>> {
    let documents =
        docred::read(&files::read_text(path)?).with_context(|| path.display().to_string())?;
    ensure!(!documents.is_empty(), "{} holds no document", path.display());
    if let Some(document) = documents.iter().find(|document| !document.done) {
        bail!("{}: the document {:?} has no labels", path.display(), document.id);
    }
    Ok(documents)
}

impl Source {
    pub fn read(&self, folder: &Path) -> Result<Vec<Document>> {
        let read_optional = |path: &Option<PathBuf>| match path {
            Some(path) => read_labelled(&folder.join(path)),
            None => Ok(Vec::new()),
        };
        let excluded: HashSet<_> =
            read_optional(&self.except)?.into_iter().map(|document| document.id).collect();
        let mut documents: Vec<_> = (read_labelled(&folder.join(&self.file))?.into_iter())
            .filter(|document| !excluded.contains(&document.id))
            .skip(self.skip)
            .take(self.take.unwrap_or(usize::MAX))
            .collect();
        ensure!(!documents.is_empty(), "no document of {} is selected", self.file.display());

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

/// The two labellings number entities differently, so they are matched by a shared mention.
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
