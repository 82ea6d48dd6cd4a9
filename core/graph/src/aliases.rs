//! A person's decisions about which entities are one thing.

use std::collections::HashMap;

use ncdre_document::Document;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::error::{Error, Result};
use crate::names;

/// A line of an alias file. It is one node, which is never merged with that of another line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Alias {
    /// The node's name. If `entities` is empty, the line takes every entity of this name.
    pub name: String,
    /// The node's type. Names then take only entities of this type.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub kind: Option<String>,
    /// The node's identifier in a database.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub id: Option<String>,
    /// Further names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<String>>", optional)]
    pub aliases: Vec<String>,
    /// The entities that the line takes, in place of those that have its names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<AliasEntity>>", optional)]
    pub entities: Vec<AliasEntity>,
    /// This is ignored, so that a node's line in a graph is also a line of an alias file.
    #[serde(default, skip_serializing)]
    #[ts(skip)]
    pub node: Option<String>,
}

/// An entity of one document, by its index, by its name, or by both.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct AliasEntity {
    /// The document's id.
    pub document: String,
    /// An index into the document's entities. It is ignored if that entity is not called `name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub entity: Option<usize>,
    /// The entity's name, or one of its mentions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub name: Option<String>,
}

/// The lines of an alias file, which overrule every other way of merging.
#[derive(Clone, Debug, Default)]
pub struct Aliases {
    pub(crate) lines: Vec<Alias>,
    /// Indices into `lines`, by the key of a name and the type that it is limited to.
    by_name: HashMap<(String, Option<String>), usize>,
    by_document: HashMap<String, Vec<(AliasEntity, usize)>>,
}

impl Aliases {
    /// Reads JSON Lines, with one [`Alias`] a line.
    ///
    /// ```
    /// let aliases = ncdre_graph::Aliases::parse(r#"{"name": "Meta", "aliases": ["Facebook"]}"#)?;
    /// let options = ncdre_graph::Options { aliases, ..Default::default() };
    /// # Ok::<(), ncdre_graph::Error>(())
    /// ```
    pub fn parse(text: &str) -> Result<Self> {
        let mut aliases = Self::default();
        let lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
        for (json, line) in lines.filter(|(json, _)| !json.trim().is_empty()) {
            let alias = match serde_json::from_str(json) {
                _ if !json.trim_start().starts_with('{') => {
                    Err(r#"write each line as {"name": "…", "aliases": ["…"]}"#.to_owned())
                }
                parsed => parsed.map_err(|error| error.to_string().replace("line 1 ", "")),
            };
            alias
                .and_then(|it| aliases.push(it))
                .map_err(|cause| Error::Aliases { line, cause })?;
        }
        Ok(aliases)
    }

    fn push(&mut self, alias: Alias) -> std::result::Result<(), String> {
        let index = self.lines.len();
        if alias.name.trim().is_empty() {
            return Err("the name is empty".to_owned());
        }
        for entity in &alias.entities {
            if entity.entity.is_none() && entity.name.is_none() {
                return Err(r#"each of the entities needs "entity" or "name""#.to_owned());
            }
            let listed = self.by_document.entry(entity.document.clone()).or_default();
            listed.push((entity.clone(), index));
        }
        let spellings = [&alias.name].into_iter().chain(&alias.aliases);
        for name in spellings.filter(|_| alias.entities.is_empty()) {
            let key = (names::plain_key(name), alias.kind.clone());
            if *self.by_name.entry(key).or_insert(index) != index {
                return Err(format!(
                    "an earlier line has the name {name:?} too: to tell two things of one name \
                     apart, list their entities"
                ));
            }
        }
        self.lines.push(alias);
        Ok(())
    }

    /// For each entity of `document`, the index of the line that takes it.
    pub(crate) fn of(&self, document: &Document) -> Vec<Option<usize>> {
        let entities = document.entities();
        let mut lines = vec![None; entities.len()];
        if !self.by_name.is_empty() {
            for (line, entity) in lines.iter_mut().zip(entities) {
                let key = names::plain_key(&entity.name);
                let by_name = |kind| self.by_name.get(&(key.clone(), kind)).copied();
                *line = by_name(Some(entity.kind.clone())).or_else(|| by_name(None));
            }
        }
        let Some(listed) = self.by_document.get(&document.id) else { return lines };
        let mut called = HashMap::<_, Vec<_>>::new();
        for (index, entity) in entities.iter().enumerate() {
            for spelling in names::spellings(entity, &document.text) {
                called.entry(spelling).or_default().push(index);
            }
        }
        for (AliasEntity { entity, name, .. }, line) in listed {
            let named = name.as_ref().map(|name| called.get(name).map_or(&[][..], Vec::as_slice));
            let taken = match named {
                Some(named) if entity.is_none_or(|it| named.binary_search(&it).is_err()) => named,
                _ => entity.as_slice(),
            };
            for &index in taken.iter().filter(|&&index| index < entities.len()) {
                lines[index] = Some(*line);
            }
        }
        lines
    }
}
