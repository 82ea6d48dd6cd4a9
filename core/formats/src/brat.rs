//! brat standoff: an `.ann` file beside each text, and two files that configure brat.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use ncdre_document::{Document, OffsetUnit, Offsets, Relation, Span, Status};

use crate::escape::{self, escape, unescape};
use crate::labels::Labels;
use crate::record::{Place, Record};
use crate::standoff::{self, COREFERENCE, End, Link, Mention, Standoff, notes};

/// brat wants `DATABASE:ID`, so an id with no colon gets this before it.
const NO_DATABASE: &str = "id:";

/// The largest `.ann` file that is read.
pub const MAX_ANNOTATION_BYTES: usize = 100_000_000;
/// A set of mentions gives a fact for each of its pairs, so a short line can stand for very many.
const MAX_LINKS: usize = 1_000_000;

/// The lines of an `.ann` file so far. A line may refer to one that comes later.
#[derive(Default)]
struct Lines<'a> {
    standoff: Standoff,
    /// Each mention's first id in a database.
    ids: HashMap<&'a str, &'a str>,
    /// The index of each relation's link.
    links: HashMap<&'a str, usize>,
    /// Each note, with the key of what it is on.
    notes: Vec<[&'a str; 2]>,
    /// The keys of what is negated or speculated.
    denied: Vec<&'a str>,
}

/// Reads one document. Events are left out, and so are attributes and notes that say nothing about
/// a relation's status.
///
/// Unless `others_have_relations`, a document with no relation is taken to mark only entities. See
/// [`has_relations`].
pub fn read(id: &str, text: &str, annotations: &str, others_have_relations: bool) -> Record {
    let mut lines = Lines::default();
    for (number, line) in (1..).zip(annotations.lines()).filter(|(_, line)| !line.trim().is_empty())
    {
        if lines.add(line).is_none() {
            lines.standoff.salvage.misplace(&format!(
                "line {number} is no brat annotation: its id needs a tab after it, then a type and offsets or arguments"
            ));
        }
    }
    let standoff = Standoff { id: id.to_owned(), text: text.to_owned(), ..lines.finish() };
    // brat counts a byte-order mark, which decoding has taken off.
    let marked = LazyCell::new(|| Standoff { text: format!("\u{feff}{text}"), ..standoff.clone() });
    let units = [OffsetUnit::CodePoints, OffsetUnit::CodePointsWithoutCr, OffsetUnit::Utf16];
    let ways = units.map(|unit| (&standoff, unit)).into_iter();
    let ways = ways.chain(units.into_iter().map(|unit| (&*marked, unit)));
    let mut parsed = Place::default().record(standoff::read_best(ways))?;
    if parsed.is_in_doubt() && !others_have_relations {
        parsed.keep_entities_only();
    }
    Ok(parsed)
}

/// Whether an `.ann` file marks any relation, which shows that its corpus has them.
pub fn has_relations(annotations: &str) -> bool {
    let kinds = annotations.lines().filter(|line| line.starts_with(['R', '*']));
    kinds.filter_map(|line| line.split_whitespace().nth(1)).any(|it| !standoff::is_coreference(it))
}

