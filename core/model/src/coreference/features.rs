//! The spelling features of two names. A model's weights depend on this list and its order.

use super::names::{Candidate, Names};
use crate::relabel::LabelMap;

const BINARY_FEATURES: usize = 23;
const NUMERIC_FEATURES: usize = 8;

pub(super) fn count(kinds: usize) -> usize {
    2 * kinds + BINARY_FEATURES + NUMERIC_FEATURES
}

/// For each feature of a model with new labels, its index in the old model. The features start
/// with the two names' types, each as a one-hot vector.
pub(super) fn sources(labels: &LabelMap) -> Vec<Option<usize>> {
    let old_kinds = labels.old_entity_types;
    let one_hot = |first| labels.entity_types.iter().map(move |kind| Some(first + (*kind)?));
    one_hot(0)
        .chain(one_hot(old_kinds))
        .chain((2 * old_kinds..count(old_kinds)).map(Some))
        .collect()
}

pub(super) fn of(names: &Names, pair: Candidate) -> impl Iterator<Item = f32> + use<> {
    let (short, long) = (&names.names[pair.short], &names.names[pair.long]);
    let (short_at, long_at) = (short.mentions[0], long.mentions[0]);
    let (short_text, long_text) = (short_at.of(names.text), long_at.of(names.text));
    let shared = short.words.iter().filter(|word| long.words.contains(word)).count();
    let short_letters = short.words.concat();
    let long_letters = long.words.concat();
    let mut remaining_letters = long_letters.chars();
    let is_capitals =
        !short_text.contains(char::is_lowercase) && short_text.contains(char::is_uppercase);
    let word_before_short = names.text[..short_at.start].split_whitespace().next_back();
    let position = long.words.iter().position(|word| Some(word) == short.words.first());
    let word_before_in_long = position.and_then(|at| long.words.get(at.checked_sub(1)?));

    let binary: [bool; BINARY_FEATURES] = [
        short.kind == long.kind,
        short_letters == long_letters,
        long_letters.starts_with(&short_letters),
        long_letters.len() == short_letters.len() + 1,
        long.contains_words_of(short),
        long.words.starts_with(&short.words),
        long.words.ends_with(&short.words),
        long.words.first() == short.words.first(),
        long.words.last() == short.words.last(),
        short.words.len() == 1,
        long.initials.contains(&short_letters),
        is_capitals,
        is_capitals
            && short_letters.chars().all(|letter| remaining_letters.any(|other| other == letter)),
        names.is_bracketed(pair.short, pair.long),
        names.is_bracketed(pair.long, pair.short),
        long_at < short_at,
        pair.long == 0,
        pair.short == 0,
        word_before_short.is_some_and(|word| word.eq_ignore_ascii_case("the")),
        word_before_in_long.is_some_and(|word| word == "of"),
        word_before_in_long.is_some_and(|word| word == "the"),
        long_text.contains([',', ':', '(']),
        long_text.contains(char::is_numeric) != short_text.contains(char::is_numeric),
    ];
    let log = |amount: usize| (amount as f32).ln_1p();
    let numeric: [f32; NUMERIC_FEATURES] = [
        shared as f32 / short.words.len().max(1) as f32,
        shared as f32 / long.words.len().max(1) as f32,
        log(short.words.len()),
        log(long.words.len()),
        // Capping these keeps a long text within the range seen in training on short texts.
        log(short.mentions.len().min(8)),
        log(long.mentions.len().min(8)),
        log(names.containing_names[pair.short].min(4)),
        log(short_at.start.abs_diff(long_at.start).min(1000)) / 4.0,
    ];
    let one_hot = |kind: usize| (0..names.kinds).map(move |other| other == kind);
    one_hot(short.kind).chain(one_hot(long.kind)).chain(binary).map(f32::from).chain(numeric)
}
