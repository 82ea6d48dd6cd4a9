//! What the spelling of a name says: which others equal it, and what it may be shortened to.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use ncdre_document::{Country, Entity, built_in_entity_type};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

/// An entity keeps this many of its different mentions.
const MAX_SPELLINGS: usize = 16;

/// Each line of the file is `list: words`. Only the commonest given names and surnames are there.
static LISTS: LazyLock<HashMap<&str, HashSet<&str>>> = LazyLock::new(|| {
    let lines = include_str!("words.txt").lines().filter_map(|line| line.split_once(": "));
    lines.map(|(list, words)| (list, words.split(' ').collect())).collect()
});

fn is(list: &str, word: &str) -> bool {
    LISTS[list].contains(word)
}

/// Only entities of one class are merged by name.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Class {
    Person,
    Place,
    /// Organisations and the rest are one class, since a tagger often confuses them.
    Thing,
    /// A type that the bundled model lacks.
    Other(String),
}

impl Class {
    pub fn of(kind: &str) -> Self {
        match built_in_entity_type(kind) {
            Some("PER") => Self::Person,
            Some("LOC") => Self::Place,
            Some(_) => Self::Thing,
            None => Self::Other(kind.to_owned()),
        }
    }

    /// What the entities of this class that have the name `key` are filed under.
    pub fn block(&self, key: &str) -> Vec<u8> {
        let (tag, kind) = match self {
            Self::Person => (0, ""),
            Self::Place => (1, ""),
            Self::Thing => (2, ""),
            Self::Other(kind) => (3, kind.as_str()),
        };
        // No UTF-8 holds the byte 255.
        [&[tag], kind.as_bytes(), &[255], key.as_bytes()].concat()
    }
}

/// A name without its case, accents, punctuation, titles and legal form.
#[derive(Clone, Serialize, Deserialize)]
pub struct Name {
    /// There is at least one.
    words: Vec<String>,
}

impl Name {
    pub fn new(spelling: &str, class: &Class) -> Self {
        let mut words = words(spelling);
        let (leading, trailing): (&[_], &[_]) = match class {
            Class::Person => (&["title", "female title"], &[]),
            Class::Thing => (&[], &["legal form"]),
            _ => (&[], &[]),
        };
        let is_in = |lists: &[&str], word: &str| lists.iter().any(|list| is(list, word));
        let is_leading =
            |word: &&String| is_in(leading, word) || (*class == Class::Thing && *word == "fc");
        words.drain(..words.iter().take_while(is_leading).count().min(words.len() - 1));
        while words.len() > 1 && words.last().is_some_and(|it| is_in(trailing, it) || it == "and") {
            words.pop();
        }
        Self { words }
    }

    /// Equal for "al-Qaeda" and "Al Qaeda".
    pub fn key(&self) -> String {
        join(&self.words)
    }

    /// Whether so many people have this name that it does not show who is meant.
    pub fn is_common_for_a_person(&self) -> bool {
        match &self.words[..] {
            [given, surname] => {
                (given.len() == 1 || is("given name", given)) && is("surname", surname)
            }
            words => words.len() == 1,
        }
    }

    /// For what every country has one of, its key without the country, and any country that it names.
    pub fn institution(&self) -> Option<(String, Option<&'static str>)> {
        (0..self.words.len().min(3)).rev().find_map(|split| {
            let (start, rest) = self.words.split_at(split);
            let country = Country::named(&start.join(" ")).map(|country| country.name);
            let is_ministry = [&rest[0], &rest[rest.len() - 1]].iter().any(|it| *it == "ministry");
            let is_generic = is_ministry || is("institution", &join(rest));
            (is_generic && (split == 0 || country.is_some())).then(|| (join(rest), country))
        })
    }

    /// The key of its acronym, if it is long enough to have one.
    pub fn acronym(&self) -> Option<String> {
        let initials = self.words.iter().filter(|word| !is("filler", word));
        let acronym = String::from_iter(initials.filter_map(|word| word.chars().next()));
        (acronym.chars().count() > 1).then_some(acronym)
    }

    /// The keys of the parts of it that a text may use alone.
    pub fn short_forms(&self, class: &Class) -> Vec<String> {
        match (class, &self.words[..]) {
            (Class::Person, [_, .., last]) if is("suffix", last) => Vec::new(),
            (Class::Person, [first, middle @ .., last]) => {
                let mut forms =
                    vec![last.clone(), format!("{}{last}", &first[..first.ceil_char_boundary(1)])];
                if !middle.is_empty() {
                    forms.extend([format!("{first}{last}"), join(&self.words[1..])]);
                }
                forms
            }
            _ => Vec::new(),
        }
    }
}

/// Whether a person's name starts with "Mrs." or the like, if it starts with that or "Mr.".
pub fn is_female(spelling: &str) -> Option<bool> {
    let first = words(spelling).swap_remove(0);
    let is_female = is("female title", &first);
    (is_female || first == "mr").then_some(is_female)
}

pub fn is_acronym(spelling: &str) -> bool {
    spelling.chars().all(|it| it.is_uppercase() || it == '.') && spelling.len() > 1
}

/// A key that ignores only case, accents, punctuation and "the".
pub fn plain_key(spelling: &str) -> String {
    join(&words(spelling))
}

/// An entity's name, and then its other mentions, with single spaces between their words.
pub fn spellings(entity: &Entity, text: &str) -> Vec<String> {
    let mut spellings = vec![entity.name.clone()];
    for mention in &entity.mentions {
        let spelling = Vec::from_iter(mention.of(text).split_whitespace()).join(" ");
        if spellings.len() < MAX_SPELLINGS && !spellings.contains(&spelling) {
            spellings.push(spelling);
        }
    }
    spellings
}

fn words(spelling: &str) -> Vec<String> {
    let bare = ["'s", "’s"].iter().find_map(|end| spelling.strip_suffix(end)).unwrap_or(spelling);
    let mut plain = String::new();
    let mut letters = bare.nfkd().flat_map(char::to_lowercase).peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '\u{300}'..='\u{36f}' | '\'' | '’' => {}
            '.' if letters.peek().is_some_and(char::is_ascii_digit) => plain.push(' '),
            '.' => {}
            'ß' => plain += "ss",
            '&' => plain += " and ",
            // These tell C from C++ and C#.
            '+' | '#' => plain.push(letter),
            _ => plain.push(if letter.is_alphanumeric() { letter } else { ' ' }),
        }
    }
    let words = plain.split_whitespace().filter(|&word| word != "the");
    let words = Vec::from_iter(words.map(String::from));
    if words.is_empty() { vec![spelling.to_lowercase()] } else { words }
}

/// A space is kept only between digits, so that "IL-2" is "IL2" but "1.2" is not "12".
fn join(words: &[String]) -> String {
    let mut key = String::new();
    for word in words {
        if key.ends_with(char::is_numeric) && word.starts_with(char::is_numeric) {
            key.push(' ');
        }
        key += word;
    }
    key
}
