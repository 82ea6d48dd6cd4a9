//! What is known about a set of entities, and how strongly that says that two sets are one thing.
//!
//! Evidence is counted in whole bits, so that every platform gives the same graph.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

/// The counts of names share this many counters.
const COUNTERS: usize = 1 << 20;
/// A small corpus is taken as a part of one that has this many more documents.
const UNSEEN_DOCUMENTS: u64 = 1_000;
/// However rare a country is in the corpus, it is taken to be in one document of this many.
const DOCUMENTS_PER_COUNTRY: u64 = 8;
/// When a profile has twice this many names, it keeps only this many.
const KEPT_NAMES: usize = 256;
const MAX_TRAITS: usize = 64;

/// A hash of a name. Its lowest bit says whether the name is a country's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Feature(u32);

impl Feature {
    pub fn new(key: &str, is_country: bool) -> Self {
        Self(crc32fast::hash(key.as_bytes()) << 1 | u32::from(is_country))
    }

    fn counter(self) -> usize {
        (self.0 >> 1) as usize % COUNTERS
    }
}

/// Something of which an entity has only one.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Attribute {
    BirthYear,
    DeathYear,
    Sex,
    Birthplace,
    Country,
    Region,
}

/// How two profiles disagree.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conflict {
    None,
    /// They differ in something that a model often gets wrong, which context can outweigh.
    Doubt,
    Certain,
}

/// How many documents have each name, with some names sharing a counter.
pub struct Frequencies {
    counts: Vec<u32>,
    documents: u64,
}

impl Frequencies {
    pub fn new() -> Self {
        Self { counts: vec![0; COUNTERS], documents: UNSEEN_DOCUMENTS }
    }

    pub fn add_document(&mut self, names: impl Iterator<Item = Feature>) {
        self.documents += 1;
        names.for_each(|name| self.counts[name.counter()] += 1);
    }

    fn of(&self, name: Feature) -> u64 {
        let least = if name.0 & 1 == 1 { self.documents / DOCUMENTS_PER_COUNTRY } else { 1 };
        u64::from(self.counts[name.counter()]).max(least)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Profile {
    /// The number of one of its entities.
    pub entity: u32,
    /// How many entities it has.
    pub size: u32,
    /// The names that stand near its entities, in ascending order, each with how many it is near.
    context: Vec<(Feature, u32)>,
    traits: Vec<(Attribute, Feature)>,
}

impl Profile {
    pub fn new(
        entity: u32,
        mut context: Vec<Feature>,
        mut traits: Vec<(Attribute, Feature)>,
    ) -> Self {
        context.sort_unstable();
        context.dedup();
        traits.truncate(MAX_TRAITS);
        Self { entity, size: 1, context: context.into_iter().map(|it| (it, 1)).collect(), traits }
    }

    pub fn names(&self) -> impl Iterator<Item = Feature> {
        self.context.iter().map(|&(name, _)| name)
    }

    pub fn count(&self, name: Feature) -> u32 {
        self.context.binary_search_by_key(&name, |it| it.0).map_or(0, |at| self.context[at].1)
    }

    pub fn absorb(&mut self, other: &Self) {
        self.size += other.size;
        for &(name, count) in &other.context {
            match self.context.binary_search_by_key(&name, |it| it.0) {
                Ok(at) => self.context[at].1 += count,
                Err(at) => self.context.insert(at, (name, count)),
            }
        }
        if self.context.len() >= 2 * KEPT_NAMES {
            self.keep_commonest(KEPT_NAMES);
        }
        self.absorb_traits(other);
    }

    pub fn absorb_traits(&mut self, other: &Self) {
        for known in &other.traits {
            if self.traits.len() < MAX_TRAITS && !self.traits.contains(known) {
                self.traits.push(*known);
            }
        }
    }

    pub fn keep_commonest(&mut self, names: usize) {
        if self.context.len() > names {
            self.context.select_nth_unstable_by_key(names, |&(name, count)| (Reverse(count), name));
            self.context.truncate(names);
            self.context.sort_unstable();
        }
    }

    /// The log likelihood ratio of a typical context of this profile, under `other` against the
    /// corpus. Each shared name gives up one bit, so that those shared by chance count for nothing.
    pub fn evidence(&self, other: &Self, frequencies: &Frequencies) -> u32 {
        let bits = self.context.iter().map(|&(name, count)| {
            let near_other = u64::from(other.count(name)) * frequencies.documents;
            let ratio = near_other / (u64::from(other.size) * frequencies.of(name));
            u64::from(count) * u64::from(ratio.max(2).ilog2() - 1)
        });
        (bits.sum::<u64>() / u64::from(self.size)) as u32
    }

    /// Two profiles conflict in an attribute if both have values for it, and share none.
    pub fn conflict(&self, other: &Self) -> Conflict {
        let conflicts = self.traits.iter().map(|&(attribute, _)| {
            let mut theirs = other.traits.iter().filter(|it| it.0 == attribute).peekable();
            match attribute {
                _ if theirs.peek().is_none() || theirs.any(|it| self.traits.contains(it)) => {
                    Conflict::None
                }
                Attribute::BirthYear | Attribute::DeathYear | Attribute::Sex => Conflict::Certain,
                Attribute::Birthplace | Attribute::Country | Attribute::Region => Conflict::Doubt,
            }
        });
        conflicts.max().unwrap_or(Conflict::None)
    }
}
