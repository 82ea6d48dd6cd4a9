//! Tells a line that was wrapped from one that ends a title, a list item or a paragraph.

use std::sync::LazyLock;

use regex::Regex;
use unicode_width::UnicodeWidthStr;

use super::noise::{self, BULLETS};
use super::pattern::regex;
use crate::Span;

/// The usual widths of hard-wrapped text. Any other width needs evidence from the words.
const WRAP_WIDTHS: std::ops::RangeInclusive<usize> = 30..=200;
/// A wrapped line plus the next word fills at least this fraction of the widest nearby line. It is
/// below 1 because lines copied from print have equal widths but unequal numbers of letters.
const MIN_FILL: f32 = 0.8;
/// How many lines on each side are compared.
const NEIGHBOURS: usize = 3;
/// No title or sentence ends in one of these.
const FUNCTION_WORDS: [&str; 21] = [
    "a", "an", "the", "of", "in", "on", "at", "to", "by", "for", "from", "with", "and", "or", "as",
    "is", "was", "are", "were", "his", "its",
];
/// These capitalised pronouns start a sentence.
const SENTENCE_OPENERS: [&str; 8] = ["He", "She", "It", "They", "We", "His", "Her", "Its"];

static LINE: LazyLock<Regex> = LazyLock::new(|| regex(r"\S[^\n\r\v\f\x85\u2028\u2029]*"));
/// Matches what may be a list or heading marker. It may also be just a dash or a number.
static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"^(?:[-*+–—·]|#{1,6}|[0-9]{1,2}[.)]|\(?(?:[a-h]|[ivx]{1,4})\))[ \t\xa0]")
});

pub struct Layout<'a> {
    text: &'a str,
    /// The lines that are not blank.
    lines: Vec<Line<'a>>,
    /// If the current block began with a bullet or a number, how far that was indented.
    item_indent: Option<usize>,
}

struct Line<'a> {
    start: usize,
    text: &'a str,
    width: usize,
    indent: usize,
    follows_blank: bool,
    /// Whether the words round the line break show that this line continues the one above.
    runs_on: bool,
}

impl<'a> Layout<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut lines: Vec<Line> = Vec::new();
        for found in LINE.find_iter(text) {
            let (start, line) = (found.start(), found.as_str().trim_end());
            let (above, end) =
                lines.last().map_or(("", 0), |above| (above.text, above.start + above.text.len()));
            let between = &text[end..start];
            let first = first_word(line);
            let last = above.rsplit(char::is_whitespace).next().unwrap_or_default();
            lines.push(Line {
                start,
                text: line,
                width: line.width(),
                indent: between.len() - between.trim_end_matches([' ', '\t']).len(),
                follows_blank: between.matches('\n').count() > 1 || between.contains("\r\r"),
                runs_on: !above.is_empty()
                    && !MARKER.is_match(line)
                    && (FUNCTION_WORDS.contains(&last)
                        || last.ends_with([',', '–', '-', '(', '&'])
                        || (first.starts_with(char::is_lowercase)
                            && !first.contains(char::is_uppercase))),
            });
        }
        Self { text, lines, item_indent: None }
    }

    /// Whether a new block (a paragraph, title or list item) starts after `gap`. If a list or
    /// heading marker follows, `gap` is extended over it. Gaps must come in order.
    pub fn starts_block(&mut self, gap: &mut Span) -> bool {
        let has_bullet = gap.of(self.text).contains(BULLETS);
        let begun = self.lines.partition_point(|line| line.start <= gap.end);
        let Some(index) = begun.checked_sub(1).filter(|&at| self.lines[at].start >= gap.start)
        else {
            return has_bullet;
        };
        let marker = MARKER.find(&self.text[gap.end..]);
        let is_item = marker.is_some_and(|marker| {
            let number = |line: &str| line.split(['.', ')']).next()?.parse::<u8>().ok();
            // Running text, too, may be wrapped before a number or a dash.
            let is_next = || {
                let next = self.lines.get(index + 1).filter(|next| MARKER.is_match(next.text));
                next.is_some_and(|next| {
                    number(next.text) == number(marker.as_str()).map(|it| it + 1)
                })
            };
            marker.as_str().starts_with(['*', '+', '·', '#'])
                || self.item_indent.is_some()
                || is_next()
                || !self.is_wrapped(index)
                || self.lines[index - 1].text.ends_with(':')
        });
        if let Some(marker) = marker.filter(|_| is_item) {
            gap.end = noise::gap_end(self.text, gap.end + marker.end());
        }
        let Line { indent, follows_blank, .. } = self.lines[index];
        let has_hanging_indent =
            !follows_blank && self.item_indent.is_some_and(|item| indent > item);
        let starts_block = has_bullet || is_item || !(has_hanging_indent || self.is_wrapped(index));
        if starts_block {
            let is_listed =
                has_bullet || marker.is_some_and(|marker| !marker.as_str().starts_with('#'));
            self.item_indent = is_listed.then_some(indent);
        }
        starts_block
    }

    /// Whether line `index` continues the one above it.
    fn is_wrapped(&self, index: usize) -> bool {
        let Some(above) = index.checked_sub(1).map(|above| &self.lines[above]) else {
            return false;
        };
        let line = &self.lines[index];
        let first = first_word(line.text);
        if above.text.starts_with("# ") || above.text.starts_with("##") {
            return false;
        }
        if line.runs_on {
            return true;
        }
        let near = &self.lines[index.saturating_sub(NEIGHBOURS)..];
        let near = &near[..near.len().min(2 * NEIGHBOURS)];
        let width = near.iter().map(|line| line.width).max().unwrap_or(0);
        let others_run_on =
            near.iter().any(|other| other.runs_on && other.follows_blank == line.follows_blank);
        let is_first = index == 1 || above.follows_blank;
        let restarts =
            ["The", "A"].contains(&first) || above.text.split(' ').any(|word| word == first);
        let is_title = is_first && restarts && is_in_title_case(above.text);
        if is_title || (SENTENCE_OPENERS.contains(&first) && !others_run_on) {
            return false;
        }
        let is_full = (above.width + 1 + first.width()) as f32 > MIN_FILL * width as f32;
        is_full && (others_run_on || (!line.follows_blank && WRAP_WIDTHS.contains(&width)))
    }
}

pub fn ends_in_punctuation(text: &str) -> bool {
    text.trim_end_matches(['"', '\'', ')', ']', '»']).ends_with(['.', '!', '?', '…', ':', ';', ','])
}

/// The text up to the first place where a line can wrap, which a no-break space is not.
fn first_word(line: &str) -> &str {
    line.split([' ', '\t']).next().unwrap_or_default()
}

fn is_in_title_case(line: &str) -> bool {
    let fits = |word: &str| !word.starts_with(char::is_lowercase) || FUNCTION_WORDS.contains(&word);
    line.split_whitespace().all(fits) && !line.contains(". ")
}
