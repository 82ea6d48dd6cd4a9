//! One pair's heatmap as a picture, after the paper's Figure 5.

use unicode_width::UnicodeWidthStr;

use crate::markup::escape;
use ncdre_document::{Document, Explanation, RelationScore, Span, WeightedWord};

/// Stands between the names of a pair.
pub const ARROW: &str = " → ";
pub(crate) const HTML_START: &str =
    r#"<!doctype html><html lang="en"><meta charset="utf-8"><title>"#;
pub(crate) const SVG_START: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="#;

const COLD: [u8; 3] = [255, 255, 255];
const HOT: [u8; 3] = [245, 140, 40];

/// The SVG's grid: characters in a line, and the pixels of one character and one line.
const COLUMNS: usize = 96;
const CHARACTER: usize = 9;
const LINE: usize = 26;
const MARGIN: usize = 20;

/// An [`Explanation`], laid out for showing.
pub struct Heatmap<'a> {
    pub pair: String,
    /// The pair's facts with their scores, or why it has none.
    pub verdict: String,
    pub sentences: Vec<HeatSentence<'a>>,
    /// Says which part of the text is shown, unless all of it is.
    pub excerpt: Option<String>,
    /// The spans that the model did not see, which the figure strikes through.
    pub masked: Vec<Span>,
    /// The weight that gets the full colour.
    scale_end: f32,
}

pub struct HeatSentence<'a> {
    pub is_evidence: bool,
    pub cells: Vec<HeatCell<'a>>,
}

pub struct HeatCell<'a> {
    pub span: Span,
    pub text: &'a str,
    pub follows_space: bool,
    /// Whether the text has a line break before it, within its sentence.
    pub starts_line: bool,
    pub weight: f32,
    /// A background for black text.
    pub colour: [u8; 3],
    /// Whether the word mentions the head or the tail.
    pub in_pair: bool,
}

impl<'a> Heatmap<'a> {
    /// The verdict starts with the score of `relation`, if one is named, however low that is.
    pub fn new(document: &'a Document, explanation: &Explanation, relation: Option<&str>) -> Self {
        let Explanation { head, tail, evidence, words, .. } = explanation;
        let pair = [head, tail].map(|&entity| &document.entities()[entity]);
        let shown =
            words.first().zip(words.last()).map(|(a, b)| Span::new(a.span.start, b.span.end));
        let mentions =
            pair.map(|entity| shown.map_or(&[][..], |span| entity.mentions_in(span))).concat();
        // Mentions often hold most of the weight, so the scale ends at the heaviest clue, but
        // never below an even share, which would make noise look like a clue.
        let clue = WeightedWord::top_clues(words, &document.text, 1).pop();
        let scale_end = clue.map_or(0.0, |clue| clue.weight).max(1.0 / words.len().max(1) as f32);
        let cell = |(index, word): (usize, &WeightedWord)| {
            let heat = (word.weight / scale_end).min(1.0);
            let mix = |at: usize| f32::from(COLD[at]) * (1.0 - heat) + f32::from(HOT[at]) * heat;
            let before = &document.text[..word.span.start];
            let gap = if index > 0 { &before[before.trim_end().len()..] } else { "" };
            HeatCell {
                span: word.span,
                text: word.span.of(&document.text),
                follows_space: !gap.is_empty(),
                starts_line: gap.contains(['\n', '\r']),
                weight: word.weight,
                colour: [0, 1, 2].map(|channel| mix(channel).round() as u8),
                in_pair: (mentions.iter())
                    .any(|mention| (mention.start..mention.end).contains(&word.span.start)),
            }
        };
        let sentence_of = |word: &WeightedWord| document.sentence_of(word.span);
        let sentences = words.chunk_by(|a, b| sentence_of(a) == sentence_of(b)).map(|words| {
            let is_evidence = evidence.contains(&sentence_of(&words[0]));
            HeatSentence { is_evidence, cells: words.iter().enumerate().map(cell).collect() }
        });
        Self {
            pair: format!("{}{ARROW}{}", pair[0].name, pair[1].name),
            verdict: verdict(explanation, relation),
            excerpt: shown.and_then(|shown| excerpt(document, shown)),
            sentences: sentences.collect(),
            masked: Vec::new(),
            scale_end,
        }
    }

    /// A page that needs no other file.
    pub fn to_html(&self) -> String {
        let style = "<style>svg{max-width:100%;height:auto}</style>";
        format!("{HTML_START}{}</title>{style}\n{}</html>\n", escape(&self.pair), self.to_svg())
    }

