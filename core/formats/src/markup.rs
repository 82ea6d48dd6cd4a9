/// `text` for an element or a quoted attribute of XML or HTML. The characters that XML cannot hold
/// become U+FFFD, one for one, so that offsets in code points stay right.
pub fn escape(text: &str) -> String {
    let is_barred = |c| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}');
    // A parser would turn a bare CR into LF.
    quick_xml::escape::escape(text).replace(is_barred, "\u{fffd}").replace('\r', "&#13;")
}
