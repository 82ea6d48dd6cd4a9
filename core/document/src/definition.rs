//! A relation as a person asks for it: a name, and perhaps types and examples.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Document, Fact, Span, built_in_entity_type};

/// The most relations that can be asked for at once.
pub const MAX_DEFINITIONS: usize = 200;
/// The most examples of one relation, with its counterexamples.
pub const MAX_EXAMPLES: usize = 500;
const MAX_NAME_BYTES: usize = 200;
/// An example this long is still read as one passage.
const MAX_EXAMPLE_BYTES: usize = 3000;

static MARK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\[\s*(head|tail)\s*:\s*([^\]]*?)\s*\]").expect("the pattern is valid")
});

/// A relation to look for. A name that the model knows is the model's own class.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    /// A phrase such that "head NAME tail" reads true, or the id of one of the model's relations.
    pub name: String,
    /// The entity types that the head may have. With none, it may have any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>", optional)]
    pub head: Vec<String>,
    /// The entity types that the tail may have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>", optional)]
    pub tail: Vec<String>,
    /// Whether it always holds both ways. Each such fact is then reported once.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<_>", optional)]
    pub symmetric: bool,
    /// Texts that state it, such as "[head: Corvo Bank] led a round in [tail: Tarnwell Labs]."
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>", optional)]
    pub examples: Vec<String>,
    /// Texts, marked likewise, whose pair does not have it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>", optional)]
    pub counterexamples: Vec<String>,
}

/// What is wrong with a list of definitions, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the relation {name:?}: {cause}")]
pub struct InvalidDefinition {
    /// The definition's index in the list.
    pub index: usize,
    pub name: String,
    /// The field at fault, and the index within it if it is a list.
    pub field: (&'static str, usize),
    pub cause: String,
}

/// An example without its marks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Example {
    pub text: String,
    /// The mentions of the head, and those of the tail. Neither list is empty.
    pub mentions: [Vec<Span>; 2],
}

impl Definition {
    /// A relation with only a name.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Fails at the first definition that a model with these entity types cannot use.
    pub fn check_all(all: &[Self], entity_types: &[String]) -> Result<(), InvalidDefinition> {
        for (index, definition) in all.iter().enumerate() {
            let name = &definition.name;
            let checked = if index == MAX_DEFINITIONS {
                Err((("name", 0), format!("it is past the limit of {MAX_DEFINITIONS} relations")))
            } else if all[..index].iter().any(|earlier| earlier.name.trim() == name.trim()) {
                Err((("name", 0), "it is defined twice".to_owned()))
            } else {
                definition.check(entity_types)
            };
            checked.map_err(|(field, cause)| {
                let name = name.chars().take(MAX_NAME_BYTES).collect();
                InvalidDefinition { index, name, field, cause }
            })?;
        }
        Ok(())
    }

    fn check(&self, entity_types: &[String]) -> Result<(), ((&'static str, usize), String)> {
        if !self.name.contains(char::is_alphanumeric) {
            return Err((("name", 0), "its name has no letter or digit".to_owned()));
        } else if self.name.len() > MAX_NAME_BYTES || self.name.contains(char::is_control) {
            let cause = format!("its name must be one line of at most {MAX_NAME_BYTES} bytes");
            return Err((("name", 0), cause));
        } else if self.examples.len() + self.counterexamples.len() > MAX_EXAMPLES {
            let cause = format!("it has more than {MAX_EXAMPLES} examples and counterexamples");
            return Err((("name", 0), cause));
        }
        for (field, kinds) in [("head", &self.head), ("tail", &self.tail)] {
            if let Some(at) = kinds.iter().position(|it| type_index(it, entity_types).is_none()) {
                let (kind, known) = (&kinds[at], entity_types.join(", "));
                let cause = format!("the model has no entity type {kind:?}; it has {known}");
                return Err(((field, at), cause));
            }
        }
        for (field, texts) in
            [("examples", &self.examples), ("counterexamples", &self.counterexamples)]
        {
            for (at, text) in texts.iter().enumerate() {
                Example::parse(text).map_err(|cause| ((field, at), cause))?;
            }
        }
        Ok(())
    }
}

/// The index among `entity_types` of the type `kind`, or else of the one that it stands for.
pub fn type_index(kind: &str, entity_types: &[String]) -> Option<usize> {
    let index = |kind: &str| entity_types.iter().position(|known| known == kind);
    index(kind).or_else(|| index(built_in_entity_type(kind)?))
}

impl Example {
    /// Reads a text in which `[head: …]` and `[tail: …]` each mark one or more mentions.
    pub fn parse(marked: &str) -> Result<Self, String> {
        if marked.len() > MAX_EXAMPLE_BYTES {
            return Err(format!("an example is over the limit of {MAX_EXAMPLE_BYTES} bytes"));
        }
        let (mut text, mut mentions, mut copied) = (String::new(), [Vec::new(), Vec::new()], 0);
        for found in MARK.captures_iter(marked) {
            let (whole, [side, words]) = (found.get_match(), found.extract().1);
            if !words.contains(char::is_alphanumeric) || MARK.is_match(&format!("{words}]")) {
                return Err(format!("the mark {:?} must hold a name and nothing else", &found[0]));
            }
            text += &marked[copied..whole.start()];
            let side = usize::from(side.eq_ignore_ascii_case("tail"));
            mentions[side].push(Span::new(text.len(), text.len() + words.len()));
            text += words;
            copied = whole.end();
        }
        match mentions.iter().position(Vec::is_empty).map(|side| ["head", "tail"][side]) {
            Some(side) => Err(format!("an example has no [{side}: …] mark")),
            None => Ok(Self { text: text + &marked[copied..], mentions }),
        }
    }
}

impl Document {
    /// A fact's evidence as a marked example, or `None` if that cannot be one. Without evidence it
    /// is the sentences of the two mentions that are nearest to each other.
    pub fn example(&self, fact: &Fact) -> Option<String> {
        let [heads, tails] = [fact.head, fact.tail].map(|it| &self.entities()[it].mentions);
        let [head, tail] = self.closest_mentions(fact);
        let nearest = [heads[head], tails[tail]];
        let mut sentences = fact.evidence.clone();
        for (mentions, nearest) in [heads, tails].into_iter().zip(nearest) {
            if !mentions.iter().any(|&it| sentences.contains(&self.sentence_of(it))) {
                sentences.push(self.sentence_of(nearest));
            }
        }
        sentences.sort_unstable();
        let marked = sentences.iter().map(|&at| self.marked_sentence(self.sentences[at], fact));
        let words = Vec::from_iter(marked).join(" ");
        let example = Vec::from_iter(words.split_whitespace()).join(" ");
        Example::parse(&example).is_ok().then_some(example)
    }

    fn marked_sentence(&self, sentence: Span, fact: &Fact) -> String {
        let plain = |start, end| self.text[start..end].replace('[', "(").replace(']', ")");
        let sides = [("head", fact.head), ("tail", fact.tail)].map(|(side, entity)| {
            self.entities()[entity].mentions_in(sentence).iter().map(move |&span| (span, side))
        });
        let mut mentions = Vec::from_iter(sides.into_iter().flatten());
        mentions.sort_unstable();
        let (mut marked, mut copied) = (String::new(), sentence.start);
        for (Span { start, end }, side) in mentions {
            if start >= copied {
                marked += &format!("{}[{side}: {}]", plain(copied, start), plain(start, end));
                copied = end;
            }
        }
        marked + &plain(copied, sentence.end.max(copied))
    }
}
