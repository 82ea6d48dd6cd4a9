//! Blanks out the markup of Markdown, HTML and quoted e-mail.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use regex::Regex;

use super::pattern::regex;

/// Inline markup is overwritten with NUL, which cleaning later removes without leaving a space.
const ZERO_WIDTH: u8 = 0;
/// The HTML elements that need no closing tag. Any other counts only if the text closes it, since
/// `<Ann Lee>` has the form of a tag too.
const UNCLOSED: [&str; 9] = ["br", "hr", "img", "li", "p", "meta", "link", "input", "wbr"];
/// The HTML elements that may stand within a sentence.
const INLINE: [&str; 22] = [
    "a", "abbr", "b", "big", "cite", "code", "del", "em", "font", "i", "img", "ins", "mark", "q",
    "s", "small", "span", "strong", "sub", "sup", "time", "u",
];
/// The HTML elements whose content is not prose.
const NON_PROSE: [&str; 2] = ["script", "style"];

/// Matches the `>` prefix of quoted e-mail, and a line that underlines or divides.
static LINE_MARKUP: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?mR)^[ \t]*(?:>[> \t]*|[-=_*~`]{3,}[ \t]*$)"));
static CLOSING_TAG: LazyLock<Regex> = LazyLock::new(|| regex(r"</[A-Za-z][A-Za-z0-9-]*"));

/// The state of [`hide_markup`]: the source, and the copy of its bytes that is being overwritten.
struct Masker<'a> {
    source: &'a str,
    bytes: Vec<u8>,
    closed_elements: HashSet<String>,
    /// Where the script or style sheet that is still open began.
    non_prose_start: Option<usize>,
}

/// Overwrites the markup in `text` with white space or NUL, byte for byte, so that no offset moves.
pub fn hide_markup(text: &str) -> Cow<'_, str> {
    let may_have_markup =
        text.contains(['*', '_', '`', '[', '<', '|', '~']) || text.starts_with("---");
    if !may_have_markup && !LINE_MARKUP.is_match(text) {
        return Cow::Borrowed(text);
    }
    let closed_elements = CLOSING_TAG.find_iter(text).map(|tag| element(tag.as_str())).collect();
    let mut masker =
        Masker { source: text, bytes: text.into(), closed_elements, non_prose_start: None };
    masker.hide_markdown();
    for markup in LINE_MARKUP.find_iter(text) {
        masker.hide(markup.range(), b' ');
    }
    Cow::Owned(String::from_utf8(masker.bytes).expect("only whole characters were replaced"))
}

/// The text that a character reference such as `&ouml;` stands for. An unknown one stays as it is.
pub fn decode_reference(reference: &str) -> String {
    let text = |event| if let Event::Text(text) = event { Some(text.into_string()) } else { None };
    Parser::new(reference).filter_map(text).collect()
}

impl Masker<'_> {
    fn hide_markdown(&mut self) {
        let source = self.source;
        let mut options = Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TABLES;
        // Anywhere but at the start, text between two rules is prose.
        options.set(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS, source.starts_with("---"));
        // For each open element: whether the bytes between its children are markup, and where the
        // last child ended.
        let mut open: Vec<(bool, usize)> = Vec::new();
        for (event, range) in Parser::new_ext(source, options).into_offset_iter() {
            if let Event::End(_) = event {
                if let Some((true, end)) = open.pop() {
                    self.hide(end.min(range.end)..range.end, ZERO_WIDTH);
                }
                continue;
            }
            if let Some((has_markup, end)) = open.last_mut() {
                let before = std::mem::replace(end, range.end).min(range.start)..range.start;
                if *has_markup {
                    self.hide(before, ZERO_WIDTH);
                }
            }
            if let Event::Start(tag) = &event {
                // An asterisk within a word is a multiplication sign, as in "2*3*4".
                let starts_word = !source[..range.start].ends_with(char::is_alphanumeric);
                let is_emphasis = matches!(tag, Tag::Emphasis | Tag::Strong | Tag::Strikethrough);
                let is_link =
                    matches!(tag, Tag::Link { .. }) && source[range.clone()].starts_with('[');
                open.push(((is_emphasis && starts_word) || is_link, range.start));
            }
            self.hide_event(&event, range);
        }
    }

    /// Hides the markup that is found from a single event: images, front matter, code and HTML, and
    /// the rule under a table's header.
    fn hide_event(&mut self, event: &Event, range: Range<usize>) {
        let written = &self.source[range.clone()];
        match event {
            Event::Start(Tag::Image { .. }) => self.hide(range, b' '),
            Event::Start(Tag::MetadataBlock(_)) if range.start == 0 && is_front_matter(written) => {
                self.hide(range, b' ');
            }
            // An unclosed fence is only a divider. As code, it would hide the rest of the text.
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)))
                if written.starts_with("```") && written[3..].trim_end().ends_with("```") =>
            {
                self.hide(range, b' ');
            }
            Event::Start(Tag::Table(_)) => {
                let rule = written.split_inclusive('\n').scan(range.start, |end, line| {
                    let start = std::mem::replace(end, *end + line.len());
                    Some(start..*end)
                });
                self.hide(rule.into_iter().nth(1).unwrap_or_default(), b' ');
            }
            Event::Code(_) => {
                let ticks = written.len() - written.trim_start_matches('`').len();
                self.hide(range.start..range.start + ticks, ZERO_WIDTH);
                self.hide(range.end - ticks..range.end, ZERO_WIDTH);
            }
            Event::Start(Tag::HtmlBlock) => self.hide_html_block(range),
            Event::InlineHtml(_) => self.hide_tag(range),
            _ => {}
        }
    }

    /// The parser does not report the tags within an HTML block. So the block is parsed again as
    /// one line that starts with a letter, which makes it a paragraph with inline tags.
    fn hide_html_block(&mut self, block: Range<usize>) {
        let line = format!("x{}", self.source[block.clone()].replace(['\n', '\r', '`'], " "));
        for (event, range) in Parser::new(&line).into_offset_iter() {
            if let Event::InlineHtml(_) = event {
                self.hide_tag(block.start + range.start - 1..block.start + range.end - 1);
            }
        }
    }

    fn hide_tag(&mut self, range: Range<usize>) {
        let tag = &self.source[range.clone()];
        let name = element(tag);
        let is_comment = name.is_empty();
        if !(is_comment || UNCLOSED.contains(&&*name) || self.closed_elements.contains(&name)) {
            return;
        }
        if NON_PROSE.contains(&&*name) {
            match self.non_prose_start.take() {
                Some(start) => self.hide(start..range.end, b' '),
                None => self.non_prose_start = Some(range.start),
            }
        }
        let is_inline = is_comment || INLINE.contains(&&*name);
        self.bytes[range.clone()].fill(if is_inline { ZERO_WIDTH } else { b' ' });
        if !is_inline {
            let lines = if name == "br" { 1 } else { 2 };
            self.bytes[range][..lines].fill(b'\n');
        }
    }

    /// Overwrites `range` with `blank`. Line breaks stay, so that the lines keep their widths.
    fn hide(&mut self, range: Range<usize>, blank: u8) {
        let bytes = self.bytes[range].iter_mut().filter(|byte| !b"\n\r".contains(byte));
        bytes.for_each(|byte| *byte = blank);
    }
}

/// The lower-case name of a tag's element. It is empty for a comment or a declaration.
fn element(tag: &str) -> String {
    let name = tag.trim_start_matches(['<', '/']).chars();
    name.take_while(|&c| c.is_ascii_alphanumeric() || c == '-').collect::<String>().to_lowercase()
}

/// Whether the block's first line is a key with its value, as in "title: Notes".
fn is_front_matter(block: &str) -> bool {
    let key = block.lines().nth(1).and_then(|line| line.split_once(':'));
    key.is_some_and(|(key, _)| !key.contains(char::is_whitespace))
}
