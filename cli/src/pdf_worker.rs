//! Reads each PDF in a process of its own. The parser recurses in many ways that a file can steer,
//! and a stack overflow cannot be caught, so it would end the whole run.
//!
//! The worker is this program with one argument. It takes the file on standard input, and prints a
//! line of notices and then the document, both as JSON.

use std::io::{self, BufRead, ErrorKind, Write};
use std::process::{Command, ExitCode, Stdio};

use ncdre_document::OffsetUnit;
use ncdre_formats::{Media, Notices, Parsed, Record, json};

pub const ARGUMENT: &str = "--pdf-worker";
/// The worker's status when it refuses a file, and has printed the reason in place of the document.
const REFUSED: u8 = 3;

/// The document of the PDF in `bytes`, with `name` as its id.
pub fn read(name: &str, mut bytes: impl BufRead) -> Record {
    let start = || {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(ARGUMENT).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        command.spawn()
    };
    let mut worker = start().map_err(|error| format!("cannot start the PDF parser: {error}"))?;
    let sent = io::copy(&mut bytes, &mut worker.stdin.take().expect("its input is piped"));
    let output = worker.wait_with_output()?;
    // The worker stops reading a file that is over the limit.
    if let Some(error) = sent.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
        return Err(error.into());
    }
    let answer = String::from_utf8_lossy(&output.stdout);
    match answer.split_once('\n') {
        Some((notices, document)) if output.status.success() => {
            let mut document = json::read_document(document, OffsetUnit::Bytes)?;
            document.id = name.to_owned();
            Ok(Parsed::new(document, Notices::from_json(notices)?))
        }
        _ if output.status.code() == Some(REFUSED.into()) => Err(answer.into_owned().into()),
        _ => Err(format!(
            "its parser crashed, so it may be damaged or nested too deep ({})",
            output.status
        )
        .into()),
    }
}

/// The worker's whole life.
pub fn serve() -> ExitCode {
    let bytes = Box::new(io::stdin().lock());
    let record = ncdre_readers::read_media(Media::Pdf, "pdf", bytes, &Default::default()).next();
    let (answer, status) = match record.expect("a PDF gives a document or an error") {
        Ok(Parsed { document, notices, .. }) => {
            let document = json::write_document(&document, OffsetUnit::Bytes);
            (format!("{}\n{document}\n", notices.to_json()), 0)
        }
        Err(error) => (error.to_string(), REFUSED),
    };
    let mut out = io::stdout();
    let written = out.write_all(answer.as_bytes()).and_then(|()| out.flush());
    written.map_or(ExitCode::FAILURE, |()| status.into())
}
