use ncdre_document::{Document, Field, OffsetUnit, Span, Status};
use ncdre_graph::{Builder, Error, Options};

use crate::{build, contents, document, documents};

/// Each edge as `"Oslo P17 Norway: ab"`, with the documents of its sources.
fn edges_with(outlines: &[&str], options: Options) -> Vec<String> {
    let (nodes, edges) = contents(&mut build(&documents(outlines), options));
    let name = |id: &str| &nodes.iter().find(|node| node.node == id).unwrap().name;
    let edges = edges.iter().map(|edge| {
        let ids = String::from_iter(edge.sources.iter().map(|source| source.document.as_str()));
        format!("{} {} {}: {ids}", name(&edge.head), edge.relation, name(&edge.tail))
    });
    edges.collect()
}

fn edges(outlines: &[&str]) -> Vec<String> {
    edges_with(outlines, Options::default())
}

#[test]
fn a_fact_and_its_inverse_are_one_edge_with_all_their_sources() {
    let couple =
        ["PER Ada Berg, PER Jon Holm; 1 P26 0; 0 P26 1", "PER Jon Holm, PER Ada Berg; 0 P26 1"];
    assert_eq!(edges(&couple), ["Ada Berg P26 Jon Holm: ab"]);
    let all = edges_with(&couple, Options { all_facts: true, ..Options::default() });
    assert_eq!(all, ["Ada Berg P26 Jon Holm: a", "Jon Holm P26 Ada Berg: ab"]);
    let firms = ["ORG Corvo, ORG Tarnwell; 0 P355 1", "ORG Corvo, ORG Tarnwell; 1 P749 0"];
    assert_eq!(edges(&firms), ["Tarnwell P749 Corvo: ab"]);
    let rivals = ["ORG Corvo, ORG Tarnwell; 0 sued 1; 1 sued 0; 0 -sued 1; 0 <x> 1"];
    assert_eq!(edges(&rivals).len(), 4);
}

#[test]
fn a_vaguer_fact_is_left_out_unless_it_has_more_support() {
    let [capital, within] = ["LOC Oslo, LOC Norway; 0 P1376 1", "LOC Oslo, LOC Norway; 0 P131 1"];
    assert_eq!(edges(&[within, capital]), ["Oslo P1376 Norway: b"]);
    assert_eq!(edges(&[within, capital, within]), ["Oslo P131 Norway: ac", "Oslo P1376 Norway: b"]);
    assert_eq!(edges(&[&format!("{within} yes"), capital]).len(), 2);
}

#[test]
fn a_rejection_also_cancels_what_its_document_says_in_other_words() {
    let rejected = "PER Ada Berg, PER Jon Holm; 0 P26 1 no; 1 P26 0";
    assert_eq!(edges(&[rejected]), [""; 0]);
    assert_eq!(
        edges(&[rejected, "PER Ada Berg, PER Jon Holm; 0 P26 1"]),
        ["Ada Berg P26 Jon Holm: b"]
    );
    assert_eq!(edges(&["PER Ada Berg, LOC Peru, LOC Peruvian; 0 P27 1 no; 0 P27 2"]), [""; 0]);
}

#[test]
fn merging_makes_no_loops_and_leaves_no_lone_nodes() {
    let outline = "LOC Peruvian, LOC Peru, Gene x, PER Ada Berg, TIME 1931; 0 P17 1; 2 binds 2 yes";
    assert_eq!(edges(&[outline]), ["x binds x: a"]);
    for (all_entities, nodes) in [(false, 1), (true, 3)] {
        let graph = build(&documents(&[outline]), Options { all_entities, ..Options::default() });
        assert_eq!((graph.summary().nodes, graph.summary().values), (nodes, 0));
    }
}