impl<'a> Lines<'a> {
    fn add(&mut self, line: &'a str) -> Option<()> {
        let Standoff { mentions, links, .. } = &mut self.standoff;
        let mut fields = line.splitn(3, '\t');
        let (key, (kind, rest)) = (fields.next()?, fields.next()?.split_once(' ')?);
        let link = |keys: [&str; 2]| Link {
            relation: Relation::named(unescape(kind)),
            ..Link::new(keys.map(|key| End::Mention(key.to_owned())), kind)
        };
        let arguments: Vec<_> = rest.split_whitespace().collect();
        match (key.chars().next()?, &arguments[..]) {
            ('T', _) => {
                let range = |fragment: &str| {
                    let (start, end) = fragment.trim().split_once(' ')?;
                    Some(start.parse().ok()?..end.parse().ok()?)
                };
                mentions.push(Mention {
                    key: key.to_owned(),
                    ranges: rest.split(';').map(range).collect::<Option<_>>()?,
                    stated: fields.next().map(str::to_owned),
                    kind: unescape(kind),
                    ids: String::new(),
                });
            }
            ('R', &[first, second]) => {
                let mut ends = [first.split_once(':')?, second.split_once(':')?];
                if ends[0].0 == "Arg2" {
                    ends.reverse();
                }
                self.links.insert(key, links.len());
                links.push(link(ends.map(|(_, key)| key)));
            }
            ('*', keys) if standoff::is_coreference(kind) => {
                links.extend(keys.windows(2).map(|pair| link([pair[0], pair[1]])));
            }
            ('*', keys) if keys.len().saturating_pow(2).saturating_add(links.len()) > MAX_LINKS => {
                self.standoff.lose_link("a set of mentions gives too many facts");
            }
            // The relation of a set is symmetric and transitive.
            ('*', keys) => {
                let pairs =
                    keys.iter().flat_map(|&head| keys.iter().map(move |&tail| [head, tail]));
                links.extend(pairs.filter(|[head, tail]| head != tail).map(link));
            }
            ('N', &[key, id]) => {
                self.ids.entry(key).or_insert(id.strip_prefix(NO_DATABASE).unwrap_or(id));
            }
            ('A' | 'M', &[key, ref value @ ..]) => {
                self.denied.extend(notes::denies(kind, &value.concat()).then_some(key));
            }
            ('#', &[key, ..]) => self.notes.push([key, fields.next().unwrap_or_default()]),
            ('E', _) => self.standoff.salvage.leave_out(&format!("{key} is an event")),
            _ => return None,
        }
        Some(())
    }

    fn finish(self) -> Standoff {
        let Self { mut standoff, ids, links, notes, denied } = self;
        for mention in &mut standoff.mentions {
            mention.ids = ids.get(&mention.key[..]).copied().unwrap_or_default().to_owned();
        }
        for [key, note] in notes {
            standoff.apply_note(note);
            links.get(key).inspect(|&&at| standoff.links[at].apply_note(note));
        }
        for &at in denied.into_iter().filter_map(|key| links.get(key)) {
            standoff.links[at].status = Status::Rejected;
        }
        standoff
    }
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
        lines +=
            &format!("R{number}\t{} Arg1:{head} Arg2:{tail}\n", relation_name(&fact.relation.id));
        if let Some(note) = notes::on_fact(fact) {
            lines += &format!("#{}\tAnnotatorNotes R{number}\t{note}\n", number + 1);
        }
    }
    if let Some(note) = notes::on_document(document).filter(|_| !lines.is_empty()) {
        lines += &format!("#1\tAnnotatorNotes T1\t{note}\n");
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
        labels.relations.iter().map(|(id, label)| (relation_name(id), label)).collect();
    let any = "Arg1:<ENTITY>, Arg2:<ENTITY>";
    let allowed: String = relations.keys().map(|id| format!("{id}\t{any}\n")).collect();
    let escaped = labels.entity_types.iter().map(|kind| (name(kind), kind));
    let shown: String = (relations.into_iter().chain(escaped.filter(|(name, kind)| name != *kind)))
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
    let name = escape(label, |c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if name.is_empty() { "_".to_owned() } else { name }
}

/// A relation with the name of a coreference link is escaped, so that it is read back as a fact.
fn relation_name(id: &str) -> String {
    match id.chars().next().filter(|_| standoff::is_coreference(id)) {
        Some(first) => escape::code(first) + &id[1..],
        None => name(id),
    }
}

/// What to call the two files of a document: its id made safe, or else its `number`.
pub fn file_stem(id: &str, number: usize) -> String {
    /// Well within the 255 bytes that file systems allow.
    const MAX_CHARS: usize = 55;
    let id = id.trim_end_matches(".txt").trim_start_matches(['.', '/', '\\']);
    let safe = |c: char| if c.is_alphanumeric() || "-.".contains(c) { c } else { '_' };
    if id.is_empty() { number.to_string() } else { id.chars().take(MAX_CHARS).map(safe).collect() }
}
