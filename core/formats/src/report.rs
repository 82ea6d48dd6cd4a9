//! One HTML page with each document's entities, facts and heatmaps. It has no script, and loads
//! nothing.

use crate::heatmap::{HeatCell, HeatSentence, Heatmap};
use crate::markup::escape;
use ncdre_document::{Document, Explanation, Fact, Span, WeightedWord};

/// A word whose colour has more blue than this looks white, so it is written with no markup.
const UNSEEN_BLUE: u8 = 250;

pub fn opening() -> String {
    format!(
        "<!doctype html><html lang=\"en\"><meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>Facts</title><style>\n{}</style>\n<main><h1>Facts</h1>\n\
         <p class=\"note\">Open a fact to see the words that it rests on. Orange deepens with a word's \
         share of the attention, the two entities are underlined, and a bar marks the evidence.</p>\n",
        include_str!("report.css")
    )
}

pub fn write(document: &Document, shows_all_facts: bool) -> String {
    let words = words(document);
    let facts = document.shown_facts(shows_all_facts).into_iter();
    let facts: String = facts.map(|fact| details(document, fact, &words)).collect();
    format!(
        "<section><h2>{}</h2>\n<p class=\"text\">{}</p>\n{}</section>\n",
        escape(&document.id),
        marked_text(document),
        if facts.is_empty() { "<p class=\"note\">No facts.</p>\n" } else { &facts },
    )
}

/// Of mentions that overlap, the first is marked.
fn marked_text(document: &Document) -> String {
    let (mut html, mut at) = (String::new(), 0);
    for (span, entity) in document.mentions() {
        if span.start >= at {
            let entity = &document.entities()[entity];
            let parts = [
                &document.text[at..span.start],
                &entity.name,
                &entity.kind,
                span.of(&document.text),
            ];
            let [before, name, kind, mention] = parts.map(escape);
            html += &format!("{before}<mark title=\"{name} ({kind})\">{mention}</mark>");
            at = span.end;
        }
    }
    html + &escape(&document.text[at..])
}

/// Every word, with no weight yet.
fn words(document: &Document) -> (Vec<Span>, Vec<WeightedWord>) {
    let spans = document.words();
    let mut words: Vec<_> =
        spans.iter().map(|&span| WeightedWord { span, weight: 0.0, in_mention: false }).collect();
    for (mention, _) in document.mentions() {
        words[mention.overlapping(&spans)].iter_mut().for_each(|word| word.in_mention = true);
    }
    (spans, words)
}

fn details(
    document: &Document,
    fact: &Fact,
    (spans, words): &(Vec<Span>, Vec<WeightedWord>),
) -> String {
    let shown = fact.passage.map_or_else(|| document.excerpts(fact), |passage| vec![passage]);
    let mut words: Vec<_> =
        shown.iter().flat_map(|span| &words[span.overlapping(spans)]).copied().collect();
    let spans: Vec<_> = words.iter().map(|word| word.span).collect();
    for clue in &fact.clues {
        words[clue.span.overlapping(&spans)].iter_mut().for_each(|word| word.weight = clue.weight);
    }
    let (head, tail, evidence) = (fact.head, fact.tail, fact.evidence.clone());
    let heatmap = Heatmap::new(
        document,
        &Explanation { head, tail, evidence, words, ..Explanation::default() },
        None,
    );
    let [head, tail] = [head, tail].map(|entity| escape(&document.entities()[entity].name));
    format!(
        "<details><summary><small>{}</small><b>{head}</b> · {} · <b>{tail}</b></summary>\
         <div class=\"heatmap\">{}</div></details>\n",
        match fact.score {
            Some(score) if fact.is_suggestion() => format!("{score:.2} suggested"),
            Some(score) => format!("{score:.2}"),
            None => fact.standing().to_owned(),
        },
        escape(&fact.relation.label),
        String::from_iter(heatmap.sentences.iter().map(sentence)),
    )
}

fn sentence(sentence: &HeatSentence) -> String {
    let cell = |&HeatCell {
                    text,
                    follows_space,
                    weight,
                    colour: [red, green, blue],
                    in_pair,
                    ..
                }: &HeatCell| {
        let mut html = escape(text);
        if in_pair {
            html = format!("<b>{html}</b>");
        }
        if blue <= UNSEEN_BLUE {
            html = format!(
                "<span style=\"background:#{red:02x}{green:02x}{blue:02x}\" title=\"{weight:.3}\">{html}</span>"
            );
        }
        if follows_space { format!(" {html}") } else { html }
    };
    let class = if sentence.is_evidence { " class=\"evidence\"" } else { "" };
    format!("<p{class}>{}</p>", String::from_iter(sentence.cells.iter().map(cell)))
}
