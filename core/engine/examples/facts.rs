//! Prints the facts of a text: `cargo run --release --example facts -- 'Ada Berg lives in Oslo.'`

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let text = std::env::args().nth(1).ok_or("give a text")?;
    let document = ncdre_engine::Extractor::bundled()?.extract(text)?;
    for fact in document.distinct_facts() {
        let [head, tail] = [fact.head, fact.tail].map(|index| &document.entities()[index].name);
        println!("{head} | {} | {tail}", fact.relation.label);
    }
    Ok(())
}
