//! brat standoff: an `.ann` file beside each text, and two files that configure brat.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::labels::Labels;
use crate::record::{Place, ReadError};
use crate::standoff::{self, COREFERENCE, End, Link, Mention, Standoff};
use ncdre_document::{Document, OffsetUnit, Offsets, Relation, Span};

/// brat wants `DATABASE:ID`, so an id with no colon gets this before it.
const NO_DATABASE: &str = "id:";

/// Of one `.ann` file.
pub const MAX_ANNOTATION_BYTES: usize = 100_000_000;

/// Events, attributes and notes are passed over. An error's line is that of `annotations`.
pub fn read(id: &str, text: &str, annotations: &str) -> Result<Document, ReadError> {
    let mut standoff =
        Standoff { id: id.to_owned(), text: text.to_owned(), done: true, ..Standoff::default() };
    let mut ids = HashMap::new();
    for (number, line) in (1..).zip(annotations.lines()).filter(|(_, line)| !line.trim().is_empty())
    {
        add_line(&mut standoff, &mut ids, line).ok_or_else(|| {
            Place::line(number).error("this is no brat annotation: its id needs a tab after it, then a type and offsets or arguments")
        })?;
    }
    for mention in &mut standoff.mentions {
        mention.ids = ids.get(&mention.key[..]).copied().unwrap_or_default().to_owned();
    }
    let units = [OffsetUnit::CodePoints, OffsetUnit::CodePointsWithoutCr, OffsetUnit::Utf16];
    let read =
        |standoff: &Standoff| standoff::in_any_unit(&units, |unit| standoff.to_document(unit));
    read(&standoff).or_else(|cause| {
        // brat counts a byte-order mark, which decoding has taken off.
        standoff.text.insert(0, '\u{feff}');
        read(&standoff).map_err(|_| Place::default().error(cause))
    })
}

fn add_line<'a>(
    standoff: &mut Standoff,
    ids: &mut HashMap<&'a str, &'a str>,
    line: &'a str,
) -> Option<()> {
    let mut fields = line.splitn(3, '\t');
    let (key, (kind, rest)) = (fields.next()?, fields.next()?.split_once(' ')?);
    let mention = |key: &str| End::Mention(key.to_owned());
    let arguments: Vec<_> = rest.split_whitespace().collect();
    match (key.chars().next()?, &arguments[..]) {
        ('T', _) => {
            let range = |fragment: &str| {
                let (start, end) = fragment.trim().split_once(' ')?;
                Some(start.parse().ok()?..end.parse().ok()?)
            };
            standoff.mentions.push(Mention {
                key: key.to_owned(),
                ranges: rest.split(';').map(range).collect::<Option<_>>()?,
                stated: fields.next().map(str::to_owned),
                kind: kind.to_owned(),
                ids: String::new(),
            });
        }
        ('R', &[first, second]) => {
            let mut ends = [first.split_once(':')?, second.split_once(':')?];
            if ends[0].0 == "Arg2" {
                ends.reverse();
            }
            // One between events is no fact about entities.
            if ends.iter().all(|(_, key)| !key.starts_with('E')) {
                standoff
                    .links
                    .push(Link::new(ends.map(|(_, key)| mention(key)), Relation::named(kind)));
            }
        }
        ('*', keys) => {
            let link = |pair: &[&str]| {
                Link::new([mention(pair[0]), mention(pair[1])], Relation::named(kind))
            };
            standoff.links.extend(keys.windows(2).map(link));
        }
        ('N', &[key, id]) => {
            ids.entry(key).or_insert(id.strip_prefix(NO_DATABASE).unwrap_or(id));
        }
        ('E' | 'A' | 'M' | '#', _) => {}
        _ => return None,
    }
    Some(())
}

