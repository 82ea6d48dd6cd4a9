//! An explanation as JSON and as a figure.

use ncdre_document::{
    Document, Explanation, OffsetUnit, Relation, RelationScore, Span, Unscored, WeightedWord,
};
use ncdre_formats::heatmap::Heatmap;
use ncdre_formats::json;
use serde_json::Value;

use crate::assert_says;

/// The explanation covers the second of three sentences, which has a line break.
fn explained() -> (Document, Explanation) {
    let mut document = Document::new("a", "It rained. Ann left\nYork. It cleared.").unwrap();
    document.sentences = vec![Span::new(0, 10), Span::new(11, 25), Span::new(26, 37)];
    let entities = [("PER", vec![Span::new(11, 14)]), ("LOC", vec![Span::new(20, 24)])];
    let document = document.with_entities(entities).unwrap();
    let word = |span: Span| WeightedWord { span, weight: 0.25, in_mention: span.start != 15 };
    let words = document.words()[3..7].iter().copied().map(word).collect();
    let score =
        |(id, score)| RelationScore { relation: Relation::named(id), score, suggested: false };
    let scores = [("left", 0.9), ("born in", 0.2)].map(score).into();
    (document, Explanation { tail: 1, scores, words, evidence: vec![1], ..Explanation::default() })
}

#[test]
fn a_figure_shows_the_fact_its_entities_its_lines_and_that_it_is_an_excerpt() {
    let (document, explanation) = explained();
    let svg = Heatmap::new(&document, &explanation, Some("born in")).to_svg();
    for part in [">Ann → York<", ">born in 0.20, left 0.90<", "excerpt, from sentence 2 of 3"] {
        assert_says(&svg, part);
    }
    let underlined: Vec<_> = svg.lines().filter(|line| line.contains("\"underline\"")).collect();
    assert!(underlined.len() == 2 && underlined.iter().all(|it| it.contains("<text x=\"20\"")));
}

#[test]
fn a_suggested_score_is_marked() {
    let (document, mut explanation) = explained();
    explanation.scores[1].suggested = true;
    let svg = Heatmap::new(&document, &explanation, Some("born in")).to_svg();
    assert_says(&svg, ">born in 0.20 (suggested), left 0.90<");
    let line = json::write_explanation(&explanation, &document.text, OffsetUnit::Utf16);
    let scores = serde_json::from_str::<Value>(&line).unwrap()["scores"].take();
    assert_eq!([0, 1].map(|at| scores[at]["suggested"].as_bool()), [None, Some(true)]);
}

#[test]
fn an_explanation_has_its_clues_and_says_why_it_has_no_score() {
    let (document, mut explanation) = explained();
    (explanation.scores, explanation.unscored) = (Vec::new(), Some(Unscored::TypesNotRelated));
    assert_says(&Heatmap::new(&document, &explanation, None).verdict, "these two types");
    let line = json::write_explanation(&explanation, &document.text, OffsetUnit::Utf16);
    let value: Value = serde_json::from_str(&line).unwrap();
    assert_eq!(
        [&value["unscored"]["reason"], &value["clues"][0]["text"]],
        ["types_not_related", "left"]
    );
}
