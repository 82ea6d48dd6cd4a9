//! Data augmentation, which makes a model rely on what a text says and not on its genre or names.

mod asides;
pub(crate) mod edit;
mod names;
mod negation;

use anyhow::{Result, ensure};
use fastrand::Rng;
use ncdre_document::Document;
use serde::{Deserialize, Serialize};

use edit::cropped;
pub use names::Lexicon;

/// The most sentences that are kept in a crop, or taken from another document for a join.
const MAX_CROP_SENTENCES: usize = 3;

/// The probability of each augmentation, for each document in each epoch.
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

/// Resuming compares the recipe's JSON, so unused keys are omitted to match older checkpoints.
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

    /// An augmented copy of `document`, or `None` if nothing changed. `others` are the documents
    /// that it may be joined to.
    pub fn of(
        self,
        document: &Document,
        others: &[&Document],
        lexicon: &Lexicon,
        random: &mut Rng,
    ) -> Option<Document> {
        if document.sentences.is_empty() {
            return None;
        }
        let mut augmented = document.clone();
        let negated =
            (random.f32() < self.negated).then(|| negation::negate(document, lexicon, random));
        if let Some((negated, sentence)) = negated.flatten() {
            // Users tend to test negation on a sentence or two, so half of these are cropped.
            let first = sentence.saturating_sub(random.usize(..2));
            augmented =
                if random.bool() { cropped(&negated, first..sentence + 1) } else { negated };
        } else if random.f32() < self.cropped {
            let first =
                if random.u8(..3) == 0 { 0 } else { random.usize(..augmented.sentences.len()) };
            augmented = cropped(&augmented, first..first + random.usize(1..=MAX_CROP_SENTENCES));
        }
        if random.f32() < self.aside
            && let Some(aside) = asides::aside(lexicon, random)
        {
            augmented = match random.u8(..4) {
                0 => edit::joined(&aside, &augmented),
                1 => edit::joined(&augmented, &aside),
                _ => aside,
            };
        }
        if random.f32() < self.joined {
            let other = cropped(
                random.choice(others).filter(|it| !it.sentences.is_empty())?,
                0..random.usize(1..=MAX_CROP_SENTENCES),
            );
            let [first, second] =
                if random.bool() { [&other, &augmented] } else { [&augmented, &other] };
            augmented = edit::joined(first, second);
        }
        if random.f32() < self.renamed {
            augmented = lexicon.rename(&augmented, random);
        }
        if random.f32() < self.lower_case {
            augmented.text.make_ascii_lowercase();
        } else if random.f32() < self.headline {
            augmented = headline(&augmented, random);
        }
        (augmented != *document).then_some(augmented)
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

/// The documents with every person and organisation renamed. The seed is fixed.
pub fn renamed(documents: &[Document]) -> Vec<Document> {
    let (lexicon, mut random) = (Lexicon::of(&Vec::from_iter(documents)), Rng::with_seed(0));
    documents.iter().map(|document| lexicon.rename(document, &mut random)).collect()
}

/// Splits a document into one document for each sentence.
pub fn sentences(document: &Document) -> impl Iterator<Item = Document> {
    (0..document.sentences.len()).map(|sentence| cropped(document, sentence..sentence + 1))
}