pub(super) fn write(document: &Document) -> String {
    let offsets = Offsets::new(&document.text, OffsetUnit::CodePoints);
    let firsts = standoff::first_mention_numbers(document);
    let key = |entity: usize, mention: usize| format!("T{}", 1 + firsts[entity] + mention);
    let mut lines = String::new();
    for ((index, entity), id) in
        document.entities().iter().enumerate().zip(standoff::needed_ids(document))
    {
        let keys: Vec<_> = (0..entity.mentions.len()).map(|mention| key(index, mention)).collect();
        for (key, &span) in keys.iter().zip(&entity.mentions) {
            let (ranges, texts): (Vec<_>, Vec<_>) = fragments(span, &document.text)
                .map(|span| (offsets.to_units(span), span.of(&document.text)))
                .map(|(range, text)| (format!("{} {}", range.start, range.end), text))
                .unzip();
            lines += &format!(
                "{key}\t{} {}\t{}\n",
                name(&entity.kind),
                ranges.join(";"),
                texts.join(" ")
            );
        }
        if keys.len() > 1 {
            lines += &format!("*\t{} {}\n", COREFERENCE[0], keys.join(" "));
        }
        if let Some(id) = id {
            let has_database = id
                .split_once(':')
                .is_some_and(|(database, id)| !database.is_empty() && !id.is_empty());
            let database =
                if has_database && !id.starts_with(NO_DATABASE) { "" } else { NO_DATABASE };
            let shown = entity.name.replace(standoff::breaks_line, " ");
            lines += &format!("N{}\tReference {} {database}{id}\t{shown}\n", index + 1, keys[0]);
        }
    }
    for (number, fact) in (1..).zip(document.standing_facts()) {
        let [head, tail] = document.closest_mentions(fact);
        let (head, tail) = (key(fact.head, head), key(fact.tail, tail));
        lines += &format!("R{number}\t{} Arg1:{head} Arg2:{tail}\n", name(&fact.relation.id));
    }
    lines
}

/// An annotation is one line, so a mention that was wrapped becomes discontinuous.
fn fragments(span: Span, text: &str) -> impl Iterator<Item = Span> {
    let mut start = span.start;
    span.of(text).split_inclusive(standoff::breaks_line).filter_map(move |piece| {
        start += piece.len();
        Span::new(start - piece.len(), start).trimmed(text)
    })
}

pub(super) fn configuration(labels: &Labels) -> [(&'static str, String); 2] {
    let kinds: BTreeSet<_> = labels.entity_types.iter().map(|kind| name(kind) + "\n").collect();
    let relations: BTreeMap<_, _> =
        labels.relations.iter().map(|(id, label)| (name(id), label)).collect();
    let any = "Arg1:<ENTITY>, Arg2:<ENTITY>";
    let allowed: String = relations.keys().map(|id| format!("{id}\t{any}\n")).collect();
    let shown: String = (relations.iter())
        .map(|(id, label)| {
            format!("{id} | {}\n", label.replace(|c| c == '|' || standoff::breaks_line(c), " "))
        })
        .collect();
    let annotation = format!(
        "[entities]\n{}\n[relations]\n<OVERLAP>\t{any}, <OVL-TYPE>:<ANY>\n\
         {}\t{any}, <REL-TYPE>:symmetric-transitive\n{allowed}\n[events]\n\n[attributes]\n",
        String::from_iter(kinds),
        COREFERENCE[0],
    );
    [("annotation.conf", annotation), ("visual.conf", format!("[labels]\n{shown}\n[drawing]\n"))]
}

/// brat's type names have only ASCII letters, digits, `-` and `_`.
fn name(label: &str) -> String {
    let name = label.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    if name.is_empty() { "_".to_owned() } else { name }
}

/// What to call the two files of a document: its id made safe, or else its `number`.
pub fn file_stem(id: &str, number: usize) -> String {
    /// Well within the 255 bytes that file systems allow.
    const MAX_CHARS: usize = 55;
    let id = id.trim_end_matches(".txt").trim_start_matches(['.', '/', '\\']);
    let safe = |c: char| if c.is_alphanumeric() || "-.".contains(c) { c } else { '_' };
    if id.is_empty() { number.to_string() } else { id.chars().take(MAX_CHARS).map(safe).collect() }
}
