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
fn many_sentences_with_no_spaces_between_them_are_split_quickly() {
    let start = Instant::now();
    Document::new("", "![![".repeat(6000)).unwrap();
    assert!(start.elapsed() < Duration::from_secs(5), "{:?}", start.elapsed());
}

#[test]
fn backticks_quote_unless_a_paragraph_has_hundreds() {
    let text = |count| format!("He said ``Go. Run now'' to {}", "a`b ".repeat(count));
    assert_eq!([10, 600].map(|it| Document::new("", text(it)).unwrap().sentences.len()), [1, 2]);
}
