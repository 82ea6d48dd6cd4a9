//! Changes to training documents, so that a model reads the words, whatever the kind of text.

mod asides;
mod edit;
mod names;
mod negation;

use anyhow::{Result, ensure};
use fastrand::Rng;
use ncdre_document::Document;
use serde::{Deserialize, Serialize};

use edit::cropped;
pub use names::Lexicon;

/// The most sentences of a crop, and of another document that is put in front.
const FEW_SENTENCES: usize = 3;

/// The chance of each change, for each document in each epoch.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Augmentation {
    negated: f32,
    cropped: f32,
    aside: f32,
    joined: f32,
    renamed: f32,
    #[serde(skip_serializing_if = "is_zero")]
    lower_case: f32,
    #[serde(skip_serializing_if = "is_zero")]
    headline: f32,
}

/// A checkpoint holds its recipe, and still matches if a key that it predates is not used.
fn is_zero(chance: &f32) -> bool {
    *chance == 0.0
}

impl Augmentation {
    pub(crate) fn check(self) -> Result<()> {
        let chances = [
            self.negated,
            self.cropped,
            self.aside,
            self.joined,
            self.renamed,
            self.lower_case,
            self.headline,
        ];
        ensure!(
            chances.iter().all(|it| (0.0..=1.0).contains(it)),
            "a chance in vary is not in 0..1"
        );
        Ok(())
    }

    /// `None` if it stays as it is. `others` are the documents that it may be joined to.
    pub fn of(
        self,
        document: &Document,
        others: &[&Document],
        lexicon: &Lexicon,
        random: &mut Rng,
    ) -> Option<Document> {
        let mut varied = document.clone();
        let negated =
            (random.f32() < self.negated).then(|| negation::negate(document, lexicon, random));
        if let Some((negated, sentence)) = negated.flatten() {
            // People try a denial out in a sentence or two.
            let first = sentence.saturating_sub(random.usize(..2));
            varied = if random.bool() { cropped(&negated, first..sentence + 1) } else { negated };
        } else if random.f32() < self.cropped {
            let first =
                if random.u8(..3) == 0 { 0 } else { random.usize(..varied.sentences.len()) };
            varied = cropped(&varied, first..first + random.usize(1..=FEW_SENTENCES));
        }
        if random.f32() < self.aside
            && let Some(aside) = asides::aside(lexicon, random)
        {
            varied = match random.u8(..4) {
                0 => edit::joined(&aside, &varied),
                1 => edit::joined(&varied, &aside),
                _ => aside,
            };
        }
        if random.f32() < self.joined {
            let other = cropped(random.choice(others)?, 0..random.usize(1..=FEW_SENTENCES));
            let [first, second] = if random.bool() { [&other, &varied] } else { [&varied, &other] };
            varied = edit::joined(first, second);
        }
        if random.f32() < self.renamed {
            varied = lexicon.rename(&varied, random);
        }
        if random.f32() < self.lower_case {
            varied.text.make_ascii_lowercase();
        } else if random.f32() < self.headline {
            varied = headline(&varied, random);
        }
        (varied != *document).then_some(varied)
    }
}

/// The document with its first sentence in title case, or sometimes in capitals.
fn headline(document: &Document, random: &mut Rng) -> Document {
    let (mut changed, in_capitals) = (document.clone(), random.u8(..4) == 0);
    let words = document.words();
    for word in
        document.sentences.iter().take(1).flat_map(|first| &words[first.overlapping(&words)])
    {
        let end = if in_capitals { word.end } else { word.start + 1 };
        // Only ASCII letters change, so no offset moves.
        changed.text.get_mut(word.start..end).map(str::make_ascii_uppercase);
    }
    changed
}

/// With every person and organisation renamed, the same way each time.
pub fn renamed(documents: &[Document]) -> Vec<Document> {
    let (lexicon, mut random) = (Lexicon::of(&Vec::from_iter(documents)), Rng::with_seed(0));
    documents.iter().map(|document| lexicon.rename(document, &mut random)).collect()
}

/// Each as a document of its own.
pub fn sentences(document: &Document) -> impl Iterator<Item = Document> {
    (0..document.sentences.len()).map(|sentence| cropped(document, sentence..sentence + 1))
}
