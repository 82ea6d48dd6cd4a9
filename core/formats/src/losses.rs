//! Counts what a format has no place for.

use ncdre_document::{Document, Entity, Fact, RelationType, Status};

use crate::catalogue::Format::{self, *};
use crate::notices::Notices;
use crate::{brat, docred, markup, standoff};

/// Adds to `notices` all of `document` that would not be read back from `format`. A report is not
/// meant to be read back, so only its rejections count.
pub fn count(document: &Document, format: Format, notices: &mut Notices) {
    if format == JsonLines {
        return;
    }
    let rejected = document.facts.len() - document.standing_facts().count();
    notices.add("left out # rejected fact(s), which only JSON Lines holds", rejected);
    if !matches!(format, Csv | Graphml | Html) {
        count_in_document(document, format, notices);
        count_in_entities(document, format, notices);
        count_in_facts(document, format, notices);
    }
}

fn count_in_document(document: &Document, format: Format, notices: &mut Notices) {
    let Document { id, text, done, judged, ignored_pairs, fields, .. } = document;
    let mut note = |wording, is_lost: bool| notices.add(wording, usize::from(is_lost));
    note(
        "left out that # document(s) with no entity had been marked done",
        *done && document.entities().is_empty() && matches!(format, Brat | Pubtator),
    );
    note(
        "left out which relations or pairs were not judged in # document(s)",
        judged.is_some() || !ignored_pairs.is_empty(),
    );
    note(
        "changed # id(s) to make a file's name",
        format == Brat && brat::file_stem(id, 0) != id.trim_end_matches(".txt"),
    );
    let changes_text = match format {
        Docred => !docred::keeps_text(document),
        Pubtator => text.trim_end().contains(standoff::breaks_line),
        BiocXml => text.contains(markup::is_barred),
        _ => false,
    };
    note("changed the white space or control characters of # text(s)", changes_text);
    if let Some(first) = fields.first().filter(|_| format != LabelStudio) {
        notices.add_case("left out # other field(s) of documents", fields.len(), &first.name);
    }
}

fn count_in_entities(document: &Document, format: Format, notices: &mut Notices) {
    let entities = document.entities();
    let written = if format == Docred { Vec::new() } else { standoff::distinct_ids(document) };
    let loses_id =
        |at: &usize| entities[*at].id.as_ref().is_some_and(|id| written.get(*at) != Some(id));
    notices.add("left out # entity id(s)", (0..entities.len()).filter(loses_id).count());
    let is_renamed =
        |it: &&Entity| it.name != Entity::new("", it.mentions.clone(), &document.text).name;
    let wording = "changed # entity name(s) to the longest mention";
    notices.add(wording, entities.iter().filter(is_renamed).count());
}

fn count_in_facts(document: &Document, format: Format, notices: &mut Notices) {
    let mut note = |wording, is_lost: &dyn Fn(&Fact) -> bool| {
        notices.add(wording, document.standing_facts().filter(|fact| is_lost(fact)).count());
    };
    let is_bare = matches!(format, Docred | Pubtator | Brat);
    if format == Docred {
        note("left out the clues of # fact(s)", &|fact| !fact.clues.is_empty());
    } else {
        let has_support = |fact: &Fact| !(fact.evidence.is_empty() && fact.clues.is_empty());
        note("left out the evidence and clues of # fact(s)", &has_support);
    }
    note("left out the score(s) of # fact(s)", &|fact| {
        let is_decided = fact.status != Status::Predicted;
        fact.score.is_some()
            && (format == LabelStudio || (is_decided && matches!(format, Pubtator | Brat)))
    });
    note(
        "wrote only the relation's id, and not its name, for # fact(s)",
        &|Fact { relation, .. }| {
            is_bare
                && relation.label != relation.id
                && RelationType::built_in(&relation.id).is_none()
        },
    );
}
