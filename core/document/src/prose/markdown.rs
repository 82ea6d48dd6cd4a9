//! The marks of Markdown and of quoted e-mail.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::noise::regex;

/// Each pattern's groups are marks, with the byte that hides them.
static MARKS: LazyLock<[(Regex, u8); 4]> = LazyLock::new(|| {
    [
        (r"(?mR)^[ \t]*(>[> \t]*|[-=_*]{3,}[ \t]*$)", b' '),
        (r"(!?\[)[^\[\]]+(\]\((?:https?:|[./#])(?:[^\s()]|\([^\s()]*\))*\))", 0),
        (r#"(?:^|[\s("\x00])(\*{1,3})[^\s*](?:[^*]*[^\s*])?(\*{1,3})"#, 0),
        (r#"(?:^|[\s("\x00])(_{1,3}|`)[^\s_`](?:[^_`]*[^\s_`])?(_{1,3}|`)"#, 0),
    ]
    .map(|(pattern, blank)| (regex(pattern), blank))
});

/// `text` with each mark's bytes turned into spaces or invisible characters, so that no offset moves.
pub fn hide_marks(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for (pattern, blank) in &*MARKS {
        let groups = pattern.captures_iter(&text).flat_map(|found| [found.get(1), found.get(2)]);
        let marks: Vec<_> = groups.flatten().map(|mark| mark.range()).collect();
        for mark in marks {
            let hidden = char::from(*blank).to_string().repeat(mark.len());
            text.to_mut().replace_range(mark, &hidden);
        }
    }
    text
}
