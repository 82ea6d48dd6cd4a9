//! The distinct names in a text, and which pairs of them are worth scoring.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use ncdre_document::Span;

use crate::config::ModelConfig;
use crate::mentions::TypedSpan;
use crate::tokenizer::Words;

/// A name is compared with at most this many earlier names for each of its words, so that a long
/// text full of "University" stays linear.
const NEIGHBOURS: usize = 16;
/// Only this many words of a name are compared.
const MAX_WORDS: usize = 16;
/// Two names that share only these stop words are not candidates.
const STOP_WORDS: [&str; 8] = ["the", "of", "and", "in", "for", "a", "s", "de"];

/// An alias follows its name within this many words, as in "Nora Quist, better known as Nola".
const MAX_ALIAS_GAP: usize = 7;

/// The distinct names of a text.
pub struct Names<'a> {
    pub(super) text: &'a str,
    pub(super) words: Words,
    /// Every mention in text order.
    pub(super) mentions: Vec<Span>,
    /// How many entity types there are.
    pub(super) kinds: usize,
    /// The names, in the order of their first mentions.
    pub(super) names: Vec<Name>,
    /// For each name, how many of its longer candidates contain all of its words.
    pub(super) containing_names: Vec<usize>,
    /// The candidates, ordered by short name and then by long name.
    pub(super) candidates: Vec<Candidate>,
    /// The links to score, ordered by short name and then by mention.
    pub links: Vec<Link>,
}

/// A possible coreference link, from one mention of a candidate's short name to its long name.
#[derive(Clone, Copy)]
pub struct Link {
    pub candidate: Candidate,
    pub mention: Span,
}

/// Two names that may be one entity.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub short: usize,
    pub long: usize,
    /// Whether they share a word or an acronym and do not conflict, or stand as "name (name)".
    pub(super) is_similar: bool,
    /// The text between the two names, if one first appears just after the other.
    pub(super) gap: Option<Span>,
}

/// Candidates by their short and long names.
type Candidates = BTreeMap<[usize; 2], Candidate>;

/// The mentions that are spelt alike, but for case and white space.
pub(super) struct Name {
    pub mentions: Vec<Span>,
    pub kind: usize,
    /// The words in lower case, without punctuation: "U.S." is the one word "us".
    pub words: Vec<String>,
    /// The first letters of all words, and of the capitalised ones, if there are several.
    pub initials: Vec<String>,
}

impl<'a> Names<'a> {
    /// Groups `mentions`, which are in text order, into names, and lists the links to score.
    pub fn new(text: &'a str, words: Words, mentions: &[TypedSpan], config: &ModelConfig) -> Self {
        let (kinds, in_context) = (config.entity_types.len(), config.coreference_context > 0);
        let mut index_of = HashMap::new();
        let mut by_spelling: Vec<Vec<TypedSpan>> = Vec::new();
        let mut sequence = Vec::new();
        for &mention in mentions {
            let spelling = mention.span.of(text).to_lowercase();
            let spelling: String = spelling.split_whitespace().collect();
            let index = *index_of.entry(spelling).or_insert(by_spelling.len());
            if index == by_spelling.len() {
                by_spelling.push(Vec::new());
            }
            by_spelling[index].push(mention);
            sequence.push(index);
        }
        let names: Vec<_> =
            by_spelling.iter().map(|mentions| Name::new(text, mentions, kinds)).collect();
        let containing_names = vec![0; names.len()];
        let mentions = mentions.iter().map(|mention| mention.span).collect();
        let (candidates, links) = (Vec::new(), Vec::new());
        let mut names =
            Self { text, words, mentions, kinds, names, containing_names, candidates, links };
        let mut candidates = names.similar_names();
        if in_context {
            names.add_neighbours(&sequence, &mut candidates);
        }
        names.candidates = candidates.into_values().collect();
        for candidates in names.candidates.chunk_by(|a, b| a.short == b.short) {
            let short = &names.names[candidates[0].short];
            let contains_short =
                |it: &&Candidate| it.is_similar && names.names[it.long].contains_words_of(short);
            names.containing_names[candidates[0].short] =
                candidates.iter().filter(contains_short).count();
            // Without context, every mention of a name would get the same scores.
            for &mention in &short.mentions[..if in_context { short.mentions.len() } else { 1 }] {
                let near = nearest(candidates, mention, &names.names);
                names.links.extend(near.into_iter().map(|candidate| Link { candidate, mention }));
            }
        }
        names
    }

    /// Pairs each link with `self`, so that the links of several texts can share a batch.
    pub fn each_link(&self) -> impl Iterator<Item = (&Self, Link)> {
        self.links.iter().map(move |&link| (self, link))
    }

    /// The links of one mention of the name `short`.
    pub(super) fn links_of(&self, short: usize, mention: Span) -> &[Link] {
        let key = |link: &Link| (link.candidate.short, link.mention);
        let first = self.links.partition_point(|link| key(link) < (short, mention));
        &self.links[first..self.links.partition_point(|link| key(link) <= (short, mention))]
    }

