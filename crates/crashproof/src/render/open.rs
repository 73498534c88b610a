//! Open checks, their explanations, and the problems of hints.

use std::collections::BTreeSet;
use std::io;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use crashproof_bundle::report::{HintPlace, HintProblem, Lost, OpenCheck};
use crashproof_driver::Texts;
use crashproof_driver::explain::Explained;

use super::snippets::{self, place, renderer, with_source};

fn with_hint<'a>(group: Group<'a>, at: &'a HintPlace, hints: &[u8]) -> Group<'a> {
    let line = crashproof_build::lines(hints).nth((at.line as usize).saturating_sub(1));
    let text = String::from_utf8_lossy(line.unwrap_or_default())
        .trim_start_matches('\u{feff}')
        .to_owned();
    let start = text
        .char_indices()
        .nth((at.column as usize).saturating_sub(1))
        .map_or(text.len(), |c| c.0);
    if line.is_none() || !text[start..].starts_with(&at.text) {
        return group.element(Origin::path(&at.file).line(at.line as usize));
    }
    let snippet = Snippet::source(text)
        .path(&at.file)
        .line_start(at.line as usize);
    group.element(snippet.annotation(AnnotationKind::Primary.span(start..start + at.text.len())))
}

/// Only the quoted line, for an error that has a title of its own.
pub fn hint_snippet(at: &HintPlace, hints: &[u8]) -> String {
    Renderer::plain().render(&[with_hint(Group::with_level(Level::ERROR), at, hints)])
}

pub fn hint_problems(problems: &[HintProblem], hints: &[u8]) -> String {
    let shown = problems.iter().map(
        |HintProblem {
             place,
             message,
             help,
         }| {
            let group = with_hint(
                Group::with_title(Level::WARNING.primary_title(message)),
                place,
                hints,
            );
            renderer(io::stderr())
                .render(&[group.elements(help.iter().map(|help| Level::HELP.message(help)))])
                + "\n\n"
        },
    );
    shown.collect()
}

fn opening<'a>(name: String, check: &'a OpenCheck, texts: &Texts) -> Group<'a> {
    let mut group = Group::with_title(Level::WARNING.with_name(name).primary_title(&check.what));
    group = check
        .hint
        .iter()
        .fold(group, |group, at| with_hint(group, at, &texts.hints));
    match place(&check.stack) {
        Some((file, line, column)) => with_source(group, &texts.sources, file, line, column),
        None => group,
    }
}

fn noted<'a>(group: Group<'a>, notes: impl IntoIterator<Item = (&'a str, String)>) -> Group<'a> {
    let notes = notes.into_iter().filter(|(_, text)| !text.is_empty());
    group.elements(notes.map(|(name, text)| Level::NOTE.with_name(name).message(text)))
}

/// The first of a group of one kind at one line, and how many more there are.
pub fn open_checks(group: &[&OpenCheck], texts: &Texts) -> String {
    let check = group[0];
    let more = match group.len() - 1 {
        0 => String::new(),
        more => format!("{more} more of this kind at this line"),
    };
    // One hint may fail both when its loop is entered and after a round.
    let hints = group.iter().filter(|it| !it.hint.is_empty());
    let others = BTreeSet::from_iter(hints.map(|it| &it.what).filter(|it| **it != check.what));
    let more = (others.iter()).fold(more, |more, what| format!("{more}\n{what}"));
    let notes = [
        ("missing", check.missing.clone()),
        ("stack", snippets::stack(&check.stack, 0)),
        ("also", more),
    ];
    renderer(io::stdout()).render(&[noted(opening("open check".into(), check, texts), notes)])
}

fn loss<'a>(Lost { at, stack }: &'a Lost, texts: &Texts) -> Group<'a> {
    let function = stack
        .first()
        .and_then(|frame| frame.function.as_deref())
        .unwrap_or("the runtime");
    let title = match at.as_str() {
        "loop" => {
            format!("at this loop of `{function}`, whose invariant says too little; give it one")
        }
        "join" => format!("where paths meet in `{function}`; `paths N;` keeps them apart"),
        "call" => format!("at a contract, which says too little, in `{function}`"),
        _ => {
            format!("at this read in `{function}`: too little is known of the memory that it reads")
        }
    };
    let group = Group::with_title(Level::NOTE.with_name("lost").secondary_title(title));
    match place(stack) {
        Some((file, line, column)) => with_source(group, &texts.sources, file, line, column),
        None => group,
    }
}

pub fn explained(explained: &Explained, texts: &Texts) -> String {
    let each = explained
        .open
        .iter()
        .zip(explained.first..)
        .map(|(check, number)| {
            let explanation = &check.explanation;
            let notes = [
                ("needed", explanation.needed.clone().unwrap_or_default()),
                ("missing", check.missing.clone()),
                ("known", explanation.known.join("\n")),
                ("stack", snippets::stack(&check.stack, 0)),
            ];
            let first = noted(opening(format!("open check {number}"), check, texts), notes);
            let groups = [first]
                .into_iter()
                .chain(explanation.lost.iter().map(|lost| loss(lost, texts)));
            renderer(io::stdout()).render(&Vec::from_iter(groups))
        });
    let all = Vec::from_iter(each).join("\n\n");
    if all.is_empty() {
        "the bundle has no open check".to_owned()
    } else {
        all
    }
}
