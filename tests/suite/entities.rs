//! The rules for mentions and entities that hold whatever a model has learnt.

use ncdre_document::Document;
use ncdre_kernels::backend::Cpu;
use ncdre_model::Precision;
use ncdre_pipeline::Pipeline;
use pollster::block_on;

use crate::support::*;

/// The bundled model, with the first value of one bias replaced.
fn biased(name: &str, value: f32) -> Pipeline<Cpu> {
    let mut file = bundled_model();
    file.weights.get_mut(name).unwrap().as_mut_slice::<f32>().unwrap()[0] = value;
    Pipeline::new(file, Precision::Int8, &Default::default()).unwrap()
}

fn entities(extractor: &Pipeline<Cpu>, text: &str) -> Vec<Vec<String>> {
    let document = Document::new("text", text.to_owned()).unwrap();
    let document =
        block_on(extractor.read(document, Default::default(), |_| ())).unwrap().into_document();
    document.entities().iter().map(|entity| texts(&entity.mentions, &document)).collect()
}

#[test]
fn names_that_differ_in_a_word_stay_apart_however_eager_the_linker_is() {
    let eager = biased("linker.output.bias", 1e4);
    // Names that stand close together may be aliases, so only the model keeps those apart.
    let usual = Pipeline::new(bundled_model(), Precision::Int8, &Default::default()).unwrap();
    for (text, names) in [
        ("Anna Smith wrote @to John Smith.", ["Anna Smith", "John Smith"]),
        ("Anna Smith wrote @to John Paul Smith.", ["Anna Smith", "John Paul Smith"]),
        ("He fought in World War I and @again in World War II.", ["World War I", "World War II"]),
    ] {
        let far = text.replace('@', "then, with a heavy heart and little hope, ");
        assert_eq!(entities(&eager, &far), names.map(|name| [name]));
        assert_eq!(entities(&usual, &text.replace('@', "")), names.map(|name| [name]));
    }
    for (text, names) in [
        ("Daniel Smith, a painter, signs as Dan Smith.", ["Daniel Smith", "Dan Smith"]),
        (
            "She joined the United States Army, and U.S. Army doctors trained her.",
            ["United States Army", "U.S. Army"],
        ),
    ] {
        assert_eq!(entities(&eager, text), [names]);
    }
}

#[test]
fn no_name_ends_in_a_joining_word_however_eager_the_tagger_is() {
    let eager = biased("tagger.tags.bias", -1e4);
    let text = "She was born in Oslo and joined the Parliament of Norway, which she spoke of";
    let names = entities(&eager, text).concat();
    assert!(names.iter().any(|name| name.contains("Parliament of Norway")), "{names:?}");
    for name in names {
        assert!(!["in", "and", "the", "of"].contains(&name.rsplit(' ').next().unwrap()), "{name}");
    }
}

#[test]
fn no_name_ends_in_a_separator_however_eager_the_tagger_is() {
    let eager = biased("tagger.tags.bias", -1e4);
    let text = "Ben Oduya - ben@tarn.example\nIda Moe | ida@tarn.example\nLi Wen: li@tarn.example";
    assert_eq!(entities(&eager, text).concat(), ["Ben Oduya", "Ida Moe", "Li Wen"]);
}
