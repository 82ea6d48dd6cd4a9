//! Web pages, PDF, Word, Excel and e-mail.

mod files;

use std::io::Write;

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use ncdre_document::{Document, Field, Prose};
use ncdre_formats::{Format, FormatInfo, Notices, ReadOptions, Writer};

use files::*;

/// The documents of a file, and all the notices about them.
#[track_caller]
fn read(name: &str, contents: impl AsRef<[u8]>) -> (Vec<Document>, String) {
    let (mut documents, mut notices) = (Vec::new(), Notices::default());
    for record in ncdre_readers::read(name, contents.as_ref(), &ReadOptions::default()) {
        let parsed = record.unwrap_or_else(|error| panic!("{name}: {error}"));
        documents.push(parsed.document);
        notices.merge(parsed.notices, "");
    }
    (documents, notices.list().into_iter().map(|notice| notice.message + "\n").collect())
}

#[track_caller]
fn prose(name: &str, contents: impl AsRef<[u8]>) -> String {
    Prose::of(&read(name, contents).0[0]).text().to_owned()
}

#[track_caller]
fn assert_refused(name: &str, contents: impl AsRef<[u8]>, cause: &str) {
    let mut records = ncdre_readers::read(name, contents.as_ref(), &ReadOptions::default());
    let error = records.find_map(Result::err).expect("it should be refused").to_string();
    assert!(error.contains(cause), "{name}: {cause:?} is not in: {error}");
}

fn fields(document: &Document) -> Vec<String> {
    document.fields.iter().map(|field| format!("{}={}", field.name, field.text())).collect()
}

#[test]
fn one_text_reads_the_same_in_every_format_also_gzipped_or_with_no_name() {
    for (name, bytes) in story_in_each_format() {
        assert_eq!(prose(name, &bytes), STORY.join("\n"), "{name}");
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        packed.write_all(&bytes).unwrap();
        assert_eq!(prose(&format!("{name}.gz"), packed.finish().unwrap()), STORY.join("\n"));
        let format =
            FormatInfo::of_file(name).filter(|it| ["docx", "xlsx", "mhtml"].contains(&it.name));
        let options = ReadOptions { format, ..ReadOptions::default() };
        let unnamed = ncdre_readers::read("stdin", &bytes[..], &options).next().unwrap().unwrap();
        assert_eq!(Prose::of(&unnamed.document).text(), STORY.join("\n"), "{name}");
    }
}

#[test]
fn a_web_page_is_read_in_its_encoding_and_our_report_is_refused() {
    let page = web_page(&format!("<p>{}</p>", STORY[0]));
    let latin1 = |page: &str| Vec::from_iter(page.chars().map(|it| it as u8));
    let declaring = page.replace("<head>", "<head><meta charset='windows-1252'>");
    let utf16 = format!("\u{feff}{page}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [latin1(&declaring), declaring.into_bytes(), utf16] {
        assert_eq!(prose("a.htm", bytes), STORY[0]);
    }
    assert_eq!(fields(&read("a.html", &page).0[0])[0], "title=A chemist");
    assert_eq!(prose("a.html", "<p>Mira <b>left</b>.</p>"), "Mira left.");
    assert_refused("a.html", latin1(&page), "--encoding");
    assert_refused("a.html", "<html><body><script>draw()</script></body></html>", "no article");
    assert_refused("a.html", Writer::new(Format::Html).opening(), "a report of facts");
}

#[test]
fn a_pdf_joins_broken_words_and_says_what_it_cannot_read() {
    let lines = "The pre- and post-war work of Jean-\nPaul Roy, who was a co-\nfounder, went to";
    assert_eq!(
        prose("a.pdf", pdf(&[&page_of(lines), &page_of("the museum.")], "")),
        "The pre- and post-war work of Jean-Paul Roy, who was a co-founder, went to the museum."
    );
    let scan = "612 0 0 792 0 0 cm /I Do";
    assert_refused("a.pdf", pdf(&[scan], ""), "a scan");
    let (_, notices) = read("a.pdf", pdf(&[&page_of("Mira left."), scan], ""));
    assert_eq!(notices, "left out 1 page with images and no text layer (page 2)\n");
    let key = "00".repeat(32);
    let lock = format!("/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{key}>/U<{key}>>>");
    assert_refused("a.pdf", pdf(&[&page_of("Mira left.")], &lock), "encrypted");
}

#[test]
fn a_word_document_gives_its_tables_and_not_what_was_deleted() {
    let deleted = "<w:del><w:r><w:delText>York</w:delText></w:r></w:del>";
    let cell = |text| format!("<w:tc><w:p>{}</w:p></w:tc>", run(text));
    let body = format!(
        "<w:p>{}{deleted}<w:ins>{}</w:ins></w:p><w:tbl><w:tr>{}{}</w:tr></w:tbl>",
        run("Mira left "),
        run("Leeds &amp; Hull."),
        cell("Born"),
        cell("1961")
    );
    assert_eq!(read("a.docx", docx(&body)).0[0].text, "Mira left Leeds & Hull.\n\nBorn\t1961");
    assert_refused("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1", "encrypted");
}

