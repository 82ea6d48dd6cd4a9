//! One pair's heatmap as a picture, after the paper's Figure 5.

use unicode_width::UnicodeWidthStr;

use crate::markup::escape;
use ncdre_document::{Document, Explanation, Span, WeightedWord};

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
    /// The weight that gets the full colour.
    scale_end: f32,
}

pub struct HeatSentence<'a> {
    pub is_evidence: bool,
    pub cells: Vec<HeatCell<'a>>,
}

pub struct HeatCell<'a> {
    pub text: &'a str,
    pub follows_space: bool,
    pub weight: f32,
    /// A background for black text.
    pub colour: [u8; 3],
    /// Whether the word mentions the head or the tail.
    pub in_pair: bool,
}

impl<'a> Heatmap<'a> {
    pub fn new(document: &'a Document, explanation: &Explanation) -> Self {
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
            HeatCell {
                text: word.span.of(&document.text),
                follows_space: index > 0
                    && document.text[..word.span.start].ends_with(char::is_whitespace),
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
            pair: format!("{} → {}", pair[0].name, pair[1].name),
            verdict: verdict(explanation),
            sentences: sentences.collect(),
            scale_end,
        }
    }

    /// A page that needs no other file.
    pub fn to_html(&self) -> String {
        let head = r#"<!doctype html><html lang="en"><meta charset="utf-8">"#;
        let style = "<style>svg{max-width:100%;height:auto}</style>";
        format!("{head}<title>{}</title>{style}\n{}</html>\n", escape(&self.pair), self.to_svg())
    }

    pub fn to_svg(&self) -> String {
        let mut body =
            caption(0, r#"font-weight="bold""#, &self.pair) + &caption(1, "", &self.verdict);
        let mut line = 3;
        for sentence in &self.sentences {
            let (first_line, mut column) = (line, 0);
            for cell in &sentence.cells {
                column += usize::from(cell.follows_space);
                if column + cell.text.width() > COLUMNS {
                    (line, column) = (line + 1, 0);
                }
                body += &cell.to_svg(line, column);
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
                "Attention, from white at 0 to orange at {:.3} and above. A bar marks the evidence.",
                self.scale_end
            );
            body += &caption(line + 1, r##"fill="#555""##, &legend);
        }
        let (width, height) = (COLUMNS * CHARACTER + 2 * MARGIN, (line + 2) * LINE + 2 * MARGIN);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" font-family=\"monospace\" font-size=\"15\">\n\
             <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{body}</svg>\n"
        )
    }
}

impl HeatCell<'_> {
    fn to_svg(&self, line: usize, column: usize) -> String {
        let (x, y) = (MARGIN + column * CHARACTER, MARGIN + line * LINE);
        let (width, [red, green, blue]) = (self.text.width() * CHARACTER, self.colour);
        let style =
            if self.in_pair { r#" font-weight="bold" text-decoration="underline""# } else { "" };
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

fn caption(line: usize, attributes: &str, text: &str) -> String {
    let y = MARGIN + line * LINE + 16;
    format!("<text x=\"{MARGIN}\" y=\"{y}\" {attributes}>{}</text>\n", escape(text))
}

fn verdict(explanation: &Explanation) -> String {
    let scores = &explanation.scores;
    let listed = scores.iter().take(scores.partition_point(|scored| scored.score > 0.5).max(1));
    let listed: Vec<_> =
        listed.map(|scored| format!("{} {:.2}", scored.relation.label, scored.score)).collect();
    match scores.first() {
        None => "Too far apart to score: no passage holds both.".to_owned(),
        Some(best) if best.score > 0.5 => listed.join(", "),
        Some(_) => format!("No fact. The nearest is {}, and 0.50 is needed.", listed[0]),
    }
}
