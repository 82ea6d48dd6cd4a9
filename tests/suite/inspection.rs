//! Looking inside the I-Decoder, and asking what if.

use ncdre_document::{Explanation, Inside, Node, Span};
use ncdre_kernels::Kernels;
use ncdre_kernels::backend::{Cpu, PlainCpu};
use ncdre_model::{ClueForm, ModelFile, Precision};
use ncdre_pipeline::{Options, Pipeline, Reading};
use pollster::block_on;

use crate::support::*;

fn read<B: Kernels>() -> (Pipeline<B>, Reading) {
    read_with(tiny_model(ClueForm::Normalised))
}

fn read_with<B: Kernels>(mut file: ModelFile) -> (Pipeline<B>, Reading) {
    file.tokenizer = file.tokenizer.replace("[PAD]", "[MASK]");
    let extractor = Pipeline::new(file, Precision::F32, &Default::default()).unwrap();
    let reading =
        block_on(extractor.read(parity_documents().remove(0), Default::default(), |_| ())).unwrap();
    (extractor, reading)
}

fn inside<B: Kernels>() -> Inside {
    let (extractor, mut reading) = read::<B>();
    block_on(extractor.look_inside(&mut reading, [1, 0], None)).unwrap().unwrap()
}

fn scores(explanation: Explanation) -> Vec<f32> {
    explanation.scores.iter().map(|scored| scored.score).collect()
}

#[test]
fn each_head_attends_along_its_own_edges_and_padding_changes_nothing() {
    let (plain, inside, text) =
        (inside::<PlainCpu>(), inside::<Cpu>(), &parity_documents()[0].text);
    let names = inside.nodes.iter().map(|node| match node {
        Node::Mention { span, .. } | Node::Sentence { span, .. } => span.of(text),
        Node::Document => "",
    });
    let sentences =
        ["Ada Berg founded the Oslo Museum .", "It opened in spring .", "Berg lives in Oslo ."];
    assert_eq!(
        Vec::from_iter(names),
        [&["Ada Berg", "Oslo", "Oslo Museum", "Berg", "Oslo"][..], &sentences, &[""]].concat()
    );
    assert_eq!(inside.graphs[0].edges, [[0, 3], [1, 4]]);

    let count = inside.nodes.len();
    assert_eq!(inside.sm_msa.len(), 2 * 6 * count * count);
    for (index, weight) in inside.sm_msa.iter().enumerate() {
        let (head, a, b) = (index / count / count % 6, index / count % count, index % count);
        assert_eq!(
            *weight > 0.0,
            a == b || inside.graphs[head].edges.contains(&[a.min(b), a.max(b)])
        );
    }
    let sums: Vec<f32> =
        inside.c_msa.chunks(inside.words.len()).map(|row| row.iter().sum()).collect();
    assert_close("sums", &sums, &vec![1.0; 2 * 6 * count], 1e-5);
    assert_close("SM-MSA", &plain.sm_msa, &inside.sm_msa, 1e-4);
    assert_close("C-MSA", &plain.c_msa, &inside.c_msa, 1e-4);
}

#[test]
fn masking_a_word_moves_the_scores_and_leaves_the_reading_alone() {
    let (extractor, mut reading) = read::<Cpu>();
    let mut masking = |hidden: &[Span]| {
        scores(block_on(extractor.what_if(&mut reading, [1, 0], None, hidden)).unwrap())
    };
    let (none, founded, part_of_it) =
        (masking(&[]), masking(&[Span::new(9, 16)]), masking(&[Span::new(10, 11)]));
    assert_ne!(founded, none);
    assert_eq!(founded, part_of_it);
    assert_eq!(scores(block_on(extractor.explain(&mut reading, [1, 0], None)).unwrap()), none);
}

#[test]
fn a_pair_of_types_that_is_not_scored_keeps_its_heatmap() {
    let (open, mut reading) = read::<Cpu>();
    let words = block_on(open.explain(&mut reading, [1, 0], None)).unwrap().words;

    let mut file = tiny_model(ClueForm::Normalised);
    file.config.type_pairs = Some([[0, 0]].into());
    let (closed, mut reading) = read_with::<Cpu>(file);
    let explained = block_on(closed.explain(&mut reading, [1, 0], None)).unwrap();
    assert_eq!((explained.scores.len(), &explained.words), (0, &words));
    assert_eq!(block_on(closed.what_if(&mut reading, [1, 0], None, &[])).unwrap(), explained);
}

#[test]
fn entities_of_unknown_types_can_be_passed_over() {
    let (extractor, _) = read::<Cpu>();
    let mut document = parity_documents().remove(0);
    document.entities.as_mut().unwrap()[0].kind = "Museum".into();
    let options = Options { threshold: 0.0, skip_unknown_types: true, ..Options::default() };
    let mut reading = block_on(extractor.extract(document.clone(), options, |_| ())).unwrap();
    assert_eq!(reading.document().entities, document.entities);
    assert_eq!(reading.document().facts.len(), 2 * 3);
    assert_eq!(block_on(extractor.explain(&mut reading, [1, 0], None)).unwrap().passage, None);
}

#[test]
fn a_corrected_document_is_read_as_if_nothing_had_come_before() {
    let (extractor, _) = read::<Cpu>();
    let options = Options { threshold: 0.0, ..Options::default() };
    for kind in ["ORG", "LOC"] {
        let mut document = parity_documents().remove(0);
        let earlier = block_on(extractor.extract(document.clone(), options, |_| ())).unwrap();
        document.entities.as_mut().unwrap()[0].kind = kind.into();
        let mut again = [block_on(extractor.read(document.clone(), options, |_| ())).unwrap()];
        again[0].reuse(earlier);
        block_on(extractor.find_facts(&mut again, options, &mut |_| ())).unwrap();
        let afresh = block_on(extractor.extract(document, options, |_| ()));
        assert_eq!(again[0].document(), afresh.unwrap().document());
    }
}
