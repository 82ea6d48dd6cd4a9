//! `ncdre explain`.

use std::fmt::Write;

use anstyle::{RgbColor, Style};
use anyhow::{Context, Error, Result, ensure};
use ncdre_document::{Document, Explanation, OffsetUnit, WeightedWord};
use ncdre_engine::{Model, Options, find_entity};
use ncdre_formats::heatmap::{ARROW, Heatmap};
use ncdre_formats::json;

use crate::args::{ExplainArgs, ExplainFormat};
use crate::input::Inputs;
use crate::model;
use crate::output::Output;
use crate::terminal::{self, language_notice, plain, table};

/// Starts the line of a sentence that is evidence.
const EVIDENCE: &str = "\n> ";
const LISTED_CLUES: usize = 8;

pub fn run(args: &ExplainArgs) -> Result<()> {
    let format = args.format()?;
    let inputs = Inputs::find(&args.input)?;
    let mut items = inputs.clone().items();
    let mut failure = None;
    // With --id, a bad document matters only if the wanted one is not found.
    let wanted = items.find_map(|item| match (item.document, &args.id) {
        (Err(error), Some(_)) => failure.replace(error).and(None),
        (Ok(document), Some(id)) if document.id != *id => None,
        (document, _) => {
            terminal::list(&item.notices);
            Some(document)
        }
    });
    let document = wanted.or(failure.map(Err)).context("the input holds no such document")??;
    ensure!(
        args.id.is_some() || items.next().is_none(),
        "the input holds several documents: choose one with --id, such as --id {:?}",
        document.id
    );
    let document = if args.engine.find_entities { document.raw() } else { document };
    if let Some(notice) = language_notice(&document) {
        terminal::notice(&notice);
    }
    let mut output = Output::open(args.output.as_deref(), &inputs, args.force)?;
    ensure!(
        document.entities.as_ref().is_none_or(|entities| !entities.is_empty()),
        "the input gave no entities: --find-entities finds them"
    );
    let (extractor, mut device) =
        model::start(Model::open_or_bundled(args.engine.model.as_deref())?, &args.engine)?;
    let mut reading = extractor.read(document, Options::default())?;
    let entity = |name| find_entity(reading.document(), name).map_err(Error::msg);
    let pair = [entity(&args.head)?, entity(&args.tail)?];
    let explanation = extractor.explain(&mut reading, pair, None)?;
    device.news(&extractor).inspect(|news| terminal::notice(news));
    let document = reading.document();
    let heatmap = || Heatmap::new(document, &explanation, None);
    match format {
        ExplainFormat::Json => output.write(
            &(json::write_explanation(&explanation, &document.text, OffsetUnit::CodePoints) + "\n"),
        ),
        ExplainFormat::Html => output.write(&heatmap().to_html()),
        ExplainFormat::Svg => output.write(&heatmap().to_svg()),
        ExplainFormat::Terminal => {
            output.write_styled(&for_terminal(document, &explanation, output.has_colour())?)
        }
    }?;
    output.finish()
}

/// Whether `start` is that of an explanation for a terminal, which has two lines if it has no heatmap.
pub fn is_for_terminal(start: &str) -> bool {
    start.lines().next().is_some_and(|pair| pair.contains(ARROW))
        && (start.contains(EVIDENCE) || start.lines().count() == 2)
}

fn for_terminal(document: &Document, explanation: &Explanation, colour: bool) -> Result<String> {
    let heatmap = Heatmap::new(document, explanation, None);
    let mut text = format!("{}\n{}\n", plain(&heatmap.pair), plain(&heatmap.verdict));
    for sentence in &heatmap.sentences {
        text += if sentence.is_evidence { EVIDENCE } else { "\n  " };
        for cell in &sentence.cells {
            let mut style =
                if colour && cell.in_pair { Style::new().bold().underline() } else { Style::new() };
            if colour {
                let [red, green, blue] = cell.colour;
                style = RgbColor(0, 0, 0).on(RgbColor(red, green, blue)) | style.get_effects();
            }
            let (on, off) = (style.render(), style.render_reset());
            write!(
                text,
                "{on}{}{}{off}",
                if cell.follows_space { " " } else { "" },
                plain(cell.text)
            )?;
        }
    }
    if !heatmap.sentences.is_empty() {
        let clues = WeightedWord::top_clues(&explanation.words, &document.text, LISTED_CLUES);
        let rows = (clues.iter())
            .map(|clue| [clue.span.of(&document.text).to_owned(), format!("{:.3}", clue.weight)]);
        let table = table([["CLUE", "WEIGHT"].map(String::from)].into_iter().chain(rows));
        write!(text, "\n\n> marks the evidence.\n\n{table}")?;
    }
    Ok(text)
}
