//! PubTator: a title line, an abstract line, then mentions and relations between tabs.

use std::iter;

use crate::escape::{escape, unescape};
use crate::input::Input;
use crate::record::{Place, ReadError, Record};
use crate::standoff::{self, End, Link, Mention, Standoff, notes};
use ncdre_document::{Document, OffsetUnit, Offsets, Span};

pub fn read(mut input: Input) -> impl Iterator<Item = Record> {
    let mut lines = iter::from_fn(move || {
        let place = input.place();
        let line = input.next_line()?;
        if line.as_deref().is_ok_and(is_title) {
            input.start_record();
        }
        Some((place, line))
    })
    .filter(|(_, line)| !line.as_ref().is_ok_and(|line| line.trim().is_empty() || is_comment(line)))
    .peekable();
    iter::from_fn(move || {
        let first = lines.next()?;
        let rest =
            iter::from_fn(|| lines.next_if(|(_, line)| !line.as_deref().is_ok_and(is_title)));
        // All of them are taken first, so that a bad one leaves none for the next document.
        let lines: Vec<_> =
            iter::once(first).chain(rest).map(|(place, line)| Ok((place, line?))).collect();
        let lines: Result<Vec<_>, ReadError> = lines.into_iter().collect();
        Some(lines.and_then(|lines| {
            // Spaces at the end of a title may be counted by the offsets, or may have crept in.
            let trimmed = iter::once_with(|| parse(&lines, str::trim_end).ok()).flatten();
            let ways = iter::once(parse(&lines, |line| line)?).chain(trimmed);
            lines[0].0.record(standoff::read_best(ways.map(|way| (way, OffsetUnit::CodePoints))))
        }))
    })
}

fn parse(lines: &[(Place, String)], tidy: fn(&str) -> &str) -> Result<Standoff, ReadError> {
    let mut standoff = Standoff::default();
    for (place, line) in lines {
        add_line(&mut standoff, tidy(line)).map_err(|cause| place.error(cause))?;
    }
    Ok(standoff)
}

fn is_comment(line: &str) -> bool {
    line.starts_with('#') && !line.contains('\t') && text_line(line).is_none()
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
    let id = unescape(text_line(line).map_or(fields[0], |(id, ..)| id).trim());
    if standoff.parts.is_empty() {
        text_line(line).ok_or("a document must start with a title, such as 123|t|Title")?;
        standoff.id = id;
    } else if id != standoff.id && (fields.len() > 1 || text_line(line).is_some()) {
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
    let mention = |range, stated: &str, kind: &str, ids: &str| Mention {
        ranges: iter::once(range).collect(),
        stated: Some(stated.to_owned()),
        kind: unescape(kind),
        ids: ids.to_owned(),
        ..Mention::default()
    };
    match fields[1..] {
        [start, end, stated, kind, ref rest @ ..]
            if let (Ok(start), Ok(end)) = (start.parse(), end.parse()) =>
        {
            let ids = rest.first().copied().unwrap_or_default();
            standoff.mentions.push(mention(start..end, stated, kind, ids));
            rest.iter().skip(1).for_each(|note| standoff.apply_note(note));
        }
        // FBK's variant numbers its mentions, and puts the type first.
        [_, kind, start, end, stated]
            if let (Ok(start), Ok(end)) = (start.parse(), end.parse()) =>
        {
            standoff.mentions.push(mention(start..end, stated, kind, ""));
        }
        [relation, head, tail, ref rest @ ..] => {
            let ends = [head, tail].map(|id| End::Entity(id.trim().to_owned()));
            let mut link = Link::new(ends, &unescape(relation));
            rest.iter().for_each(|note| link.apply_note(note));
            standoff.links.push(link);
        }
        _ => standoff.salvage.misplace(
            "a line is no title, abstract, mention or relation: fields need tabs between them",
        ),
    }
    Ok(())
}

/// The first sentence is the title.
pub fn write(document: &Document) -> String {
    let text = &document.text;
    let id = escape(&document.id, |c| c != '|' && !c.is_whitespace());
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
    let name = |name: &str| escape(name, |character| !standoff::breaks_line(character));
    let column = |note: Option<&str>| note.map(|note| format!("\t{note}")).unwrap_or_default();
    let mut note = notes::on_document(document);
    for (span, entity) in document.mentions() {
        let span = span.trimmed(text).unwrap_or(Span::new(0, 0));
        let (range, kind) = (offsets.to_units(span), name(&document.entities()[entity].kind));
        lines += &format!(
            "{id}\t{}\t{}\t{}\t{kind}\t{}{}\n",
            range.start,
            range.end,
            flat(span.of(text)),
            ids[entity],
            column(note.take())
        );
    }
    for fact in document.standing_facts() {
        let (head, tail) = (&ids[fact.head], &ids[fact.tail]);
        let note = column(notes::on_fact(fact).as_deref());
        lines += &format!("{id}\t{}\t{head}\t{tail}{note}\n", name(&fact.relation.id));
    }
    lines + "\n"
}

/// Tabs and line breaks become spaces, one for one.
fn flat(text: &str) -> String {
    text.replace(standoff::breaks_line, " ")
}
