//! A module's text, cut into its definitions.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use super::syntax::{Instruction, group, names, split, words};

#[derive(Default)]
pub struct Module {
    /// The target, assembly, types and comdats.
    pub head: Vec<String>,
    /// Variables and aliases, defined here or not.
    pub globals: Vec<String>,
    pub functions: Vec<Function>,
    pub declarations: Vec<String>,
    pub attributes: Vec<String>,
    pub metadata: Vec<String>,
}

pub struct Function {
    pub header: String,
    /// Labels, instructions and debug records, one on each line.
    pub body: Vec<String>,
}

/// The lines that take the place of some, by their positions.
pub type Edits = BTreeMap<usize, Vec<String>>;

impl Function {
    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        self.body.iter().map(|line| Instruction::of(line))
    }

    /// Asks `edit` about each line, with its position.
    pub fn edits<'f>(
        &'f self,
        mut edit: impl FnMut(usize, &'f str, Instruction<'f>) -> Option<Vec<String>>,
    ) -> Edits {
        let lines = self.body.iter().enumerate();
        let edits = lines.filter_map(|(at, l)| Some((at, edit(at, l, Instruction::of(l))?)));
        edits.collect()
    }

    pub fn apply(&mut self, mut edits: Edits) {
        for (at, line) in std::mem::take(&mut self.body).into_iter().enumerate() {
            match edits.remove(&at) {
                Some(lines) => self.body.extend(lines),
                None => self.body.push(line),
            }
        }
    }
}

/// The name that a global's line, a declaration or a function's header introduces.
pub fn symbol(line: &str) -> &str {
    names(line, b'@').next().unwrap_or_default()
}

/// Whether other modules cannot name what this line introduces.
pub fn is_local(line: &str) -> bool {
    matches!(linkage(line), "private" | "internal")
}

/// What a global's line says, unless that is an alias.
pub struct Global<'l> {
    pub is_constant: bool,
    pub ty: &'l str,
    /// The first word of its first value, if it has one.
    pub value: &'l str,
}

pub fn variable(global: &str) -> Option<Global<'_>> {
    let words = split(split(global, b',').first()?, b' ').into_iter();
    let mut words = words.skip_while(|word| !matches!(*word, "global" | "constant"));
    Some(Global {
        is_constant: words.next()? == "constant",
        ty: words.next()?,
        value: words.next().unwrap_or_default(),
    })
}

pub fn is_defined(global: &str) -> bool {
    !matches!(linkage(global), "external" | "extern_weak")
}

/// The first word after `define` or `=`, which is the linkage unless that is the default.
pub fn linkage(line: &str) -> &str {
    let mut rest = words(line).skip_while(|word| !matches!(*word, "define" | "="));
    rest.nth(1).unwrap_or_default()
}

impl Module {
    pub fn parse(text: &str) -> Module {
        let (mut module, mut lines) = (Module::default(), text.lines());
        while let Some(line) = lines.next() {
            let part = match line.bytes().next() {
                None | Some(b';') => continue,
                Some(b'@') => &mut module.globals,
                Some(b'!') => &mut module.metadata,
                _ if line.starts_with("declare ") => &mut module.declarations,
                _ if line.starts_with("attributes ") => &mut module.attributes,
                _ if line.starts_with("define ") => {
                    let body = body(lines.by_ref().take_while(|line| *line != "}"));
                    let header = line.to_owned();
                    module.functions.push(Function { header, body });
                    continue;
                }
                _ => &mut module.head,
            };
            part.push(line.to_owned());
        }
        module
    }

    /// Whether the group that a line names has this attribute.
    pub fn has_attribute(&self, line: &str, attribute: &str) -> bool {
        let own = (self.attributes.iter()).find(|it| group(it) == group(line));
        own.is_some_and(|it| words(it).any(|word| word == attribute))
    }

    /// Unless the module has that name already.
    pub fn declare(&mut self, declaration: &str) {
        let headers = self.functions.iter().map(|function| &function.header);
        let mut known = self.declarations.iter().chain(headers);
        if !known.any(|line| symbol(line) == symbol(declaration)) {
            self.declarations.push(declaration.to_owned());
        }
    }

    /// Puts the lines that `rewrite` gives for an instruction in its place.
    pub fn rewrite(&mut self, mut rewrite: impl FnMut(&str, Instruction) -> Option<Vec<String>>) {
        for function in &mut self.functions {
            let edits = function.edits(|_, line, instruction| rewrite(line, instruction));
            function.apply(edits);
        }
    }

    fn code(&self) -> impl Iterator<Item = &String> {
        let functions = self.functions.iter();
        let lines = functions.flat_map(|it| std::iter::once(&it.header).chain(&it.body));
        (self.globals.iter().chain(&self.declarations)).chain(lines)
    }

    pub fn lines_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let functions = self.functions.iter_mut();
        let code = functions.flat_map(|it| std::iter::once(&mut it.header).chain(&mut it.body));
        let parts = [
            &mut self.head,
            &mut self.globals,
            &mut self.declarations,
            &mut self.attributes,
            &mut self.metadata,
        ];
        parts.into_iter().flatten().chain(code)
    }

    /// Drops the debug information of what is gone, which is most of the text.
    pub fn drop_unused_metadata(&mut self) {
        fn numbers(line: &str) -> impl Iterator<Item = u32> {
            names(line, b'!').filter_map(|name| name.parse().ok())
        }
        let number = |line: &str| line[1..].split_once(' ')?.0.parse::<u32>().ok();
        let numbered = self.metadata.iter().filter_map(|l| Some((number(l)?, l)));
        let mut unused: HashMap<u32, &String> = numbered.collect();
        let named = self.metadata.iter().filter(|line| number(line).is_none());
        let mut pending = Vec::from_iter(self.code().chain(named));
        while let Some(line) = pending.pop() {
            pending.extend(numbers(line).filter_map(|number| unused.remove(&number)));
        }
        let is_used = |line: &&String| number(line).is_none_or(|it| !unused.contains_key(&it));
        self.metadata = self.metadata.iter().filter(is_used).cloned().collect();
    }
}

/// A `switch`, an `invoke` and a `landingpad` are printed on several lines, which are joined here.
fn body<'t>(lines: impl Iterator<Item = &'t str>) -> Vec<String> {
    let mut body: Vec<String> = Vec::new();
    for line in lines.filter(|line| !line.is_empty()) {
        let text = line.trim_start();
        let continues = text.starts_with(']') || line.starts_with("    ") && !text.starts_with('#');
        match body.last_mut() {
            Some(last) if continues => last.extend([" ", text]),
            _ => body.push(text.to_owned()),
        }
    }
    body
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let write = |f: &mut fmt::Formatter, lines: &[String]| {
            lines.iter().try_for_each(|line| writeln!(f, "{line}"))
        };
        write(f, &self.head)?;
        write(f, &self.globals)?;
        for function in &self.functions {
            writeln!(f, "{}", function.header)?;
            write(f, &function.body)?;
            writeln!(f, "}}")?;
        }
        write(f, &self.declarations)?;
        write(f, &self.attributes)?;
        write(f, &self.metadata)
    }
}