#[test]
fn dates_and_numbers_are_values_of_one_edge() {
    let outlines = [
        "PER Ada Berg, PER Jon Holm, TIME 4 May 1931; 0 P569 2; 1 P569 2",
        "PER Ada Berg, DATE May 4th 1931; 0 P569 1",
        "LOC Oslo, NUM 709,037, TIME 30 February 1931, TIME Sept. 1048; 0 P1082 1; 0 P576 2; 0 P571 3",
    ];
    let (nodes, edges) = contents(&mut build(&documents(&outlines), Options::default()));
    let values = edges.iter().map(|edge| {
        let tail = nodes.iter().find(|node| node.node == edge.tail).unwrap();
        (tail.value.as_deref().unwrap(), edge.sources.len())
    });
    let expected = [
        ("1931-05-04", 2),
        ("1931-05-04", 1),
        ("709037", 1),
        ("1048-09", 1),
        ("30 February 1931", 1),
    ];
    let mut values = Vec::from_iter(values);
    values.sort_by_key(|value| expected.iter().position(|it| it == value));
    assert_eq!(values, expected);
    assert_eq!(nodes.len(), 3 + 5);
}

#[test]
fn a_source_quotes_its_evidence_and_has_its_document_s_fields() {
    let text = "😀 Ada left. She came. It rained. Oslo cheered.";
    let entities = [("PER", vec![Span::new(5, 8)]), ("LOC", vec![Span::new(36, 40)])];
    let mut given = Document::new("a", text).unwrap().with_entities(entities).unwrap();
    given.facts = document("a", "PER x, LOC y; 0 P19 1 no; 0 P551 1").facts;
    (given.facts[1].evidence, given.facts[1].score) = (vec![0, 1, 3], Some(0.75));
    given.fields = vec![Field::from_text("html", &"x".repeat(5000)), Field::from_text("url", "u")];
    for (unit, shift) in [(OffsetUnit::CodePoints, 0), (OffsetUnit::Utf16, 1)] {
        let options = Options { unit, ..Options::default() };
        let edge = contents(&mut build(std::slice::from_ref(&given), options)).1.remove(0);
        assert_eq!(
            (&*edge.label, edge.score, edge.status),
            ("residence", Some(0.75), Status::Predicted)
        );
        let sources =
            Vec::from_iter(edge.sources.iter().map(|it| (it.end - shift, &*it.text, it.fact)));
        assert_eq!(sources, [(21, "Ada left. She came.", 1), (46, "Oslo cheered.", 1)]);
        assert_eq!(edge.sources[0].metadata.as_ref().unwrap().get(), r#"{"url":"u"}"#);
    }
}

#[test]
fn a_broken_document_is_refused_and_costs_only_itself() {
    let mut builder = Builder::new(Options::default());
    let refused = builder.add(&document("a", "PER Ada Berg; 0 P19 5"));
    assert!(matches!(refused, Err(Error::Document(_))));
    builder.add(&document("b", "PER Ada Berg, LOC Oslo; 0 P19 1")).unwrap();
    let graph = builder.finish().unwrap();
    assert_eq!((graph.summary().documents, graph.summary().edges), (1, 1));
}

#[test]
fn a_document_shows_a_fact_once_for_a_country_and_its_nationality() {
    let shown = |facts: &str| {
        let document =
            document("a", &format!("LOC German, PER Ada, LOC Germany, MISC German; {facts}"));
        Vec::from_iter(document.distinct_facts().map(|fact| (fact.head, fact.tail)))
    };
    assert_eq!(shown("1 P27 0; 1 P27 2"), [(1, 2)]);
    assert_eq!(shown("0 P35 1; 2 P35 1; 1 P27 0"), [(2, 1)]);
    assert_eq!(shown("1 admires 0; 1 admires 2; 1 left 0"), [(1, 2), (1, 0)]);
    assert_eq!(shown("1 P27 0; 1 P27 2 no"), [(1, 0)]);
    assert_eq!(shown("1 P1412 3; 1 P1412 2"), [(1, 3), (1, 2)]);
}

#[test]
fn an_edge_is_a_suggestion_only_if_all_its_sources_are() {
    let mut documents = documents(&["PER Ada Berg, ORG Corvo; 0 audits 1"; 2]);
    documents[0].facts[0].suggested = true;
    for (count, standing) in [(1, "suggested"), (2, "predicted")] {
        let (_, edges) = contents(&mut build(&documents[..count], Options::default()));
        assert_eq!(edges[0].standing(), standing);
    }
}
