//! Negates the main verb of one sentence. Encyclopaedia text has hardly any negation.

use fastrand::Rng;
use ncdre_document::{Document, Span, Status};

use super::{Lexicon, edit};

const AUXILIARIES: [&str; 7] = ["is", "was", "are", "were", "has", "have", "had"];
/// A sentence that starts with one of these is taken to be about the first entity.
const PRONOUNS: [&str; 4] = ["He", "She", "It", "They"];
/// Past forms that do not end in "ed", with their base forms.
const IRREGULAR: [(&str, &str); 7] = [
    ("became", "become"),
    ("built", "build"),
    ("led", "lead"),
    ("made", "make"),
    ("taught", "teach"),
    ("won", "win"),
    ("wrote", "write"),
];
/// How many words may lie between a verb and its object.
const MAX_WORDS_TO_OBJECT: usize = 6;

/// A clause of the form "SUBJECT … VERB … OBJECT", whose subject and object are related.
struct Statement {
    sentence: usize,
    subject: usize,
    verb: Span,
    object: usize,
}

/// The negated document and the index of the sentence that changed. Returns `None` if no sentence
/// is simple enough to negate.
pub fn negate(
    document: &Document,
    lexicon: &Lexicon,
    random: &mut Rng,
) -> Option<(Document, usize)> {
    let (words, mentions) = (document.words(), document.mentions());
    let statements = (0..document.sentences.len())
        .filter_map(|sentence| Statement::find(document, sentence, &words, &mentions));
    let Statement { sentence, subject, verb, object } =
        random.choice(Vec::from_iter(statements))?;

    let word = verb.of(&document.text);
    let negated_verb = match (AUXILIARIES.contains(&word), base_form(word, lexicon), random.u8(..8))
    {
        (true, _, 0) => format!("{word}n't"),
        (true, _, 1 | 2) => format!("{word} never"),
        (true, ..) => format!("{word} not"),
        (false, Some(base), 0) => format!("didn't {base}"),
        (false, Some(base), 1) => {
            format!("{} to {base}", random.choice(["failed", "refused", "declined"])?)
        }
        (false, Some(base), 2..=5) => format!("did not {base}"),
        (false, ..) => format!("never {word}"),
    };
    let rest = Span::new(verb.end, document.sentences[sentence].end);
    let later: Vec<_> = (mentions.iter())
        .filter(|&&(span, entity)| (rest.start..rest.end).contains(&span.start) && entity != object)
        .flat_map(|&(_, entity)| [[subject, entity], [entity, subject]])
        .collect();

    let mut negated = edit::replaced(document, &[(verb, negated_verb)]);
    // The negation's scope is unclear, so the subject's pairs with later entities are ignored.
    negated.facts.retain(|fact| !later.contains(&[fact.head, fact.tail]));
    negated.ignored_pairs.extend(later);
    for fact in &mut negated.facts {
        if [[subject, object], [object, subject]].contains(&[fact.head, fact.tail]) {
            (fact.status, fact.evidence) = (Status::Rejected, vec![sentence]);
        }
    }
    Some((negated, sentence))
}

impl Statement {
    fn find(
        document: &Document,
        sentence: usize,
        words: &[Span],
        mentions: &[(Span, usize)],
    ) -> Option<Self> {
        let (text, words) =
            (&document.text, &words[document.sentences[sentence].overlapping(words)]);
        let entity_at = |word: &Span| {
            let holds = |(span, _): &&(Span, _)| span.start <= word.start && word.end <= span.end;
            mentions.iter().find(holds).map(|&(_, entity)| entity)
        };
        let words = if words.first()?.of(text) == "The" { &words[1..] } else { words };
        let opening = words.first()?;
        let topic = mentions.first().filter(|_| PRONOUNS.contains(&opening.of(text)));
        let subject = entity_at(opening).or(topic.map(|&(_, entity)| entity))?;

        // Only brackets may come between the subject and its verb.
        let mut depth = 0;
        let at = 1 + words[1..].iter().position(|word| {
            let was_inside = depth > 0;
            depth += i32::from(word.of(text) == "(") - i32::from(word.of(text) == ")");
            !was_inside && depth == 0 && entity_at(word) != Some(subject)
        })?;
        let verb = words[at].of(text);
        let is_verb = AUXILIARIES.contains(&verb)
            || verb.ends_with("ed")
            || IRREGULAR.iter().any(|&(past, _)| past == verb);
        let continues_clause = |word: &&Span| {
            let breaks = ["and", "but", "who", "which", "that", "not", "never", "also"];
            let word_text = word.of(text);
            entity_at(word).is_some()
                || (word_text.starts_with(char::is_alphabetic) && !breaks.contains(&word_text))
        };
        let object = words[at + 1..]
            .iter()
            .take(MAX_WORDS_TO_OBJECT + 1)
            .take_while(continues_clause)
            .find_map(entity_at)?;

        let is_stated_once = document.entities()[object].mentions.len() == 1;
        let is_related = document.facts.iter().any(|fact| {
            fact.status == Status::Confirmed
                && [[subject, object], [object, subject]].contains(&[fact.head, fact.tail])
        });
        let verb = Some(words[at]).filter(|it| is_verb && entity_at(it).is_none())?;
        (is_stated_once && is_related).then_some(Self { sentence, subject, verb, object })
    }
}

/// The base form of a past tense, such as "found" for "founded". A regular verb's base form must be
/// in the lexicon.
fn base_form(past: &str, lexicon: &Lexicon) -> Option<String> {
    if let Some((_, base)) = IRREGULAR.iter().find(|(form, _)| *form == past) {
        return Some((*base).to_owned());
    }
    let stem = past.strip_suffix("ed")?;
    let with_y = stem.strip_suffix('i').map(|stem| format!("{stem}y"));
    with_y.into_iter().chain([format!("{stem}e"), stem.to_owned()]).find(|it| lexicon.is_common(it))
}