#[test]
fn a_sheet_is_read_as_its_csv_would_be() {
    let table: [&[&str]; 4] = [
        &["Our stories"],
        &["ID", "story", "day"],
        &["k1", "Mira left Leeds today."],
        &["", "It rained all day."],
    ];
    let sheet =
        rows(&table).replace("today.</t></is></c>", "today.</t></is></c><c s='1'><v>44319</v></c>");
    let csv =
        "Our stories,,\nID,story,day\nk1,Mira left Leeds today.,2021-05-03\n,It rained all day.,\n";
    assert_eq!(read("a.xlsx", xlsx(&[("One", "visible", &sheet)])).0, read("a.csv", csv).0);

    let sums = rows(&[&["year", "sum"], &["2020", "4"]]);
    let sheets = [
        ("A", "visible", &*sheet),
        ("B", "hidden", &sheet),
        ("C", "visible", &sums),
        ("D", "visible", &sheet),
    ];
    let (documents, notices) = read("a.xlsx", xlsx(&sheets));
    assert_eq!(Vec::from_iter(documents.iter().map(|it| &it.id)), ["k1", "A:2", "k1", "D:2"]);
    assert_eq!(documents[3].fields.last(), Some(&Field::from_text("sheet", "D")));
    assert!(notices.contains("left out 2 hidden sheets"), "{notices}");
}

#[test]
fn a_message_shows_who_writes_and_a_bad_one_costs_only_itself() {
    let message = "From: =?utf-8?Q?Zo=C3=AB_Hart?= <z@example.com>\nTo: t@example.com\nSubject: News\n\
        Date: Mon, 3 May 2021 10:00:00 +0200\nContent-Type: multipart/mixed; boundary=b\n\n\
        --b\nContent-Type: text/html\nContent-Transfer-Encoding: base64\n\n\
        PGRpdj5IaTwvZGl2PjxkaXY+SSBsZWZ0LjwvZGl2Pg==\n\
        --b\nContent-Disposition: attachment; filename=cv.txt\n\nSecret\n--b--\n";
    let (documents, notices) = read("a.eml", message);
    assert_eq!(
        documents[0].text,
        "From: Zoë Hart <z@example.com>\nTo: t@example.com\nDate: 2021-05-03\nSubject: News\n\nHi\n\nI left."
    );
    assert_eq!(
        fields(&documents[0]),
        ["subject=News", "from=Zoë Hart <z@example.com>", "date=2021-05-03T10:00:00+02:00"]
    );
    assert_eq!(notices, "left out 1 attachment (\"cv.txt\")\n");

    let mbox = format!("From a\n{message}\nFrom b\n\nFrom c\nSubject: Hi\n\n>From Leeds.\n");
    let records =
        Vec::from_iter(ncdre_readers::read("a.mbox", mbox.as_bytes(), &Default::default()));
    assert!(records[1].as_ref().unwrap_err().to_string().starts_with("document 2: "));
    let last = &records[2].as_ref().unwrap().document;
    assert_eq!([&last.id, &last.text], ["3", "Subject: Hi\n\nFrom Leeds."]);
}

#[test]
fn what_is_nested_too_deep_or_unpacks_too_large_is_refused() {
    let deflated = |data: &[u8]| {
        let mut packed = ZlibEncoder::new(Vec::new(), Compression::fast());
        packed.write_all(data).unwrap();
        pdf_of_streams(&[("/Filter/FlateDecode", &packed.finish().unwrap())], "")
    };
    let brackets = "[".repeat(1_000_000);
    assert_refused("a.pdf", pdf(&[], &format!("/A{brackets}")), "nested deeper");
    assert_refused("a.pdf", deflated(brackets.as_bytes()), "nested deeper");
    assert_refused("a.pdf", deflated(&vec![b' '; 33 << 20]), "limit of 32 MiB");
    // Here each page's stream, objects 6, 8 and so on, is also a form that draws the next one twice.
    let form = |next: usize| format!("/Subtype/Form/Resources<</XObject<</X {next} 0 R>>>>");
    let forms = Vec::from_iter((0..30).map(|at| form(8 + 2 * at)));
    let mut pages = Vec::from_iter(forms.iter().map(|keys| (&keys[..], &b"/X Do /X Do"[..])));
    pages.push(("/Subtype/Form", b""));
    let doubling = String::from_utf8(pdf_of_streams(&pages, "")).unwrap().replace("/I 4", "/X 6");
    assert_refused("a.pdf", doubling, "a page is over the limit");
    assert_refused("a.html", "<div>".repeat(100_000), "nested deeper");
    let reopened = String::from_iter((0..200).map(|id| format!("<b id={id}>")));
    assert_refused("a.html", format!("<p>{reopened}{}", "<p>x".repeat(100_000)), "nodes");
    assert_refused("a.docx", docx(&"<w:tbl><w:tr><w:tc>".repeat(10_000)), "nested deeper");
    assert_refused("a.eml", "Content-Type: message/rfc822\n\n".repeat(100_000), "1000 parts");
    let far = "<row r='1048576'><c r='XFD1048576'><v>1</v></c></row>";
    assert_refused("a.xlsx", xlsx(&[("A", "visible", far)]), "1000 columns");
    for (size, cause) in [(1_u32 << 30, "limit of 256 MiB"), (1, "damaged")] {
        let mut archive = docx("<w:p/>");
        let entry = archive.windows(4).position(|it| it == b"PK\x01\x02").unwrap();
        archive[entry + 24..][..4].copy_from_slice(&size.to_le_bytes());
        assert_refused("a.docx", archive, cause);
    }
}

#[test]
fn a_file_that_is_cut_short_gives_a_document_or_an_error() {
    let mut random = fastrand::Rng::with_seed(1);
    for (name, bytes) in story_in_each_format() {
        for _ in 0..8 {
            let cut = &bytes[..random.usize(..bytes.len())];
            let first = ncdre_readers::read(name, cut, &ReadOptions::default()).next();
            assert!(first.is_some(), "{name} gave nothing at {} bytes", cut.len());
        }
    }
}
