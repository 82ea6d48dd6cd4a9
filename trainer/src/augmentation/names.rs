//! Gives people and organisations the names of others.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use fastrand::Rng;
use ncdre_document::{Document, Span};

use super::edit;

const RENAMED_TYPES: [&str; 2] = ["PER", "ORG"];
/// Words of place names are kept, so that "Bank of Norway" is still in Norway.
const PLACE_TYPE: &str = "LOC";

/// The words and names of some documents.
pub struct Lexicon {
    /// The common words, which are those that occur in lower case.
    common: HashSet<String>,
    /// The whole names of each entity type.
    names: BTreeMap<String, Vec<String>>,
    /// The distinctive words in each entity type's names: capitalised, and not common.
    name_words: BTreeMap<String, Vec<String>>,
}

impl Lexicon {
    pub fn of(documents: &[&Document]) -> Self {
        let words = documents.iter().flat_map(|it| it.text.split(|c: char| !c.is_alphabetic()));
        let common: HashSet<_> =
            words.filter(|word| word.starts_with(char::is_lowercase)).collect();
        let mut names = BTreeMap::<_, BTreeSet<_>>::new();
        for document in documents {
            for entity in document.entities() {
                let name = entity.mentions[0].of(&document.text).to_owned();
                names.entry(entity.kind.clone()).or_default().insert(name);
            }
        }
        let distinctive_words = |names: &BTreeSet<String>| {
            let words = names.iter().flat_map(|name| name.split(|c: char| !c.is_alphabetic()));
            let own =
                words.filter(|it| is_capitalised(it) && !common.contains(&*it.to_lowercase()));
            Vec::from_iter(BTreeSet::from_iter(own).into_iter().map(str::to_owned))
        };
        Self {
            name_words: names
                .iter()
                .map(|(kind, names)| (kind.clone(), distinctive_words(names)))
                .collect(),
            names: names.into_iter().map(|(kind, names)| (kind, Vec::from_iter(names))).collect(),
            common: common.into_iter().map(str::to_owned).collect(),
        }
    }

    pub(super) fn is_common(&self, word: &str) -> bool {
        self.common.contains(word)
    }

    pub(super) fn random_name(&self, kind: &str, random: &mut Rng) -> Option<&str> {
        random.choice(self.names.get(kind)?).map(String::as_str)
    }

    /// Replaces each distinctive word of a name consistently in every mention, so that a surname
    /// alone still matches. If a name has no such word, its longest capitalised word is replaced.
    pub fn rename(&self, document: &Document, random: &mut Rng) -> Document {
        let (text, words) = (&document.text, document.words());
        let words_of = |mentions: &[Span]| {
            Vec::from_iter(mentions.iter().flat_map(|it| &words[it.overlapping(&words)]).copied())
        };
        let (places, others): (Vec<_>, Vec<_>) =
            document.entities().iter().partition(|entity| entity.kind == PLACE_TYPE);
        let place_spans: HashSet<_> = places.iter().flat_map(|it| words_of(&it.mentions)).collect();
        let place_words: HashSet<_> = place_spans.iter().map(|word| word.of(text)).collect();

        let mut new_words = HashMap::new();
        for entity in others.iter().filter(|entity| RENAMED_TYPES.contains(&&*entity.kind)) {
            let mut own: Vec<_> = words_of(&entity.mentions).iter().map(|it| it.of(text)).collect();
            own.retain(|word| is_capitalised(word));
            let longest = own.iter().copied().max_by_key(|word| word.len());
            own.retain(|word| !self.is_common(&word.to_lowercase()) && !place_words.contains(word));
            for word in if own.is_empty() { Vec::from_iter(longest) } else { own } {
                let new = match word.contains(char::is_lowercase) {
                    true => {
                        self.name_words.get(&entity.kind).and_then(|it| random.choice(it)).cloned()
                    }
                    false => Some(word.chars().map(|_| random.uppercase()).collect()),
                };
                new_words.entry(word).or_insert(new);
            }
        }
        let named: BTreeSet<_> = others.iter().flat_map(|it| words_of(&it.mentions)).collect();
        let edits = (named.into_iter().filter(|word| !place_spans.contains(word)))
            .filter_map(|word| Some((word, new_words.get(word.of(text))?.clone()?)));
        edit::replaced(document, &Vec::from_iter(edits))
    }
}

fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.chars().count() > 1
}
