//! The words of one line of IR.

/// The length of the name at the start of `text`, which follows a sigil such as `@`.
pub fn name_length(text: &str) -> usize {
    if let Some(quoted) = text.strip_prefix('"') {
        return quoted.find('"').map_or(text.len(), |end| end + 2);
    }
    let is_end = |byte: u8| !(byte.is_ascii_alphanumeric() || b"-$._".contains(&byte));
    text.bytes().position(is_end).unwrap_or(text.len())
}

/// Each name with this sigil, without the sigil. Strings are passed over: a quote inside one is
/// always escaped as `\22`.
pub fn names(mut line: &str, sigil: u8) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        loop {
            let at = line.bytes().position(|b| b == sigil || b == b'"')?;
            let is_name = line.as_bytes()[at] == sigil;
            let rest = &line[at + usize::from(is_name)..];
            let (name, after) = rest.split_at(name_length(rest));
            line = after;
            if is_name {
                return Some(name);
            }
        }
    })
}

/// The line with the names that `rename` changes. It is given each sigil, and the name after it.
pub fn renamed(mut line: &str, rename: impl Fn(u8, &str) -> Option<String>) -> String {
    let mut result = String::with_capacity(line.len());
    while let Some(at) = line.find(['@', '%', '!', '#', '"']) {
        let sigil = line.as_bytes()[at];
        let (before, rest) = line.split_at(at + usize::from(sigil != b'"'));
        let (name, after) = rest.split_at(name_length(rest));
        let new = (sigil != b'"').then(|| rename(sigil, name)).flatten();
        result.extend([before, new.as_deref().unwrap_or(name)]);
        line = after;
    }
    result + line
}

/// The line with each part between its strings changed.
pub fn outside_strings(line: &str, change: impl Fn(&str) -> String) -> String {
    let parts = line.split('"').enumerate();
    let parts = parts.map(|(at, part)| {
        if at % 2 == 0 {
            change(part)
        } else {
            part.to_owned()
        }
    });
    Vec::from_iter(parts).join("\"")
}

/// Text as it stands between quotes.
pub fn escaped(text: &str) -> String {
    let spell = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    text.bytes().map(spell).collect()
}

pub fn unescaped(text: &str) -> String {
    let text = text.replace(r"\\", r"\5C");
    let mut parts = text.split('\\');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(2)) {
        bytes.extend(
            u8::from_str_radix(digits, 16)
                .into_iter()
                .chain(rest.bytes()),
        );
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The words of a line that stand outside its strings.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    let outside = line.split('"').step_by(2);
    outside.flat_map(|part| part.split([' ', ',']).filter(|word| !word.is_empty()))
}

/// The group of attributes, such as `#3`, that a function's header, a declaration or a call names.
pub fn group(line: &str) -> Option<&str> {
    words(line).find(|word| word.starts_with('#'))
}

/// The same line with more attributes. clang gives each definition a group, so they go before that.
pub fn with_attributes(line: &str, attributes: &str) -> String {
    match group(line).and_then(|group| line.rfind(&format!(" {group}"))) {
        Some(at) => format!("{} {attributes}{}", &line[..at], &line[at..]),
        None if line.starts_with("declare ") => format!("{line} {attributes}"),
        None => line.to_owned(),
    }
}

/// Cuts `text` at each `separator` outside brackets and strings, and stops at a bracket that
/// closes none of its own.
pub fn split(text: &str, separator: u8) -> Vec<&str> {
    let (mut parts, mut start, mut end) = (Vec::new(), 0, text.len());
    let (mut depth, mut is_quoted) = (0, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' if depth == 0 => {
                end = at;
                break;
            }
            b')' | b']' | b'}' | b'>' => depth -= 1,
            _ if byte == separator && depth == 0 => {
                parts.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    parts.push(text[start..end].trim());
    parts.retain(|part| !part.is_empty());
    parts
}

/// Words that may stand between an instruction's name and its first type.
const MODIFIERS: &[&str] = &[
    "atomic", "volatile", "weak", "inbounds", "nuw", "nusw", "nsw", "exact", "disjoint", "inalloca",
];

/// The type at the start of an operand, and its value. Attributes between them are passed over.
pub fn typed(operand: &str) -> (&str, &str) {
    let words = split(operand, b' ');
    let ty = words.iter().find(|word| !MODIFIERS.contains(word));
    let is_expression = |word: &&str| matches!(*word, "getelementptr" | "inttoptr" | "ptrtoint");
    let value = match words.iter().rposition(is_expression) {
        Some(at) => &operand[words[at].as_ptr() as usize - operand.as_ptr() as usize..],
        // A constant expression of another kind is a word and a bracket.
        None if operand.ends_with(')') => operand.split_once(' ').unwrap_or_default().1,
        None => words.last().unwrap_or(&""),
    };
    (ty.unwrap_or(&""), value)
}

/// One line of a function's body.
#[derive(Clone, Copy)]
pub struct Instruction<'l> {
    /// With its sigil. Empty if there is none.
    pub result: &'l str,
    pub name: &'l str,
    /// What follows the name.
    pub rest: &'l str,
}

