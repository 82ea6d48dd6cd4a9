//! A stream that can be read again from its start, once its format is known.

use std::cell::RefCell;
use std::io::{self, BufRead, Cursor, Read};
use std::rc::Rc;

/// Its clones share one position.
#[derive(Clone)]
pub struct Rewindable<'a>(Rc<RefCell<State<'a>>>);

struct State<'a> {
    rest: Box<dyn BufRead + 'a>,
    /// What has been read, while that is still kept.
    seen: Option<Vec<u8>>,
}

impl<'a> Rewindable<'a> {
    pub fn new(rest: Box<dyn BufRead + 'a>) -> Self {
        Self(Rc::new(RefCell::new(State { rest, seen: Some(Vec::new()) })))
    }

    /// The whole stream. The clones then give nothing more.
    pub fn rewind(self) -> Box<dyn BufRead + 'a> {
        let State { rest, seen } =
            self.0.replace(State { rest: Box::new(io::empty()), seen: None });
        Box::new(Cursor::new(seen.unwrap_or_default()).chain(rest))
    }

    /// Stops keeping what is read.
    pub fn forget(self) {
        self.0.borrow_mut().seen = None;
    }
}

impl Read for Rewindable<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let State { rest, seen } = &mut *self.0.borrow_mut();
        let count = rest.read(out)?;
        if let Some(seen) = seen {
            seen.extend(&out[..count]);
        }
        Ok(count)
    }
}
