//! Builds small files of each kind. The tests of the commands share this.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

pub const STORY: [&str; 2] = [
    "Mira Sjölund was born in Uppsala in 1961. She studied chemistry at the University of Leeds, and \
     stayed there for some years to teach the first courses on the subject.",
    "Sjölund later married Tomas Reed, who had founded Harbour Glass in Bristol.",
];

/// [`STORY`] in each format, with the name of its file.
pub fn story_in_each_format() -> [(&'static str, Vec<u8>); 8] {
    let [first, second] = STORY;
    let markup = format!("<p>{first}</p>\n<p>{second}</p>").replace('ö', "&ouml;");
    let page = web_page(&markup);
    let plain = STORY.join("\r\n\r\n").replace('ö', "=F6").replace("Uppsala", "Upp=\r\nsala");
    let mail = |kind: &str, body: &str| {
        format!(
            "MIME-Version: 1.0\r\nContent-Type: text/{kind}; charset=iso-8859-1\r\n\
             Content-Transfer-Encoding: quoted-printable\r\n\r\n{body}\r\n"
        )
    };
    let lines =
        first.replace("University of", "Univer-\nsity of").replace(" the first", "\nthe first");
    [
        ("a.html", page.clone().into()),
        ("a.mhtml", mail("html", &page.replace('=', "=3D")).into()),
        ("a.pdf", pdf(&[&page_of(&lines), &page_of(second)], "")),
        ("a.docx", docx(&STORY.map(|it| format!("<w:p>{}</w:p>", run(it))).concat())),
        ("a.xlsx", xlsx(&[("One", "visible", &rows(&[&["text"], &[&STORY.join("\n\n")]]))])),
        ("a.eml", mail("plain", &plain).into()),
        ("b.eml", mail("html", &markup).into()),
        ("a.mbox", format!("From a Mon May 3 10:00:00 2021\n{}", mail("plain", &plain)).into()),
    ]
}

pub fn web_page(article: &str) -> String {
    format!(
        "<!doctype html><html><head><title>A chemist</title><script>var user='Eva Lund'</script></head>\
         <body><nav><a href='/'>Home</a> <a href='/oslo'>Oslo Weather</a></nav>\
         <article>{article}</article><footer>Published by Kim Aas in Bergen</footer></body></html>"
    )
}

/// The operators that draw `lines`.
pub fn page_of(lines: &str) -> String {
    let shown = lines.lines().map(|line| format!("({}) Tj T*\n", line.replace('ö', r"\366")));
    format!("BT /F 10 Tf 12 TL 40 700 Td\n{}ET", String::from_iter(shown))
}

/// A PDF whose pages have the font `/F` and the image `/I`. `trailer` has more keys for its trailer.
pub fn pdf(pages: &[&str], trailer: &str) -> Vec<u8> {
    pdf_of_streams(&Vec::from_iter(pages.iter().map(|page| ("", page.as_bytes()))), trailer)
}

/// As [`pdf`], with more keys for each page's stream.
pub fn pdf_of_streams(pages: &[(&str, &[u8])], trailer: &str) -> Vec<u8> {
    let stream = |keys: &str, data: &[u8]| {
        [format!("<<{keys}/Length {}>>stream\n", data.len()).as_bytes(), data, b"\nendstream"]
            .concat()
    };
    let kids = String::from_iter((0..pages.len()).map(|at| format!("{} 0 R ", 5 + 2 * at)));
    let mut objects: Vec<Vec<u8>> = vec![
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        format!("<</Type/Pages/Kids[{kids}]/Count {}>>", pages.len()).into(),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>".into(),
        stream("/Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8", b"x"),
    ];
    for (keys, data) in pages {
        let resources = "/Resources<</Font<</F 3 0 R>>/XObject<</I 4 0 R>>>>";
        let contents = objects.len() + 2;
        let page = format!(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{resources}/Contents {contents} 0 R>>"
        );
        objects.extend([page.into(), stream(keys, data)]);
    }
    let (mut file, mut table) = (b"%PDF-1.4\n".to_vec(), String::from("0000000000 65535 f \n"));
    for (number, object) in (1..).zip(&objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file.extend([format!("{number} 0 obj\n").as_bytes(), object, b"\nendobj\n"].concat());
    }
    let (size, start) = (objects.len() + 1, file.len());
    let end = format!(
        "xref\n0 {size}\n{table}trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{start}\n%%EOF"
    );
    [file, end.into()].concat()
}

pub fn run(text: &str) -> String {
    format!("<w:r><w:t xml:space='preserve'>{text}</w:t></w:r>")
}

pub fn docx(body: &str) -> Vec<u8> {
    let namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
    let document =
        format!("<w:document xmlns:w='{namespace}'><w:body>{body}</w:body></w:document>");
    zipped(&[("word/document.xml".into(), document)])
}

/// The XML of a sheet's rows of strings.
pub fn rows(rows: &[&[&str]]) -> String {
    let cell = |text: &&str| format!("<c t='inlineStr'><is><t>{text}</t></is></c>");
    rows.iter()
        .map(|row| format!("<row>{}</row>", String::from_iter(row.iter().map(cell))))
        .collect()
}

/// A workbook of sheets, each with its name, its state and its rows. Style 1 is a date.
pub fn xlsx(sheets: &[(&str, &str, &str)]) -> Vec<u8> {
    let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: &str, to: &str, target: &str| {
        format!("<Relationship Id='{id}' Type='{kind}/{to}' Target='{target}'/>")
    };
    let (mut parts, mut listed, mut links) = (Vec::new(), String::new(), String::new());
    for (name, state, rows) in sheets {
        let path = format!("worksheets/{name}.xml");
        listed += &format!("<sheet name='{name}' state='{state}' r:id='{name}'/>");
        links += &link(name, "worksheet", &path);
        parts.push((
            format!("xl/{path}"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ));
    }
    let root = link("w", "officeDocument", "xl/workbook.xml");
    parts.extend([
        ("_rels/.rels".into(), format!("<Relationships>{root}</Relationships>")),
        (
            "xl/workbook.xml".into(),
            format!("<workbook xmlns:r='{kind}'><sheets>{listed}</sheets></workbook>"),
        ),
        ("xl/_rels/workbook.xml.rels".into(), format!("<Relationships>{links}</Relationships>")),
        (
            "xl/styles.xml".into(),
            "<styleSheet><cellXfs><xf numFmtId='0'/><xf numFmtId='14'/></cellXfs></styleSheet>"
                .into(),
        ),
    ]);
    zipped(&parts)
}

fn zipped(parts: &[(String, String)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in parts {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(contents.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
