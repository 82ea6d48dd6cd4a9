//! Decides what a bad annotation costs: itself, or its whole document if most mentions are wrong.

use ncdre_document::{Document, Entity, Fact, MAX_TEXT_BYTES, Span};

use crate::notices::Notices;

/// Each entity holds a copy of a mention as its name, so long overlapping ones would fill memory.
const MAX_MENTION_BYTES: usize = 16 * MAX_TEXT_BYTES;
/// The most characters that a message quotes from a file.
const QUOTED_CHARS: usize = 80;

/// The annotations of one document that could not be used.
#[derive(Clone, Default)]
pub struct Salvage {
    left_out: Faults,
    misplaced: Faults,
    cutting_words: Faults,
    mentions: usize,
    mention_bytes: usize,
}

#[derive(Clone, Default)]
struct Faults {
    count: usize,
    first: String,
}

impl Faults {
    fn add(&mut self, cause: &str) {
        if self.count == 0 {
            cause.clone_into(&mut self.first);
        }
        self.count += 1;
    }
}

impl Salvage {
    pub fn leave_out(&mut self, cause: &str) {
        self.left_out.add(cause);
    }

    /// The annotation, unless it is bad.
    pub fn keep<T>(&mut self, annotation: Result<T, String>) -> Option<T> {
        annotation.inspect_err(|cause| self.leave_out(cause)).ok()
    }

    /// Leaves out a mention whose offsets cannot be right.
    pub fn misplace(&mut self, cause: &str) {
        self.mentions += 1;
        self.misplaced.add(cause);
        self.leave_out(cause);
    }

    /// The words of a mention, unless it is misplaced or blank. `is_quoted` says whether the file
    /// gives its text too, which proves its offsets right.
    pub fn mention(
        &mut self,
        span: Result<Span, String>,
        is_quoted: bool,
        text: &str,
    ) -> Option<Span> {
        let span = span.inspect_err(|cause| self.misplace(cause)).ok()?;
        self.mentions += 1;
        self.mention_bytes = self.mention_bytes.saturating_add(span.end - span.start);
        if self.mention_bytes > MAX_MENTION_BYTES {
            return None;
        }
        let is_inside_word = |at: usize| {
            text[..at].ends_with(char::is_alphabetic) && text[at..].starts_with(char::is_lowercase)
        };
        if !is_quoted && (is_inside_word(span.start) || is_inside_word(span.end)) {
            self.cutting_words.add(&quote(span.of(text)));
        }
        self.keep(span.trimmed(text).map(|_| span).ok_or("a mention holds no text".to_owned()))
    }

    /// Gives `document` its annotations, for a format whose facts name entities by index. An entity
    /// that is `None` is left out with its facts, and the others are numbered again.
    pub fn attach(
        &mut self,
        document: &mut Document,
        entities: Option<Vec<Option<Entity>>>,
        facts: Vec<Fact>,
    ) {
        let mut kept = 0..;
        let indices: Vec<_> =
            entities.iter().flatten().map(|it| it.as_ref().and_then(|_| kept.next())).collect();
        document.entities = entities.map(|entities| entities.into_iter().flatten().collect());
        let renumber = |pair: [usize; 2]| {
            let [head, tail] = pair.map(|index| {
                let new = indices.get(index).copied().flatten();
                new.ok_or_else(|| format!("a pair names entity {index}, which is not there"))
            });
            Ok::<_, String>([head?, tail?])
        };
        let ignored = std::mem::take(&mut document.ignored_pairs).into_iter();
        document.ignored_pairs = ignored.filter_map(|pair| self.keep(renumber(pair))).collect();
        for fact in facts {
            let checked = renumber([fact.head, fact.tail]).and_then(|[head, tail]| {
                let fact = Fact { head, tail, ..fact };
                fact.check(document).map(|()| fact)
            });
            document.facts.extend(self.keep(checked));
        }
    }

    /// The notices, or why the document cannot be trusted at all.
    pub fn finish(self) -> Result<Notices, String> {
        self.check_size()?;
        let Self { left_out, misplaced, cutting_words, mentions, .. } = self;
        if 2 * misplaced.count > mentions {
            return Err(misplaced.first);
        } else if 2 * cutting_words.count > mentions.max(2) {
            return Err(format!(
                "{} of {mentions} spans cut words, such as {}: offsets must count characters, not tokens",
                cutting_words.count, cutting_words.first
            ));
        }
        let mut notices = Notices::default();
        let wording = "left out # annotation(s) that could not be read";
        notices.add_case(wording, left_out.count, left_out.first);
        let wording = "kept # span(s) with an end inside a word";
        notices.add_case(wording, cutting_words.count, cutting_words.first);
        Ok(notices)
    }

    /// Fails if anything at all was left out.
    pub fn finish_strictly(self) -> Result<(), String> {
        self.check_size()?;
        if self.left_out.count == 0 { Ok(()) } else { Err(self.left_out.first) }
    }

    fn check_size(&self) -> Result<(), String> {
        if self.mention_bytes > MAX_MENTION_BYTES {
            return Err(format!(
                "the mentions together are over the limit of {MAX_MENTION_BYTES} bytes"
            ));
        }
        Ok(())
    }
}

/// The start of `text` in quotes, for a message.
pub fn quote(text: &str) -> String {
    match text.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
