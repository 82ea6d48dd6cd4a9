//! The distinct names in a text, and which pairs of them are worth scoring.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use ncdre_document::Span;

use crate::mentions::TypedSpan;

/// A name is compared with at most this many earlier names for each of its words, so that a long
/// text full of "University" stays linear.
const NEIGHBOURS: usize = 16;
/// Only this many words of a name are compared.
const MAX_WORDS: usize = 16;
/// Sharing one of these is no sign of a shared entity.
const FILLERS: [&str; 8] = ["the", "of", "and", "in", "for", "a", "s", "de"];

pub struct Names<'a> {
    pub(super) text: &'a str,
    /// How many entity types there are.
    pub(super) kinds: usize,
    /// In the order of their first mentions.
    pub(super) names: Vec<Name>,
    /// For each name, how many longer names hold all of its words.
    pub(super) holders: Vec<usize>,
    pub candidates: Vec<Candidate>,
}

/// Two names that share a word or an acronym and do not conflict, or stand as "name (name)".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    pub short: usize,
    pub long: usize,
}

/// The mentions that are spelt alike, but for case and white space.
pub(super) struct Name {
    pub mentions: Vec<Span>,
    pub kind: usize,
    /// In lower case, without punctuation: "U.S." is the one word "us".
    pub words: Vec<String>,
    /// The first letters of all words, and of the capitalised ones, if there are several.
    pub initials: Vec<String>,
}

impl<'a> Names<'a> {
    /// `mentions` are in text order, and their types are below `kinds`.
    pub fn new(text: &'a str, mentions: &[TypedSpan], kinds: usize) -> Self {
        let mut index_of = HashMap::new();
        let mut alike: Vec<Vec<TypedSpan>> = Vec::new();
        for &mention in mentions {
            let spelling = mention.span.of(text).to_lowercase();
            let spelling: String = spelling.split_whitespace().collect();
            let index = *index_of.entry(spelling).or_insert(alike.len());
            if index == alike.len() {
                alike.push(Vec::new());
            }
            alike[index].push(mention);
        }
        let names: Vec<_> = alike.iter().map(|mentions| Name::new(text, mentions, kinds)).collect();
        let holders = vec![0; names.len()];
        let mut names = Self { text, kinds, names, holders, candidates: Vec::new() };
        names.candidates = names.find_candidates();
        for &Candidate { short, long } in &names.candidates {
            names.holders[short] += usize::from(names.names[long].holds(&names.names[short]));
        }
        names
    }

    pub fn each_candidate(&self) -> impl Iterator<Item = (&Self, Candidate)> {
        self.candidates.iter().map(move |&pair| (self, pair))
    }

    pub fn mentions(&self, name: usize) -> &[Span] {
        &self.names[name].mentions
    }

    /// Orders names from short to long, with no ties.
    pub(super) fn fullness(&self, name: usize) -> impl Ord + use<> {
        (self.names[name].words.iter().map(String::len).sum::<usize>(), Reverse(name))
    }

    fn find_candidates(&self) -> Vec<Candidate> {
        let mut with_word: HashMap<&str, Vec<usize>> = HashMap::new();
        let mut with_initials: HashMap<&str, Vec<usize>> = HashMap::new();
        let mut candidates = BTreeSet::new();
        for (index, name) in self.names.iter().enumerate() {
            let words =
                || name.words.iter().map(String::as_str).filter(|word| !FILLERS.contains(word));
            let initials = || name.initials.iter().map(String::as_str);
            let lists = (words().chain(initials()).filter_map(|key| with_word.get(key)))
                .chain(words().filter_map(|key| with_initials.get(key)));
            // An acronym in brackets after a name is often not its plain initials.
            let bracketed = index.checked_sub(1).filter(|&before| self.is_bracketed(index, before));
            let near = lists.flat_map(|list| list.iter().copied().rev().take(NEIGHBOURS));
            for other in near.filter(|&it| !name.conflicts_with(&self.names[it])).chain(bracketed) {
                let mut pair = [index, other];
                pair.sort_by_key(|&name| self.fullness(name));
                candidates.insert(Candidate { short: pair[0], long: pair[1] });
            }
            words().for_each(|key| with_word.entry(key).or_default().push(index));
            initials().for_each(|key| with_initials.entry(key).or_default().push(index));
        }
        candidates.into_iter().collect()
    }

    /// Whether `name` first appears as in "`before` (`name`)".
    pub(super) fn is_bracketed(&self, name: usize, before: usize) -> bool {
        let gap = self.names[before].mentions[0].end..self.names[name].mentions[0].start;
        self.text.get(gap).is_some_and(|gap| gap.trim() == "(")
    }
}

impl Name {
    fn new(text: &str, mentions: &[TypedSpan], kinds: usize) -> Self {
        let votes = |&kind: &usize| Reverse(mentions.iter().filter(|m| m.kind == kind).count());
        let spelling = mentions[0].span.of(text).replace('.', "");
        let words = spelling.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let words: Vec<_> = words.take(MAX_WORDS).collect();
        let all: String = words.iter().filter_map(|word| word.chars().next()).collect();
        let capitals: String = all.chars().filter(|letter| letter.is_uppercase()).collect();
        Self {
            mentions: mentions.iter().map(|mention| mention.span).collect(),
            kind: (0..kinds).min_by_key(votes).unwrap_or(0),
            words: words.iter().map(|word| word.to_lowercase()).collect(),
            initials: ([all, capitals].iter().filter(|letters| letters.chars().count() > 1))
                .map(|letters| letters.to_lowercase())
                .collect(),
        }
    }

    pub fn holds(&self, other: &Self) -> bool {
        other.words.iter().all(|word| self.words.contains(word))
    }

    /// Whether each has a word that the other lacks, as "Anna Smith" and "John Smith" have, or
    /// "World War I" and "World War II". The scorer's features cannot tell those from short forms.
    fn conflicts_with(&self, other: &Self) -> bool {
        [(self, other), (other, self)].iter().all(|(one, other)| {
            let is_own = |word: &String| !FILLERS.contains(&&word[..]) && !other.has_form_of(word);
            one.words.len() > 1 && one.words.iter().any(is_own)
        })
    }

    /// The word itself, a longer or shorter form of it, or the words that it is the initials of.
    fn has_form_of(&self, word: &str) -> bool {
        let shortens = |short: &str, long: &str| long.starts_with(short) && !is_numeral(long);
        self.words.iter().any(|own| own == word || shortens(own, word) || shortens(word, own))
            || (word.chars().count() > 1 && self.initials.iter().any(|it| it.contains(word)))
    }
}

fn is_numeral(word: &str) -> bool {
    word.contains(char::is_numeric) || word.chars().all(|letter| "ivx".contains(letter))
}
