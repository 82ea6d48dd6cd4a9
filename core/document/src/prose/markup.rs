//! Blanks out the markup of Markdown, HTML and quoted e-mail.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag};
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
/// Matches a comment, a declaration or a processing instruction, but not "<!Important>".
static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)^<(?:!--|!doctype\s|\?xml\s|\?php\s)"));
/// Matches a link whose text is the number of a note.
static NUMBERED_LINK: LazyLock<Regex> = LazyLock::new(|| regex(r"^\[[0-9]{1,3}\]"));

/// The state of [`hide_markup`]: the source, and the copy of its bytes that is being overwritten.
struct Masker<'a> {
    source: &'a str,
    bytes: Vec<u8>,
    closed_elements: HashSet<String>,
    /// The element of the script or style sheet that is still open, and where it began.
    open_non_prose: Option<(String, usize)>,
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
        Masker { source: text, bytes: text.into(), closed_elements, open_non_prose: None };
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
        let mut options = Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TABLES;
        // Anywhere but at the start, text between two rules is prose.
        options.set(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS, self.source.starts_with("---"));
        let parser = Parser::new_ext(self.source, options);
        for (_, definition) in parser.reference_definitions().iter() {
            // A line of a transcript, such as "[Ada]: Yes.", has the form of a definition too.
            if definition.dest.contains("://") {
                self.hide(definition.span.clone(), b' ');
            }
        }
        self.hide_events(parser.into_offset_iter());
    }

    /// The parser reports no markup within HTML blocks, or within indented text, which it takes for
    /// code. So the block is parsed again as one line after a word, which makes it a paragraph.
    fn hide_within_block(&mut self, block: Range<usize>) {
        const WORD: &str = "x ";
        let line = WORD.to_owned() + &self.source[block.clone()].replace(['\n', '\r', '`'], " ");
        let in_source = |offset: usize| block.start + offset.saturating_sub(WORD.len());
        let events = Parser::new(&line).into_offset_iter();
        self.hide_events(events.map(|(it, at)| (it, in_source(at.start)..in_source(at.end))));
    }

    fn hide_events<'e>(&mut self, events: impl Iterator<Item = (Event<'e>, Range<usize>)>) {
        // For each open element: whether the bytes between its children are markup, and where the
        // last child ended.
        let mut open: Vec<(bool, usize)> = Vec::new();
        for (event, range) in events {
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
                let has_markup = match tag {
                    // An asterisk within a word is a multiplication sign, as in "2*3*4".
                    Tag::Emphasis | Tag::Strong | Tag::Strikethrough => {
                        !self.source[..range.start].ends_with(char::is_alphanumeric)
                    }
                    Tag::Link { dest_url, .. } => {
                        is_address(dest_url) && self.source[range.clone()].starts_with('[')
                    }
                    _ => false,
                };
                open.push((has_markup, range.start));
            }
            self.hide_event(&event, range);
        }
    }

    /// Hides the markup that is found from a single event: images, links to notes, front matter,
    /// code and HTML, and a table's header.
    fn hide_event(&mut self, event: &Event, range: Range<usize>) {
        let written = &self.source[range.clone()];
        let (before, after) = (&self.source[..range.start], &self.source[range.end..]);
        match event {
            Event::Start(Tag::Image { dest_url, .. }) if is_address(dest_url) => {
                self.hide(range, b' ');
            }
            Event::Start(Tag::Link { link_type, dest_url, .. })
                if is_address(dest_url)
                    && NUMBERED_LINK.is_match(written)
                    && (*link_type == LinkType::Shortcut
                        || before.ends_with(|c: char| !c.is_whitespace())) =>
            {
                self.hide(range, ZERO_WIDTH);
            }
            Event::Start(Tag::MetadataBlock(_)) if range.start == 0 && is_front_matter(written) => {
                self.hide(range, b' ');
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) if is_fenced_code(written) => {
                self.hide(range, b' ');
            }
            Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock) => self.hide_within_block(range),
            Event::Start(Tag::Table(_)) => {
                // A heading such as "Spouse" would be read as a clue about the names before it.
                let header: usize = written.split_inclusive('\n').take(2).map(str::len).sum();
                self.hide(range.start..range.start + header, b' ');
            }
            // Next to a word, a backtick is an apostrophe or an opening quote.
            Event::Code(_)
                if !before.ends_with(char::is_alphanumeric)
                    && !after.starts_with(char::is_alphanumeric) =>
            {
                let ticks = written.len() - written.trim_start_matches('`').len();
                self.hide(range.start..range.start + ticks, ZERO_WIDTH);
                self.hide(range.end - ticks..range.end, ZERO_WIDTH);
            }
            Event::InlineHtml(_) => self.hide_tag(range),
            _ => {}
        }
    }

    fn hide_tag(&mut self, range: Range<usize>) {
        let tag = &self.source[range.clone()];
        let (name, is_comment) = (element(tag), COMMENT.is_match(tag));
        let is_known = UNCLOSED.contains(&&*name) || self.closed_elements.contains(&name);
        let is_non_prose = NON_PROSE.contains(&&*name);
        // Words with no values are more likely prose than attributes, as in "a<b and c>d".
        let has_bare_words = !tag.contains('=')
            && tag.trim_end_matches(['>', '/']).split_whitespace().nth(1).is_some();
        if !(is_comment || (is_known && (is_non_prose || !has_bare_words))) {
            return;
        }
        if is_non_prose && !tag.starts_with("</") {
            self.open_non_prose.get_or_insert_with(|| (name.clone(), range.start));
        } else if let Some((_, start)) = self.open_non_prose.take_if(|(open, _)| *open == name) {
            self.hide(start..range.end, b' ');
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

/// Whether a link leads to a URL, a file or an anchor. "[3H](R)-nicotine" is no link.
fn is_address(destination: &str) -> bool {
    destination.trim_end_matches('.').contains(['/', '.', '#', ':'])
}

/// An unclosed fence or a long row of backticks is only a divider, with prose after it.
fn is_fenced_code(block: &str) -> bool {
    let code = block.trim_start_matches('`');
    (3..=4).contains(&(block.len() - code.len())) && code.trim_end().ends_with("```")
}

/// Whether the block starts with a key in lower case, as in "title: Notes". A transcript, which
/// starts as "Ada: Hello" does, may stand between two rules too.
fn is_front_matter(block: &str) -> bool {
    let key = block.lines().nth(1).and_then(|line| line.split_once(':'));
    key.is_some_and(|(key, _)| {
        key.starts_with(char::is_lowercase) && !key.contains(char::is_whitespace)
    })
}
