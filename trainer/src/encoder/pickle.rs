//! As much of Python's pickle as `torch.save` uses for a state dict. Nothing in it is run.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result, bail};

#[derive(Clone)]
pub enum Object {
    Number(usize),
    /// A string, or a class's "module name".
    Text(Rc<str>),
    /// A tuple, a list, a dict's `(key, value)` tuples, or the arguments that rebuild a tensor.
    Items(Rc<Vec<Object>>),
    Other,
}

use Object::{Items, Number, Other, Text};

#[derive(Default)]
struct Machine {
    stack: Vec<Object>,
    /// The height of the stack at each open MARK opcode.
    marks: Vec<usize>,
    memo: HashMap<usize, Object>,
}

/// Reads the pickle at the start of `bytes`, and advances `bytes` past it.
pub fn read(bytes: &mut &[u8]) -> Result<Object> {
    let mut machine = Machine::default();
    loop {
        match take(bytes, 1)?[0] {
            b'.' => return machine.pop(),
            code => {
                let result = machine.execute(code, bytes)?;
                machine.stack.extend(result);
            }
        }
    }
}

pub fn take<'a>(bytes: &mut &'a [u8], count: usize) -> Result<&'a [u8]> {
    bytes.split_off(..count).context("it is truncated")
}

/// Reads a little-endian integer of `width` bytes.
pub fn number(bytes: &mut &[u8], width: usize) -> Result<usize> {
    Ok(take(bytes, width)?.iter().rfold(0, |high, &low| high << 8 | usize::from(low)))
}

fn text(bytes: &mut &[u8], length: usize) -> Result<Object> {
    Ok(Text(String::from_utf8_lossy(take(bytes, length)?).into()))
}

impl Machine {
    /// Executes one opcode, and returns what it pushes. Python's `pickletools` lists the opcodes.
    fn execute(&mut self, code: u8, bytes: &mut &[u8]) -> Result<Option<Object>> {
        let width = match code {
            b'K' | b'U' | b'q' | b'h' | 0x80 | 0x8a => 1,
            b'M' => 2,
            b'J' | b'X' | b'T' | b'r' | b'j' => 4,
            b'G' => 8,
            _ => 0,
        };
        let argument = number(bytes, width)?;
        Ok(Some(match code {
            b'K' | b'M' | b'J' => Number(argument),
            0x8a => Number(number(bytes, argument)?),
            b'U' | b'X' | b'T' => text(bytes, argument)?,
            b'N' | b'G' | 0x88 | 0x89 => Other,
            b'c' => {
                let lines = bytes.split_inclusive(|&byte| byte == b'\n').take(2);
                let length = lines.map(<[u8]>::len).sum();
                Text(String::from_utf8_lossy(take(bytes, length)?).trim().replace('\n', " ").into())
            }
            b')' | b']' | b'}' => Items(Rc::default()),
            b't' => Items(self.since_mark()?.into()),
            0x85..=0x87 => Items(self.last(usize::from(code - 0x84))?.into()),
            b'a' | b'e' | b's' | b'u' => self.add_items(code)?,
            b'R' => match &self.last(2)?[..] {
                [Text(name), arguments] if name.contains(" _rebuild_tensor") => arguments.clone(),
                // An `OrderedDict` or a `Parameter` is represented by its first argument.
                [_, Items(arguments)] => arguments.first().cloned().unwrap_or(Items(Rc::default())),
                _ => Other,
            },
            b'b' => self.last(2)?.swap_remove(0),
            b'q' | b'r' => {
                let top = self.pop()?;
                self.memo.insert(argument, top.clone());
                top
            }
            b'h' | b'j' => self.memo.get(&argument).context("it is damaged")?.clone(),
            b'(' => {
                self.marks.push(self.stack.len());
                return Ok(None);
            }
            // PROTO is ignored. BINPERSID leaves a storage's tuple on the stack to stand for it.
            0x80 | b'Q' => return Ok(None),
            _ => bail!("it is not a state dict as torch.save writes one"),
        }))
    }

    fn add_items(&mut self, code: u8) -> Result<Object> {
        let mut added = match code {
            b'a' => self.last(1)?,
            b's' => self.last(2)?,
            _ => self.since_mark()?,
        };
        if matches!(code, b's' | b'u') {
            added = added.chunks(2).map(|entry| Items(entry.to_vec().into())).collect();
        }
        let Items(mut items) = self.pop()? else { bail!("it is damaged") };
        Rc::make_mut(&mut items).extend(added);
        Ok(Items(items))
    }

    fn pop(&mut self) -> Result<Object> {
        self.stack.pop().context("it is damaged")
    }

    fn last(&mut self, count: usize) -> Result<Vec<Object>> {
        let start = self.stack.len().checked_sub(count).context("it is damaged")?;
        Ok(self.stack.split_off(start))
    }

    fn since_mark(&mut self) -> Result<Vec<Object>> {
        let mark = self.marks.pop().context("it is damaged")?;
        self.last(self.stack.len().saturating_sub(mark))
    }
}