    /// The mentions that are spelt as the name with this index.
    pub fn mentions(&self, name: usize) -> &[Span] {
        &self.names[name].mentions
    }

    /// A sort key that orders names from short to long, with no ties.
    pub(super) fn length_key(&self, name: usize) -> impl Ord + use<> {
        (self.names[name].words.iter().map(String::len).sum::<usize>(), Reverse(name))
    }

    /// The candidate for two names, which is added to `candidates` if they lack it.
    fn candidate<'c>(
        &self,
        mut pair: [usize; 2],
        candidates: &'c mut Candidates,
    ) -> &'c mut Candidate {
        pair.sort_by_key(|&name| self.length_key(name));
        let [short, long] = pair;
        candidates.entry(pair).or_insert(Candidate { short, long, is_similar: false, gap: None })
    }

    /// Adds each name that first appears just after another of its type, since it may be an alias.
    /// `sequence` has each mention's name.
    fn add_neighbours(&self, sequence: &[usize], candidates: &mut Candidates) {
        for (spans, pair) in self.mentions.windows(2).zip(sequence.windows(2)) {
            let gap = Span::new(spans[0].end, spans[1].start.max(spans[0].end));
            let [before, after] = [pair[0], pair[1]].map(|name| &self.names[name]);
            let is_near = gap.overlapping(&self.words.spans).len() <= MAX_ALIAS_GAP
                && !gap.of(self.text).contains('\n');
            if is_near
                && pair[0] != pair[1]
                && after.mentions[0] == spans[1]
                && before.kind == after.kind
            {
                self.candidate([pair[0], pair[1]], candidates).gap = Some(gap);
            }
        }
    }

    fn similar_names(&self) -> Candidates {
        let mut with_word: HashMap<&str, Vec<usize>> = HashMap::new();
        let mut with_initials: HashMap<&str, Vec<usize>> = HashMap::new();
        let mut candidates = Candidates::new();
        for (index, name) in self.names.iter().enumerate() {
            let words =
                || name.words.iter().map(String::as_str).filter(|word| !STOP_WORDS.contains(word));
            let initials = || name.initials.iter().map(String::as_str);
            let lists = (words().chain(initials()).filter_map(|key| with_word.get(key)))
                .chain(words().filter_map(|key| with_initials.get(key)));
            // An acronym in brackets after a name is often not its plain initials.
            let bracketed = index.checked_sub(1).filter(|&before| self.is_bracketed(index, before));
            let near = lists.flat_map(|list| list.iter().copied().rev().take(NEIGHBOURS));
            for other in near.filter(|&it| !name.conflicts_with(&self.names[it])).chain(bracketed) {
                self.candidate([index, other], &mut candidates).is_similar = true;
            }
            words().for_each(|key| with_word.entry(key).or_default().push(index));
            initials().for_each(|key| with_initials.entry(key).or_default().push(index));
        }
        candidates
    }

    /// Whether `name` first appears as in "`before` (`name`)".
    pub(super) fn is_bracketed(&self, name: usize, before: usize) -> bool {
        let gap = self.names[before].mentions[0].end..self.names[name].mentions[0].start;
        self.text.get(gap).is_some_and(|gap| gap.trim() == "(")
    }
}

/// The candidates whose long names first appear nearest to `mention`. The bound keeps the work
/// linear when a frequent surname belongs to hundreds of people.
fn nearest(candidates: &[Candidate], mention: Span, names: &[Name]) -> Vec<Candidate> {
    if candidates.len() <= 2 * NEIGHBOURS {
        return candidates.to_vec();
    }
    // Names are numbered in the order of their first mentions.
    let next = candidates.partition_point(|it| names[it.long].mentions[0] < mention);
    let first = next.saturating_sub(NEIGHBOURS).min(candidates.len() - 2 * NEIGHBOURS);
    candidates[first..][..2 * NEIGHBOURS].to_vec()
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

    pub fn contains_words_of(&self, other: &Self) -> bool {
        other.words.iter().all(|word| self.words.contains(word))
    }

    /// Whether each name has a word that the other lacks, as "Anna Smith" and "John Smith" have, or
    /// "World War I" and "World War II". The scorer's features cannot tell those from short forms.
    fn conflicts_with(&self, other: &Self) -> bool {
        [(self, other), (other, self)].iter().all(|(one, other)| {
            let is_unmatched =
                |word: &String| !STOP_WORDS.contains(&&word[..]) && !other.has_form_of(word);
            one.words.len() > 1 && one.words.iter().any(is_unmatched)
        })
    }

    /// Whether this name has `word`, a longer or shorter form of it, or words with it as initials.
    fn has_form_of(&self, word: &str) -> bool {
        let shortens = |short: &str, long: &str| long.starts_with(short) && !is_numeral(long);
        self.words.iter().any(|own| own == word || shortens(own, word) || shortens(word, own))
            || (word.chars().count() > 1 && self.initials.iter().any(|it| it.contains(word)))
    }
}

fn is_numeral(word: &str) -> bool {
    word.contains(char::is_numeric) || word.chars().all(|letter| "ivx".contains(letter))
}
