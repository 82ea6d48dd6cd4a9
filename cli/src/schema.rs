//! The relations that `--relation` and `--schema` ask for.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use ncdre_engine::{Definition, Schema, add_relations};
use ncdre_formats::{read_text, schema_file};

use crate::args::EngineArgs;
use crate::terminal;

/// The definitions for a model that has `own`, or `None` if all of its relations are wanted.
pub fn definitions(args: &EngineArgs, own: &Schema) -> Result<Option<Vec<Definition>>> {
    let mut definitions = match &args.schema {
        Some(path) => read(path, own).with_context(|| path.display().to_string())?,
        None => Vec::new(),
    };
    add_relations(&mut definitions, &args.relations, own);
    Ok(Some(definitions).filter(|definitions| !definitions.is_empty()))
}

/// Says which relations will give only suggestions.
pub fn warn_of_suggestions(definitions: &[Definition], own: &Schema) {
    for Definition { name, examples, .. } in definitions {
        if examples.is_empty() && own.meaning(name).is_none() {
            terminal::notice(&format!(
                "the model was not trained on {name:?}, so its facts are suggestions; examples in \
                 a --schema file make them better"
            ));
        }
    }
}

fn read(path: &Path, own: &Schema) -> Result<Vec<Definition>> {
    let text = read_text(File::open(path)?, None, schema_file::MAX_BYTES)?;
    Ok(schema_file::read(&text, &own.entity_types)?)
}
