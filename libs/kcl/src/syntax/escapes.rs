//! Backslash escapes in strings.

use std::str::Chars;

/// The text that `written` stands for, or what is wrong with it.
pub fn unescape(written: &str, is_long: bool) -> Result<String, &'static str> {
    let mut text = String::with_capacity(written.len());
    let mut chars = written.chars();
    while let Some(c) = chars.next() {
        if c != '\\' {
            text.push(c);
            continue;
        }
        let escape = chars.clone();
        match chars.next() {
            Some('\n') if is_long => {}
            Some('\n') => chars = chars.as_str().trim_start_matches([' ', '\n', '\r']).chars(),
            Some(same @ ('\\' | '\'' | '"')) => text.push(same),
            Some('a') => text.push('\x07'),
            Some('b') => text.push('\x08'),
            Some('f') => text.push('\x0c'),
            Some('n') => text.push('\n'),
            Some('r') => text.push('\r'),
            Some('t') => text.push('\t'),
            Some('v') => text.push('\x0b'),
            Some('0'..='7') => {
                chars = escape;
                let count = chars.clone().take(3).take_while(|c| c.is_digit(8)).count();
                text.extend(code_point(&mut chars, count, 8));
            }
            Some('x') => text.push(code_point(&mut chars, 2, 16).ok_or("\\x needs 2 hex digits")?),
            Some('u') => text.push(code_point(&mut chars, 4, 16).ok_or("\\u needs 4 hex digits")?),
            Some('U') => text.push(
                code_point(&mut chars, 8, 16).ok_or("\\U needs 8 hex digits, up to 0010FFFF")?,
            ),
            Some('N') => text.push(named(&mut chars).ok_or("\\N needs a Unicode name in braces")?),
            other => text.extend(['\\'].into_iter().chain(other)),
        }
    }
    // Official KCL does this last, so `\\${` loses both backslashes.
    Ok(text.replace("\\${", "${"))
}

fn code_point(chars: &mut Chars, digits: usize, radix: u32) -> Option<char> {
    let mut code = 0;
    for _ in 0..digits {
        code = code * radix + chars.next()?.to_digit(radix)?;
    }
    match code {
        0xD800..=0xDFFF => Some(char::REPLACEMENT_CHARACTER),
        _ => char::from_u32(code),
    }
}

fn named(chars: &mut Chars) -> Option<char> {
    let (name, rest) = chars.as_str().strip_prefix('{')?.split_once('}')?;
    *chars = rest.chars();
    unicode_names2::character(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn works_out_known_escapes_and_keeps_the_others() {
        let text = unescape(r"\x41\101\u00e9\U0001F600\N{BULLET}\q\0\${a}\$", false);
        assert_eq!(text.as_deref(), Ok("AAé😀•\\q\0${a}\\$"));
    }

    #[test]
    fn a_joined_line_loses_its_leading_spaces_only_in_a_short_string() {
        assert_eq!(unescape("a\\\n\n  b\\\n\tc", false).as_deref(), Ok("ab\tc"));
        assert_eq!(unescape("a\\\n  b", true).as_deref(), Ok("a  b"));
    }

    #[test]
    fn refuses_too_few_digits() {
        assert_eq!(unescape(r"\u12", false), Err("\\u needs 4 hex digits"));
    }
}
