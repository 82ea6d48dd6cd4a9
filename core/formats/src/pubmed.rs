//! The XML of PubMed, with titles and abstracts, and of PubMed Central (JATS), with whole articles.

use std::iter;

use ncdre_document::Document;
use quick_xml::escape::unescape;
use quick_xml::events::Event;
use quick_xml::{Error, Reader};

use crate::fields::Chooser;
use crate::input::Input;
use crate::notices::Notices;
use crate::record::{Parsed, Place, ReadError, Record};

const ARTICLES: [&str; 3] = ["PubmedArticle", "PubmedBookArticle", "article"];
/// The text of each of these elements is a paragraph.
const PARAGRAPHS: [&str; 6] =
    ["ArticleTitle", "BookTitle", "AbstractText", "article-title", "title", "p"];
/// Nothing within these is the article's prose.
const LEFT_OUT: [&str; 10] = [
    "OtherAbstract",
    "author-notes",
    "back",
    "contrib-group",
    "disp-formula",
    "permissions",
    "related-article",
    "sub-article",
    "table",
    "tex-math",
];

#[derive(Default)]
struct Article {
    pmid: Option<String>,
    paragraphs: Vec<String>,
    /// How many elements of [`PARAGRAPHS`] are open.
    depth: usize,
}

pub fn read(input: Input, chooser: Chooser) -> impl Iterator<Item = Record> {
    let mut reader = Reader::from_reader(input);
    let (mut number, mut ended) = (0, false);
    iter::from_fn(move || {
        while !ended {
            let place = reader.get_mut().start_record();
            let error = match reader.read_event_into(&mut Vec::new()) {
                Ok(Event::Start(tag)) if ARTICLES.contains(&tag.name().0) => {
                    match Article::read(&mut reader, tag.name().0) {
                        Ok(article) => {
                            number += 1;
                            let parsed = article.into_parsed(chooser.default_id(number));
                            return Some(Place { document: Some(number), ..place }.record(parsed));
                        }
                        Err(error) => error,
                    }
                }
                Ok(Event::Eof) => return None,
                Ok(_) => continue,
                Err(error) => error,
            };
            ended = true;
            return Some(Err(reader.get_ref().xml_error(&error)));
        }
        None
    })
}

impl Article {
    /// Reads up to the end of the element `root`.
    fn read(reader: &mut Reader<Input>, root: &str) -> Result<Self, Error> {
        let mut article = Self::default();
        loop {
            match reader.read_event_into(&mut Vec::new())? {
                Event::Start(tag) => {
                    let (name, mut buffer) = (tag.name(), Vec::new());
                    let id_type = tag.try_get_attribute("pub-id-type")?;
                    if name.0 == "PMID" || id_type.is_some_and(|it| it.value == "pmid") {
                        let pmid = reader.read_text_into(name, &mut buffer)?;
                        article.pmid.get_or_insert_with(|| pmid.trim().to_owned());
                    } else if LEFT_OUT.contains(&name.0) {
                        reader.read_to_end_into(name, &mut buffer)?;
                    } else if PARAGRAPHS.contains(&name.0) {
                        article.depth += 1;
                        article.paragraphs.push(String::new());
                    }
                }
                Event::End(tag) if tag.name().0 == root => return Ok(article),
                Event::End(tag) if PARAGRAPHS.contains(&tag.name().0) => {
                    article.depth = article.depth.saturating_sub(1);
                    article.paragraphs.push(String::new());
                }
                Event::Text(text) => article.add(&text),
                Event::CData(text) => article.add(&text),
                // An entity that only the DTD defines stays as it is written.
                Event::GeneralRef(name) => {
                    let written = format!("&{};", &*name);
                    article.add(&unescape(&written).unwrap_or(written.as_str().into()));
                }
                Event::Eof => {
                    return Err(
                        quick_xml::errors::IllFormedError::MissingEndTag(root.into()).into()
                    );
                }
                _ => {}
            }
        }
    }

    fn add(&mut self, text: &str) {
        if let Some(paragraph) = self.paragraphs.last_mut().filter(|_| self.depth > 0) {
            *paragraph += text;
        }
    }

    fn into_parsed(self, default_id: String) -> Result<Parsed, ReadError> {
        let lines =
            self.paragraphs.iter().map(|it| Vec::from_iter(it.split_whitespace()).join(" "));
        let text = Vec::from_iter(lines.filter(|line| !line.is_empty())).join("\n\n");
        if text.is_empty() {
            return Err("the article has no title and no text".into());
        }
        Ok(Parsed::new(Document::new(self.pmid.unwrap_or(default_id), text)?, Notices::default()))
    }
}