    pub fn to_svg(&self) -> String {
        let mut line = 0;
        let mut body = caption(&mut line, r#"font-weight="bold""#, &self.pair);
        body += &caption(&mut line, "", &self.verdict);
        line += 1;
        for sentence in &self.sentences {
            let (first_line, mut column) = (line, 0);
            for cell in &sentence.cells {
                column += usize::from(cell.follows_space);
                if cell.starts_line || (column > 0 && column + cell.text.width() > COLUMNS) {
                    (line, column) = (line + 1, 0);
                }
                let hides = |it: &Span| it.start < cell.span.end && cell.span.start < it.end;
                body += &cell.to_svg(line, column, self.masked.iter().any(hides));
                column += cell.text.width();
            }
            line += 1;
            if sentence.is_evidence {
                let (y, height) = (MARGIN + first_line * LINE, (line - first_line) * LINE - 4);
                body += &format!("<rect x=\"10\" y=\"{y}\" width=\"3\" height=\"{height}\"/>\n");
            }
        }
        if !self.sentences.is_empty() {
            let legend = format!(
                "Attention, from white at 0 to orange at {:.3} and above. \
                 The two entities are underlined, and a bar marks the evidence.",
                self.scale_end
            );
            line += 1;
            let masking = (!self.masked.is_empty())
                .then(|| "Words that are struck through were hidden from the model.".to_owned());
            for note in self.excerpt.iter().chain(&masking).chain([&legend]) {
                body += &caption(&mut line, r##"fill="#555""##, note);
            }
        }
        let title = escape(&format!("{}: {}", self.pair, self.verdict));
        let (width, height) = (COLUMNS * CHARACTER + 2 * MARGIN, line * LINE + 2 * MARGIN);
        format!(
            "{SVG_START}\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" font-family=\"monospace\" font-size=\"15\">\n\
             <title>{title}</title><rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{body}</svg>\n"
        )
    }
}

impl HeatCell<'_> {
    fn to_svg(&self, line: usize, column: usize, is_masked: bool) -> String {
        let (x, y) = (MARGIN + column * CHARACTER, MARGIN + line * LINE);
        let (width, [red, green, blue]) = (self.text.width().min(COLUMNS) * CHARACTER, self.colour);
        let style = match (self.in_pair, is_masked) {
            (true, true) => r#" font-weight="bold" text-decoration="underline line-through""#,
            (true, false) => r#" font-weight="bold" text-decoration="underline""#,
            (false, true) => r#" text-decoration="line-through""#,
            (false, false) => "",
        };
        format!(
            "<g><title>{:.4}</title>\
             <rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{}\" fill=\"rgb({red},{green},{blue})\"/>\
             <text x=\"{x}\" y=\"{}\" textLength=\"{width}\"{style}>{}</text></g>\n",
            self.weight,
            LINE - 4,
            y + 16,
            escape(self.text),
        )
    }
}

/// `text` from `line` onwards, wrapped at spaces. `line` moves past it.
fn caption(line: &mut usize, attributes: &str, text: &str) -> String {
    let mut rows: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match rows.last_mut().filter(|row| row.width() + word.width() < COLUMNS) {
            Some(row) => *row += &format!(" {word}"),
            None => rows.push(word.to_owned()),
        }
    }
    let element = |row: &String| {
        let y = MARGIN + *line * LINE + 16;
        *line += 1;
        format!("<text x=\"{MARGIN}\" y=\"{y}\" {attributes}>{}</text>\n", escape(row))
    };
    rows.iter().map(element).collect()
}

fn verdict(explanation: &Explanation, relation: Option<&str>) -> String {
    let Explanation { scores, unscored, .. } = explanation;
    let Some(best) = scores.first() else {
        return unscored.map(|reason| reason.to_string()).unwrap_or_default();
    };
    let describe = |it: &RelationScore| {
        let mark = if it.suggested { " (suggested)" } else { "" };
        format!("{} {:.2}{mark}", it.relation.label, it.score)
    };
    let is_asked = |it: &&RelationScore| Some(it.relation.id.as_str()) == relation;
    let facts = scores.iter().filter(|it| it.score > 0.5 && !is_asked(it));
    let listed: Vec<_> = scores.iter().filter(is_asked).chain(facts).map(describe).collect();
    if listed.is_empty() {
        format!("No fact. The nearest is {}, and 0.50 is needed.", describe(best))
    } else {
        listed.join(", ")
    }
}

fn excerpt(document: &Document, shown: Span) -> Option<String> {
    let (first, last) = (document.sentences.first()?, document.sentences.last()?);
    let outside = [first.start..shown.start, shown.end..last.end];
    let has_words =
        |range| document.text.get(range).is_some_and(|it: &str| it.contains(char::is_alphanumeric));
    outside.into_iter().any(has_words).then(|| {
        let (range, count) = (shown.overlapping(&document.sentences), document.sentences.len());
        match (range.start + 1, range.end) {
            (first, last) if first < last => {
                format!("This is an excerpt, from sentences {first} to {last} of {count}.")
            }
            (only, _) => format!("This is an excerpt, from sentence {only} of {count}."),
        }
    })
}