/// A call of a function by its name.
pub struct Call<'l> {
    pub callee: &'l str,
    /// Each as its type and its value.
    pub arguments: Vec<(&'l str, &'l str)>,
}

fn arguments_in(application: &str) -> Vec<&str> {
    split(application.split_once('(').unwrap_or_default().1, b',')
}

impl<'l> Instruction<'l> {
    pub fn of(line: &'l str) -> Instruction<'l> {
        let length = line.strip_prefix('%').map_or(0, |it| name_length(it) + 1);
        let (result, text) = line.split_at(length);
        let text = text.trim_start_matches(" = ");
        let calls = ["tail ", "notail ", "musttail "].map(|it| text.strip_prefix(it));
        let text = calls.into_iter().flatten().next().unwrap_or(text);
        let (name, rest) = text.split_at(text.find([' ', ',']).unwrap_or(text.len()));
        let rest = rest.trim_start();
        Instruction { result, name, rest }
    }

    pub fn label(self) -> Option<&'l str> {
        self.name.strip_suffix(':')
    }

    /// Alignment and metadata come last among them.
    pub fn operands(self) -> Vec<&'l str> {
        split(self.rest, b',')
    }

    pub fn is_call(self) -> bool {
        matches!(self.name, "call" | "invoke" | "callbr")
    }

    /// The word of a call that has its callee and its arguments.
    fn application(self) -> &'l str {
        let is_callee = |word: &&str| word.starts_with(['@', '%', '"']) && word.ends_with(')');
        let words = split(self.rest, b' ').into_iter();
        let mut words = words.map(|it| it.trim_end_matches(','));
        words.find(is_callee).unwrap_or("()")
    }

    /// Those of a call, with their attributes.
    pub fn arguments(self) -> Vec<&'l str> {
        arguments_in(self.application())
    }

    /// The callee of an indirect call or of assembly is empty.
    pub fn call(self) -> Option<Call<'l>> {
        if !self.is_call() {
            return None;
        }
        let word = self.application();
        let name = word.strip_prefix('@').unwrap_or_default();
        Some(Call {
            callee: &name[..name_length(name)],
            arguments: arguments_in(word).into_iter().map(typed).collect(),
        })
    }

    /// Such as `, !dbg !7`, for an instruction that is to have the same place in the source.
    pub fn place(self) -> &'l str {
        let Some(at) = self.rest.rfind(", !dbg !") else {
            return "";
        };
        let length = ", !dbg !".len();
        &self.rest[at..at + length + name_length(&self.rest[at + length..])]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_cut_into_callee_arguments_and_place() {
        let element = "getelementptr inbounds ([2 x i8], ptr @t, i64 0, i64 1)";
        let line = format!(
            "%r = tail call i32 (ptr, ...) @f(ptr align 1 {element}, <2 x i8> %v) #2, !dbg !7, !a !8"
        );
        let instruction = Instruction::of(&line);
        let call = instruction.call().unwrap();
        assert_eq!((instruction.result, call.callee), ("%r", "f"));
        assert_eq!(call.arguments, [("ptr", element), ("<2 x i8>", "%v")]);
        assert_eq!(instruction.place(), ", !dbg !7");
    }

    #[test]
    fn names_are_not_read_inside_strings() {
        let line = r#"@a.1 = global { [3 x i8], ptr, ptr } { c"@no", ptr @"b c", ptr @d }"#;
        assert_eq!(Vec::from_iter(names(line, b'@')), ["a.1", "\"b c\"", "d"]);
    }
}
