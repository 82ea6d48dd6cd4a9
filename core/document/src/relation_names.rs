//! Finds the relation of a model that a person means by a name.

use crate::{RelationType, Schema};

/// These add nothing at the start of a name, as in "is a member of".
const LEADING_WORDS: [&str; 9] = ["is", "was", "are", "were", "has", "have", "a", "an", "the"];

/// One of a model's relations, as a name means it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Meaning {
    /// An index into the model's relations.
    pub relation: usize,
    /// Whether the name's head is the relation's tail, as with "acquired by" and "acquired".
    pub reversed: bool,
}

impl Schema {
    /// The relation with this id, label, alias or phrase, or the one whose inverse it names.
    ///
    /// "Founded" reverses "founded by", "acquired by" reverses "acquired", and "father of" reverses
    /// "father".
    pub fn meaning(&self, name: &str) -> Option<Meaning> {
        let by_id = self.relations.iter().position(|it| it.id.eq_ignore_ascii_case(name.trim()));
        let key = comparable(name);
        let inverses = [
            Some(format!("{key} by")),
            key.strip_suffix(" by").map(str::to_owned),
            // After a participle, as in "accused of", it is no inverse.
            key.strip_suffix(" of").filter(|noun| !noun.ends_with("ed")).map(str::to_owned),
        ];
        let inverse = || {
            let meaning = inverses.iter().flatten().find_map(|key| self.named(key))?;
            Some(Meaning { reversed: !meaning.reversed, ..meaning })
        };
        let by_id = by_id.map(|relation| Meaning { relation, reversed: false });
        by_id.or_else(|| self.named(&key)).or_else(inverse)
    }

    /// Several relations may share a name, so each kind of name is tried in turn.
    fn named(&self, key: &str) -> Option<Meaning> {
        let find = |names: fn(&RelationType) -> Vec<&String>| {
            self.relations.iter().enumerate().find_map(|(relation, known)| {
                let name = names(known).into_iter().find(|name| comparable(name) == key)?;
                Some(Meaning { relation, reversed: name.starts_with('-') })
            })
        };
        find(|it| vec![&it.label])
            .or_else(|| find(|it| it.synonyms.iter().collect()))
            .or_else(|| find(|it| it.aliases.iter().collect()))
            .or_else(|| find(|it| vec![&it.phrase]))
    }
}

/// A name in lower case, with single spaces between its words and no [`LEADING_WORDS`].
fn comparable(name: &str) -> String {
    let name = name.to_lowercase();
    let words = name.split(|letter: char| !letter.is_alphanumeric()).filter(|it| !it.is_empty());
    Vec::from_iter(words.skip_while(|word| LEADING_WORDS.contains(word))).join(" ")
}
