//! Which characters the clean copy takes for markup, and which for prose.

use std::time::{Duration, Instant};

use ncdre_document::{Document, Prose};

fn clean(text: &str) -> String {
    Prose::of(&Document::new("", text).unwrap()).text().to_owned()
}

#[test]
fn prose_that_only_looks_like_markup_stays() {
    for text in [
        "The [3H](R)-isomer rose, he [the president](Obama) said.",
        "When p<p max and n>3, <P Berg> left.",
        "It`s Ada`s book.",
        "``Hello,'' said Ada. ``Bye,'' said Tom.",
        "So <!Important Ada left> and <? who came ?> then.",
    ] {
        assert_eq!(clean(text), text);
    }
    for (text, prose) in [
        ("If a<b and c>d, then <b>Ada</b> left.", "If a<b and c>d, then Ada left."),
        ("---\nAda: I left.\n---\nThey came.", "Ada: I left.\nThey came."),
        ("One.\n``````````\nAda left.\n``````````\nTwo.", "One.\nAda left.\nTwo."),
        ("[Ada]: Yes.\n\n[Ada] left.", "[Ada]: Yes.\n[Ada] left."),
    ] {
        assert_eq!(clean(text), prose);
    }
}

#[test]
fn markup_is_hidden_also_when_indented_or_under_a_divider() {
    for text in [
        "    Ada **left** [Oslo](https://a.example).",
        "<div>\n\n    <p>Ada left <b>Oslo</b>.</p>\n\n</div>",
        "~~~~~\nAda *left* <b>Oslo</b>.",
        "Ada left[1] Oslo.[2](#note)\n\n[1]: https://a.example",
        "Ada left [Oslo][city].\n\n[city]: https://a.example",
        "<script async>f('<style>')</script><!-- x -->Ada left Oslo.<style>p {}</style>",
    ] {
        assert_eq!(clean(text), "Ada left Oslo.", "{text:?}");
    }
}

#[test]
fn a_table_is_read_without_its_header() {
    assert_eq!(clean("| Name | Spouse |\n|---|---|\n| Liv | Per |"), clean("| Liv | Per |"));
}

#[test]
fn many_sentences_with_no_spaces_between_them_are_split_quickly() {
    let start = Instant::now();
    Document::new("", "![![".repeat(6000)).unwrap();
    assert!(start.elapsed() < Duration::from_secs(5), "{:?}", start.elapsed());
}

#[test]
fn a_huge_paragraph_is_split_as_its_parts_are() {
    let parts = [
        "He said ``Go. Run now'' to Dr. Berg.",
        "She cried «Stop. Wait!» and left (see p. 4. It is short) at once.",
        "Ada's \"Why? Because.\" sold well in the U.S. market.",
        "He wrote \"It is late. The ship has gone\" on the wall.",
        "It rained.",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let expected = Vec::from_iter((0..2000).map(|_| parts[random.usize(..parts.len())]));
    let Document { text, sentences, .. } = Document::new("", expected.join(" ")).unwrap();
    assert_eq!(Vec::from_iter(sentences.iter().map(|span| span.of(&text))), expected);
}

/// The search for the closing mark is bounded, which keeps the time linear.
#[test]
fn a_quotation_cannot_span_thousands_of_sentences() {
    let sentences = |count| {
        let text = format!("« {}Bye »", "Ada « left. ".repeat(count));
        Document::new("", text).unwrap().sentences.len()
    };
    assert_eq!(sentences(100), 1);
    assert!(sentences(5000) > 4500);
}
