/// `text` for an element or a quoted attribute of XML or HTML. The characters that XML cannot hold
/// become U+FFFD, one for one, so that offsets in code points stay right.
pub fn escape(text: &str) -> String {
    // A parser would turn a bare CR into LF.
    quick_xml::escape::escape(text).replace(is_barred, "\u{fffd}").replace('\r', "&#13;")
}

/// Whether XML cannot hold this character.
pub fn is_barred(character: char) -> bool {
    matches!(character, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}')
}
