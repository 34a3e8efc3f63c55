//! Writes arguments so that a shell reads them back, and a terminal only shows them.

/// `arguments` each end in a zero byte, though a program may have overwritten them. Past `longest` bytes it is cut.
pub fn command(arguments: &[u8], longest: usize) -> String {
    // A title that a program has given itself may be padded with zeros.
    let is_padded = arguments.ends_with(&[0; 8]);
    let end = if is_padded {
        arguments.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)
    } else {
        arguments.len()
    };
    let words = arguments[..end].strip_suffix(&[0]).unwrap_or(&arguments[..end]).split(|&byte| byte == 0);
    let mut line = if end == 0 { String::new() } else { Vec::from_iter(words.map(word)).join(" ") };
    if line.len() > longest {
        line.truncate(line.floor_char_boundary(longest - '…'.len_utf8()));
        line.push('…');
    }
    line
}

fn word(bytes: &[u8]) -> String {
    let is_plain = |it: char| it.is_alphanumeric() || "%+,-./:=@_".contains(it);
    match str::from_utf8(bytes) {
        Ok(text) if !text.is_empty() && text.chars().all(is_plain) => text.into(),
        Ok(text) if !text.contains(char::is_control) => format!("'{}'", text.replace('\'', r"'\''")),
        _ => format!("$'{}'", bytes.escape_ascii()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_argument_is_one_word() {
        let arguments = b"./app\0--name=\xc3\xa9\0\0a b\0it's\0$(id)\0\x1b[0m\n\xff'\0\0";
        assert_eq!(command(arguments, 100), r"./app --name=é '' 'a b' 'it'\''s' '$(id)' $'\x1b[0m\n\xff\'' ''");
        assert_eq!(command(b"worker: idle\0\0\0\0\0\0\0\0\0", 100), "'worker: idle'");
        assert_eq!(command(b"", 100), "");
    }

    #[test]
    fn a_long_one_is_cut_between_characters() {
        assert_eq!(command("ééééé\0".as_bytes(), 8), "éé…");
    }
}
