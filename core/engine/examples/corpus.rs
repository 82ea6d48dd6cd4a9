//! Streams a corpus from standard input, in any format that is read, and prints its facts as CSV.

use ncdre_engine::formats::{self, Format, Writer};
use ncdre_engine::{Extractor, Options};

fn main() -> ncdre_engine::Result<()> {
    let (extractor, mut writer) = (Extractor::bundled()?, Writer::new(Format::Csv));
    let records = formats::read("stdin", std::io::stdin(), &Default::default());
    let readable =
        records.filter_map(|record| record.inspect_err(|error| eprintln!("{error}")).ok());
    print!("{}", writer.opening());
    for result in extractor.extract_many(readable.map(|parsed| parsed.document), Options::default())
    {
        match result {
            Ok(document) => print!("{}", writer.document(&document)),
            Err(error) => eprintln!("{error}"),
        }
    }
    print!("{}", writer.closing());
    Ok(())
}
