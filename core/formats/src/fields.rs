//! Chooses the key or column that holds a document's text, and the one that holds its id.

use crate::notices::Notices;
use crate::options::ReadOptions;
use crate::record::{ReadError, Remedy};
use crate::salvage::quote;

/// What a text's field is commonly called, in lower case and with letters only.
const TEXT_NAMES: [&str; 13] = [
    "text",
    "content",
    "contents",
    "body",
    "fulltext",
    "maintext",
    "article",
    "abstract",
    "document",
    "passage",
    "paragraph",
    "sentence",
    "data",
];
/// These never hold the text, whatever is in them.
const OTHER_NAMES: [&str; 6] = ["id", "url", "date", "author", "label", "error"];
/// Fewer words than this are more likely a name or a category than a text.
const PROSE_WORDS: usize = 4;
const LISTED_NAMES: usize = 20;

/// A field that holds a string.
pub struct Candidate<'a> {
    pub name: &'a str,
    pub holds_prose: bool,
}

/// Makes the choices for one file.
pub struct Chooser {
    pub options: ReadOptions,
    id_prefix: String,
    /// The text's field in an earlier document. One that lacks it gets no other in its place.
    settled: Option<String>,
}

impl Chooser {
    pub fn new(name: &str, options: &ReadOptions) -> Self {
        Self { options: options.clone(), id_prefix: options.id_prefix(name), settled: None }
    }

    /// Adds the name of a part of the file to the default ids.
    pub fn qualify_ids(&mut self, part: &str) {
        self.id_prefix += &format!("{part}:");
    }

    /// The id of a document that has none.
    pub fn default_id(&self, number: usize) -> String {
        format!("{}{number}", self.id_prefix)
    }

    /// The index of the id's field among `names`, if there is one.
    pub fn id(&self, names: &[&str]) -> Result<Option<usize>, String> {
        let Some(wanted) = &self.options.id_field else {
            let exact = names.iter().position(|&name| name == "id");
            return Ok(exact.or_else(|| names.iter().position(|name| simplified(name) == "id")));
        };
        let found = names.iter().position(|name| name == wanted);
        found.map(Some).ok_or_else(|| format!("there is no field {wanted:?}, only {}", list(names)))
    }

    /// The index of the text's field. A guess is noted in `notices`.
    pub fn text(
        &mut self,
        fields: &[Candidate],
        notices: &mut Notices,
    ) -> Result<usize, ReadError> {
        let position = |wanted: &str| fields.iter().position(|field| field.name == wanted);
        let names = || list(&Vec::from_iter(fields.iter().map(|field| field.name)));
        if let Some(wanted) = &self.options.text_field {
            return position(wanted).ok_or_else(|| {
                let cause =
                    format!("there is no text in a field {wanted:?}; strings are in {}", names());
                Remedy::TextField.of(cause)
            });
        }
        let found = position("text").or_else(|| match &self.settled {
            Some(name) => position(name),
            None => guess(fields),
        });
        let index = found.ok_or_else(|| match (fields, &self.settled) {
            ([], _) | (_, Some(_)) => {
                format!("the field {:?} is missing", self.settled.as_deref().unwrap_or("text"))
                    .into()
            }
            _ => Remedy::TextField.of(format!("no field is called \"text\", only {}", names())),
        })?;
        let name = fields[index].name;
        if simplified(name) != "text" {
            let wording = "guessed the text's field in # document(s)";
            notices.add_advised(wording, quote(name), "--text-field names another");
        }
        self.settled.get_or_insert_with(|| name.to_owned());
        Ok(index)
    }
}

/// The only field that can be meant: by its name, or else by its contents.
pub fn guess(fields: &[Candidate]) -> Option<usize> {
    let is_free = |field: &Candidate| !OTHER_NAMES.contains(&simplified(field.name).as_str());
    let tests: [&dyn Fn(&Candidate) -> bool; 5] = [
        &|field| simplified(field.name) == "text",
        &|field| is_text_name(field.name) && field.holds_prose,
        &|field| is_free(field) && field.holds_prose,
        &|field| is_text_name(field.name),
        &is_free,
    ];
    let passing =
        tests.map(|test| Vec::from_iter((0..fields.len()).filter(|&at| test(&fields[at]))));
    passing.iter().find(|all| !all.is_empty()).filter(|all| all.len() == 1).map(|all| all[0])
}

pub fn is_text_name(name: &str) -> bool {
    TEXT_NAMES.contains(&simplified(name).as_str())
}

pub fn is_prose(value: &str) -> bool {
    value.split_whitespace().nth(PROSE_WORDS - 1).is_some()
}

/// What to call a field in an output that uses some names itself.
pub fn free_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = name.to_owned();
    while is_taken(&name) {
        name.insert_str(0, "input_");
    }
    name
}

fn simplified(name: &str) -> String {
    name.to_lowercase().replace([' ', '_', '-'], "")
}

fn list(names: &[&str]) -> String {
    let named = names.iter().filter(|name| !name.is_empty());
    let listed = Vec::from_iter(named.take(LISTED_NAMES).map(|name| quote(name)));
    if listed.is_empty() { "none".to_owned() } else { listed.join(", ") }
}
