//! PubTator: a title line, an abstract line, then mentions and relations between tabs.

use std::iter;

use crate::input::Input;
use crate::record::{Place, ReadError, Record};
use crate::standoff::{self, End, Link, Mention, Standoff};
use ncdre_document::{Document, OffsetUnit, Offsets, Relation, Span};

pub fn read(mut input: Input) -> impl Iterator<Item = Record> {
    let mut lines = iter::from_fn(move || {
        let place = input.place();
        let line = input.next_line()?;
        if line.as_deref().is_ok_and(is_title) {
            input.start_record();
        }
        Some((place, line))
    })
    .filter(|(_, line)| !line.as_ref().is_ok_and(|line| line.trim().is_empty()))
    .peekable();
    iter::from_fn(move || {
        let first = lines.next()?;
        let rest =
            iter::from_fn(|| lines.next_if(|(_, line)| !line.as_deref().is_ok_and(is_title)));
        // All of them are taken first, so that a bad one leaves none for the next document.
        let lines: Vec<_> =
            iter::once(first).chain(rest).map(|(place, line)| Ok((place, line?))).collect();
        let lines: Result<Vec<_>, ReadError> = lines.into_iter().collect();
        // Spaces at the end of a title may be counted by the offsets, or may have crept in.
        Some(lines.and_then(|lines| {
            parse(&lines, |line| line).or_else(|error| parse(&lines, str::trim_end).or(Err(error)))
        }))
    })
}

fn parse(lines: &[(Place, String)], tidy: fn(&str) -> &str) -> Record {
    let mut standoff = Standoff { done: true, ..Standoff::default() };
    for (place, line) in lines {
        add_line(&mut standoff, tidy(line)).map_err(|cause| place.error(cause))?;
    }
    lines[0].0.record(standoff.to_document(OffsetUnit::CodePoints))
}

fn is_title(line: &str) -> bool {
    text_line(line).is_some_and(|(_, part, _)| part == "t")
}

/// The id, the part and the text of a line such as "123|t|Title".
fn text_line(line: &str) -> Option<(&str, &str, &str)> {
    let (id, rest) = line.split_once('|').filter(|(id, _)| !id.contains('\t'))?;
    rest.split_once('|').map(|(part, text)| (id, part, text))
}

fn add_line(standoff: &mut Standoff, line: &str) -> Result<(), String> {
    let fields: Vec<_> = line.trim_end().split('\t').collect();
    let id = text_line(line).map_or(fields[0], |(id, ..)| id).trim();
    if standoff.parts.is_empty() {
        standoff.id = id.to_owned();
    } else if id != standoff.id {
        return Err(format!(
            "this line is of {id:?}, but the title above it is of {:?}",
            standoff.id
        ));
    }
    if let Some((_, _, text)) = text_line(line) {
        if !standoff.parts.is_empty() && !text.is_empty() {
            standoff.text.push(' ');
        }
        standoff.parts.push(standoff.text.len());
        standoff.text += text;
        return Ok(());
    }
    match fields[1..] {
        [start, end, stated, kind, ref rest @ ..]
            if let (Ok(start), Ok(end)) = (start.parse(), end.parse()) =>
        {
            standoff.mentions.push(Mention {
                ranges: iter::once(start..end).collect(),
                stated: Some(stated.to_owned()),
                kind: kind.to_owned(),
                ids: rest.first().copied().unwrap_or_default().to_owned(),
                ..Mention::default()
            });
        }
        [relation, head, tail, ..] => {
            let ends = [head, tail].map(|id| End::Entity(id.trim().to_owned()));
            standoff.links.push(Link::new(ends, Relation::named(relation)));
        }
        _ => {
            return Err(
                "this is no title, abstract, mention or relation: fields need tabs between them"
                    .to_owned(),
            );
        }
    }
    Ok(())
}

/// The first sentence is the title.
pub fn write(document: &Document) -> String {
    let text = &document.text;
    let id = document.id.replace(|c: char| c == '|' || c.is_whitespace(), "_");
    let id = if id.is_empty() { "_" } else { &id };
    // The white space after the title is the one character that readers put between the two.
    let first_end = document.sentences.first().map_or(0, |first| first.end);
    let gap = text[first_end..].char_indices().find(|(_, c)| c.is_whitespace());
    let (title, rest) = match gap {
        Some((at, gap)) => (&text[..first_end + at], &text[first_end + at + gap.len_utf8()..]),
        None => (&text[..], ""),
    };
    let mut lines = format!("{id}|t|{}\n{id}|a|{}\n", flat(title), flat(rest));

    let (offsets, ids) =
        (Offsets::new(text, OffsetUnit::CodePoints), standoff::distinct_ids(document));
    for (span, entity) in document.mentions() {
        let span = span.trimmed(text).unwrap_or(Span::new(0, 0));
        let (range, kind) = (offsets.to_units(span), flat(&document.entities()[entity].kind));
        lines += &format!(
            "{id}\t{}\t{}\t{}\t{kind}\t{}\n",
            range.start,
            range.end,
            flat(span.of(text)),
            ids[entity]
        );
    }
    for fact in document.standing_facts() {
        lines +=
            &format!("{id}\t{}\t{}\t{}\n", flat(&fact.relation.id), ids[fact.head], ids[fact.tail]);
    }
    lines + "\n"
}

/// Tabs and line breaks become spaces, one for one.
fn flat(text: &str) -> String {
    text.replace(standoff::breaks_line, " ")
}
