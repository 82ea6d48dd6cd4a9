//! BioC's XML.

use std::iter;

use quick_xml::Reader;
use quick_xml::events::Event;
use quick_xml::name::QName;

use super::elements::Element;
use super::{Article, Infons};
use crate::input::Input;
use crate::markup::escape;
use crate::record::{Place, Record};

pub const OPENING: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
    <!DOCTYPE collection SYSTEM \"BioC.dtd\">\n\
    <collection><source>ncdre</source><date/><key/>\n";

pub fn read(input: Input) -> impl Iterator<Item = Record> {
    let mut reader = Reader::from_reader(input);
    let (mut number, mut ended) = (0, false);
    iter::from_fn(move || {
        while !ended {
            let (place, mut buffer) = (reader.get_mut().start_record(), Vec::new());
            let error = match reader.read_event_into(&mut buffer) {
                Ok(Event::Start(tag)) if tag.name() == QName("document") => {
                    match reader.read_text_into(QName("document"), &mut Vec::new()) {
                        Ok(inner) => {
                            number += 1;
                            let element = quick_xml::de::from_str(&format!(
                                "<document>{}</document>",
                                &*inner
                            ));
                            let document = element
                                .map_err(|error| error.to_string())
                                .and_then(|element: Element| element.into_article().read());
                            return Some(
                                Place { document: Some(number), ..place }.record(document),
                            );
                        }
                        Err(error) => Some(error),
                    }
                }
                Ok(Event::End(tag)) if tag.name() == QName("collection") => return None,
                Ok(Event::Empty(tag)) if tag.name() == QName("collection") => return None,
                Ok(Event::Eof) => None,
                Ok(_) => continue,
                Err(error) => Some(error),
            };
            ended = true;
            let input = reader.get_ref();
            return Some(Err(match error {
                Some(error) => input.xml_error(&error),
                None => input.place().error("the file ends before its collection does"),
            }));
        }
        None
    })
}

/// For an article as [`Article::new`] makes it, in the order of BioC's DTD.
pub fn write(article: &Article) -> String {
    let infons = |infons: &Infons| -> String {
        (infons.0.iter())
            .map(|(key, value)| format!("<infon key=\"{key}\">{}</infon>", escape(value)))
            .collect()
    };
    let text = |text: &Option<String>| {
        format!("<text>{}</text>", escape(text.as_deref().unwrap_or_default()))
    };
    let mut xml =
        format!("<document><id>{}</id>{}\n", escape(&article.id), infons(&article.infons));
    for passage in &article.passages {
        xml += &format!("<passage><offset>{}</offset>{}\n", passage.offset, text(&passage.text));
        for annotation in &passage.annotations {
            xml += &format!("<annotation id=\"{}\">{}", annotation.id, infons(&annotation.infons));
            for location in &annotation.locations {
                xml += &format!(
                    "<location offset=\"{}\" length=\"{}\"/>",
                    location.offset, location.length
                );
            }
            xml += &format!("{}</annotation>\n", text(&annotation.text));
        }
        xml += "</passage>\n";
    }
    for relation in &article.relations {
        xml += &format!("<relation id=\"{}\">{}", relation.id, infons(&relation.infons));
        for node in &relation.nodes {
            xml += &format!("<node refid=\"{}\" role=\"{}\"/>", node.refid, node.role);
        }
        xml += "</relation>\n";
    }
    xml + "</document>\n"
}
