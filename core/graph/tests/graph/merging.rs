use crate::{documents, merged};

#[track_caller]
fn assert_merges(outlines: &[&str], expected: &[&str]) {
    assert_eq!(merged(&documents(outlines), ""), expected);
}

#[test]
fn spellings_of_one_name_are_one_node() {
    assert_merges(
        &["LOC U.S.", "GPE the United States", "NORP Americans"],
        &["United States: abc"],
    );
    assert_merges(&["PER Åsa Berg", "PERSON Dr. ASA BERG", "PER Åsa Berg's"], &["Åsa Berg: abc"]);
    assert_merges(&["ORG Corvo & Co", "ORG Corvo", "MISC Corvo Inc."], &["Corvo & Co: abc"]);
    assert_merges(&["Gene IL-2", "Gene IL2"], &["IL-2: ab"]);
}

#[test]
fn names_that_only_look_alike_stay_apart() {
    assert_merges(&["MISC C", "MISC C++"], &["C: a", "C++: b"]);
    assert_merges(&["MISC Ore 1.2", "MISC Ore 12"], &["Ore 1.2: a", "Ore 12: b"]);
    assert_merges(
        &["PER Jordan", "LOC Jordan", "ORG Jordan"],
        &["Jordan: a", "Jordan: b", "Jordan: c"],
    );
    assert_merges(&["LOC Germany", "LOC German, PER Ada; 1 P1412 0"], &["Germany: a", "German: b"]);
    let family = ["PER Jon Holm, ORG Corvo", "PER Jon Holm Jr., ORG Corvo"];
    assert_merges(&family, &["Jon Holm: a", "Jon Holm Jr.: b"]);
    assert_merges(
        &["PER Mr. Berg, ORG Corvo", "PER Mrs. Berg, ORG Corvo"],
        &["Mr. Berg: a", "Mrs. Berg: b"],
    );
}

#[test]
fn a_common_name_needs_a_shared_context_and_a_rare_one_does_not() {
    let smiths = [
        "PER John Smith, ORG Corvo Bank, LOC England",
        "PER John Smith, ORG Leeds Rovers, LOC England",
        "PER John Smith, ORG Corvo Bank, LOC Oslo",
        "PER John Smith, ORG Leeds Rovers",
    ];
    assert_merges(&smiths, &["John Smith: ac", "John Smith: bd"]);
    assert_merges(
        &["PER Zadie Smith, ORG Corvo Bank", "PER Zadie Smith, LOC Oslo"],
        &["Zadie Smith: ab"],
    );
}

#[test]
fn a_document_that_has_both_contexts_joins_them() {
    let smiths = [
        "PER John Smith, ORG Corvo",
        "PER John Smith, LOC Bodø",
        "PER John Smith, ORG Corvo, LOC Bodø",
    ];
    assert_merges(&smiths, &["John Smith: abc"]);
}

#[test]
fn facts_that_conflict_keep_namesakes_apart() {
    let born = |date| format!("PER Ada Berg, TIME {date}, ORG Corvo; 0 P569 1");
    let outlines = [born("1931"), born("1987"), born("4 May 1931")];
    assert_merges(&outlines.each_ref().map(String::as_str), &["Ada Berg: ac", "Ada Berg: b"]);
    let towns = [
        "LOC Paris, LOC France; 0 P17 1",
        "LOC Paris, LOC Texas; 0 P131 1",
        "LOC Paris, LOC French; 0 P17 1",
        "LOC Paris, LOC US; 0 P17 1",
    ];
    assert_merges(&towns, &["Paris: ac", "Paris: bd"]);
    let georgias = ["LOC Georgia", "LOC Georgia, LOC US; 0 P17 1", "LOC Georgian"];
    assert_merges(&georgias, &["Georgia: ac", "Georgia: b"]);
    assert_merges(
        &["LOC Munich, LOC Bavaria; 0 P131 1", "LOC Munich, LOC Germany; 0 P17 1"],
        &["Munich: ab"],
    );
}

#[test]
fn namesakes_do_not_meet_in_a_longer_name() {
    let outlines = [
        "PER Ada Berg, TIME 1931, ORG Corvo; 0 P569 1",
        "PER Ada Berg, TIME 1987, ORG Corvo; 0 P569 1",
        "PER Ada M. Berg, ORG Corvo",
    ];
    assert_merges(&outlines, &["Ada Berg: ac", "Ada Berg: b"]);
}

#[test]
fn each_country_has_its_own_institutions() {
    let outlines = [
        "ORG Foreign Ministry, LOC Syria",
        "ORG Foreign Ministry, LOC Peru",
        "ORG Syrian Foreign Ministry",
    ];
    assert_merges(&outlines, &["Foreign Ministry: ac", "Foreign Ministry: b"]);
}

#[test]
fn a_short_name_joins_the_longer_one_that_it_stands_for() {
    assert_merges(&["ORG NRB", "ORG Nordic Rail Board/NRB"], &["Nordic Rail Board: ab"]);
    let initials = ["ORG NRB, PER Ada Berg", "ORG Nordic Rail Board, PER Ada Berg"];
    assert_merges(&initials, &["Nordic Rail Board: ab"]);
    assert_merges(&["ORG NRB", "ORG Nordic Rail Board"], &["NRB: a", "Nordic Rail Board: b"]);
    let bergs = [
        "PER Ada Berg/Berg, ORG Corvo",
        "PER Jon Berg, ORG Tarnwell",
        "PER Berg, ORG Tarnwell",
        "PER Berg",
    ];
    assert_merges(&bergs, &["Ada Berg: a", "Jon Berg: bc", "Berg: d"]);
    let colleagues = ["PER Ada Berg, ORG Corvo", "PER Jon Berg, ORG Corvo", "PER Berg, ORG Corvo"];
    assert_merges(&colleagues, &["Ada Berg: a", "Jon Berg: b", "Berg: c"]);
}

#[test]
fn identifiers_overrule_names() {
    let outlines = [
        "Drug aspirin",
        "Drug ASA",
        "Drug ASA",
        "Drug aspirin",
        "Gene x",
        "Drug y",
        "Drug z",
        "Drug w",
    ];
    let mut documents = documents(&outlines);
    for (document, id) in documents.iter_mut().zip(["D1", "D1", "D2", "", "7", "7", "-1", "-1"]) {
        document.entities.as_mut().unwrap()[0].id = Some(id.to_owned());
    }
    assert_eq!(merged(&documents, ""), ["aspirin: abd", "ASA: c", "x: e", "y: f", "z: g", "w: h"]);
}

#[test]
fn many_namesakes_are_each_found_again() {
    let outlines = Vec::from_iter((0..600).map(|it| {
        format!("PER John Smith, ORG Firm {0}, LOC Town {0}, PER Friend {0}, LOC London", it % 300)
    }));
    let documents = Vec::from_iter(outlines.iter().map(|outline| crate::document("x", outline)));
    assert_eq!(merged(&documents, ""), vec!["John Smith: xx"; 300]);
}
