//! Finds the functions, loops and statements that hints name.

use std::collections::{BTreeMap, BTreeSet};

use crashproof_binary::{DebugInfo, Routine};
use crashproof_logic::{Fact, Relation};
use crashproof_spec::operator::operator_of;
use crashproof_spec::{Action, Assertion, Guidance, Hints, Problem, Span, digest};

use crate::compile::{self, Compiler, Site};
use crate::syntax::File;
use crate::syntax::tree::{Expr, Function, ItemKind, Where, WhereKind};

const KEEP_FUNCTIONS: &str = "begin the hints with `optimize 0;` or `optimize 2 except hinted;`";
/// A join keeps only linear facts, so a loop whose invariant needs others keeps so many paths apart.
const NONLINEAR_PATHS: usize = 8;

/// A loop or a block.
pub struct Shape {
    pub head: u64,
    /// Those of inner loops too.
    pub instructions: Vec<u64>,
}

/// What placing needs beside the debug information.
pub trait Layout {
    fn loops(&mut self, entry: u64) -> Vec<Shape>;
    /// The blocks where paths meet, other than the heads of loops.
    fn joins(&mut self, entry: u64) -> Vec<Shape>;
    /// A line of source, by its number from 1.
    fn line(&self, file: &str, number: u32) -> Option<String>;
}

/// A line, and a column in bytes.
type Position = (u32, u32);

/// A frame of Rust has the whole path of its function.
fn names(path: &str, routine: &Routine) -> bool {
    let before = path.strip_suffix(&routine.name);
    before.is_some_and(|before| before.is_empty() || before.ends_with("::"))
}

/// One copy of a function, with the source position of each of its instructions.
struct Map<'m> {
    routine: &'m Routine,
    positions: BTreeMap<u64, Position>,
    lines: Vec<(u32, String)>,
    /// In the order of the source.
    loops: Vec<Shape>,
    joins: Vec<Shape>,
}

impl<'m> Map<'m> {
    fn new(
        routine: &'m Routine,
        (shapes, has_source): ((Vec<Shape>, Vec<Shape>), bool),
        debug: &DebugInfo,
        layout: &dyn Layout,
    ) -> Self {
        let (mut positions, mut file) = (BTreeMap::new(), None);
        let size = debug.abi().instruction_alignment as usize;
        for pc in (routine.code.iter()).flat_map(|range| range.clone().step_by(size)) {
            let mut frames = debug.frames(pc).into_iter();
            if let Some(frame) =
                frames.find(|frame| frame.function.as_ref().is_some_and(|it| names(it, routine)))
                && let Some(line) = frame.line.filter(|line| *line > 0)
                && *file.get_or_insert(frame.file.clone()) == frame.file
            {
                positions.insert(pc, (line, frame.column.unwrap_or(1)));
            }
        }
        let numbers = || positions.values().map(|position| position.0);
        let numbers = numbers().min().unwrap_or(1)..=numbers().max().unwrap_or(0);
        let file = file.flatten().unwrap_or_default();
        let lines = numbers
            .filter(|_| has_source)
            .filter_map(|n| Some((n, layout.line(&file, n)?)))
            .collect();

        let (mut loops, joins) = shapes;
        loops.retain(|shape| {
            let all = || {
                shape
                    .instructions
                    .iter()
                    .map(|pc| debug.abi().instruction(*pc))
            };
            let holds_it = |r: &&Routine| all().all(|pc| r.contains(pc));
            let mut routines = debug.declarations().routines().iter().rev();
            routines
                .find(holds_it)
                .is_some_and(|own| std::ptr::eq(own, routine))
        });
        loops.sort_by_cached_key(|shape| {
            let first = shape
                .instructions
                .iter()
                .filter_map(|pc| positions.get(pc))
                .min();
            (first.copied(), std::cmp::Reverse(shape.instructions.len()))
        });
        Self {
            routine,
            positions,
            lines,
            loops,
            joins,
        }
    }

    /// Where some text begins, and where the statement or the line that holds it ends.
    fn find(
        &self,
        text: &str,
        occurrence: Option<usize>,
        span: Span,
    ) -> Result<[Position; 2], Problem> {
        let name = &self.routine.name;
        let in_line = |(number, line): &'_ (u32, String)| {
            let ends = line.match_indices(text).map(|(index, _)| {
                let last = index + text.trim_end_matches(';').len();
                let end = line[last..]
                    .find(';')
                    .map_or(line.len(), |more| last + more);
                [index, end].map(|index| (*number, index as u32 + 1))
            });
            ends.collect::<Vec<_>>()
        };
        let all: Vec<_> = self.lines.iter().flat_map(in_line).collect();
        let message = match (occurrence, all.len()) {
            (None, 1) => return Ok(all[0]),
            (Some(number), count) if number <= count => return Ok(all[number - 1]),
            (_, 0) => format!("no line of `{name}` has this text"),
            (_, count) => format!("`{name}` has this text {count} times"),
        };
        let help = "quote a part of one line exactly; `\"text\" #2` is its second occurrence";
        Err(Problem::new(span, message).help(help))
    }

    fn between(&self, first: Position, last: Position) -> impl Iterator<Item = u64> {
        let inside = self
            .positions
            .iter()
            .filter(move |(_, at)| (first..=last).contains(at));
        inside.map(|(pc, _)| *pc)
    }

    fn statement(&self, text: &str, occurrence: Option<usize>, span: Span) -> Result<u64, Problem> {
        let [first, last] = self.find(text, occurrence, span)?;
        let problem = Problem::new(span, "no instruction comes from this text");
        (self.between(first, last).next())
            .ok_or(problem.help("quote a statement that does something"))
    }

    fn heads(&self, Where { kind, span }: &Where) -> Result<Vec<&Shape>, Problem> {
        let innermost = |first: Position, line: u32| {
            let code = Vec::from_iter(self.between(first, (line, u32::MAX)));
            let around = self
                .loops
                .iter()
                .filter(|l| code.iter().any(|pc| l.instructions.contains(pc)));
            around.min_by_key(|shape| shape.instructions.len())
        };
        let found = match kind {
            WhereKind::Ordinal(number) => self.loops.get(number - 1),
            WhereKind::Text(text, occurrence) => {
                // A line such as `do {`, or a label, has no code of its own.
                let [first, _] = self.find(text, *occurrence, *span)?;
                let next = self.positions.values().filter(|at| at.0 > first.0).min();
                innermost(first, first.0).or_else(|| innermost(first, next?.0))
            }
            WhereKind::Join(text, occurrence) => {
                let pc = self.statement(text, *occurrence, *span)?;
                let found = self
                    .joins
                    .iter()
                    .filter(|join| join.head <= pc)
                    .max_by_key(|join| join.head);
                let problem = Problem::new(*span, "no paths meet before this text");
                return found.map(|join| vec![join]).ok_or(problem);
            }
            WhereKind::Lines(low, high) => {
                let line = |pc: &u64| Some(self.positions.get(pc)?.0 as usize);
                let is_inside = |shape: &&Shape| {
                    (shape.instructions.iter().filter_map(line))
                        .any(|n| (*low..=*high).contains(&n))
                };
                let all = Vec::from_iter(self.joins.iter().filter(is_inside));
                let problem = Problem::new(*span, "no paths meet in these lines");
                return Some(all).filter(|all| !all.is_empty()).ok_or(problem);
            }
            _ => None,
        };
        let (name, count) = (&self.routine.name, self.loops.len());
        let message =
            format!("this is none of the loops of `{name}`, which has {count} in the binary");
        (found.map(|shape| vec![shape])).ok_or(Problem::new(*span, message).help(KEEP_FUNCTIONS))
    }
}

fn is_nonlinear(compiler: &Compiler, assertion: &Assertion) -> bool {
    fn has_operator(fact: &Fact) -> bool {
        match fact {
            Fact::Rel(Relation::Defined(function), _) => operator_of(*function).is_some(),
            Fact::Never(_, _, body) => body.iter().any(has_operator),
            _ => false,
        }
    }
    let definition = compiler.scope.theory.predicate(assertion.predicate);
    definition.is_some_and(|it| it.if_so.facts.iter().any(|(fact, _)| has_operator(fact)))
}

fn needs_entry(function: &Function) -> bool {
    let is_at_end = |(at, _): &(Where, _)| matches!(at.kind, WhereKind::Entry | WhereKind::Return);
    function.is_modular
        || function.requires.len() + function.ensures.len() + function.ghosts.len() > 0
        || function.points.iter().any(is_at_end)
}

/// For each loop and each join with hints, what the function says `always` of the variables there.
fn lasting_facts<'f>(
    compiler: &mut Compiler<'f>,
    function: &Function,
    map: &Map<'f>,
) -> BTreeMap<u64, Vec<Expr>> {
    let hinted = function.heads.iter().flat_map(|head| map.heads(&head.at));
    let heads = BTreeSet::from_iter(hinted.flatten().chain(&map.loops).map(|it| it.head));
    let mut all: BTreeMap<u64, Vec<Expr>> = BTreeMap::new();
    for expr in &function.always {
        let message = format!("`{}` has no loop, and no `join`", function.name.text);
        let mut placed = Err(Problem::new(expr.span, message));
        for head in &heads {
            let here = compile::applicable(compiler, Site::At(map.routine, *head), expr);
            if here.is_ok() {
                all.entry(*head).or_default().push(expr.clone());
            }
            placed = placed.or(here);
        }
        compiler.scope.or_report(placed);
    }
    all
}

fn guide<'f>(
    compiler: &mut Compiler<'f>,
    function: &'f Function,
    map: &Map<'f>,
    guidance: &mut Guidance,
) {
    let (routine, name) = (map.routine, &function.name);
    guidance.paths = guidance.paths.max(function.paths);
    let mut draft = None;
    if routine.is_inlined {
        compile::begin_inlined(compiler, &name.text, routine);
        if needs_entry(function) {
            let message = format!(
                "`{}` is inlined somewhere, and has no contract there",
                name.text
            );
            compiler
                .scope
                .or_report::<()>(Err(Problem::new(name.span, message).help(KEEP_FUNCTIONS)));
        }
    } else {
        draft = Some(compile::begin_function(compiler, function, routine));
        guidance.is_modular = function.is_modular;
        guidance.is_bare = function.requires.is_empty() && function.ensures.is_empty();
        guidance.places.push((routine.entry(), name.span));
    }
    let mut lasting = lasting_facts(compiler, function, map);
    for head in &function.heads {
        for shape in compiler
            .scope
            .or_report(map.heads(&head.at))
            .unwrap_or_default()
        {
            let (site, span) = (Site::At(routine, shape.head), head.at.span);
            if guidance.invariants.contains_key(&shape.head) {
                compiler
                    .scope
                    .or_report::<()>(Err(Problem::new(span, "this loop has hints already")));
                continue;
            }
            let mut clauses = lasting.remove(&shape.head).unwrap_or_default();
            clauses.extend_from_slice(&head.invariants);
            let stated = Some(&clauses).filter(|clauses| !clauses.is_empty());
            let invariant =
                stated.and_then(|clauses| compile::invariant(compiler, site, clauses, span));
            let is_nonlinear = (invariant.as_ref()).is_some_and(|it| is_nonlinear(compiler, it));
            let paths = head.paths.or(is_nonlinear.then_some(NONLINEAR_PATHS));
            (guidance.invariants).extend(invariant.map(|invariant| (shape.head, invariant)));
            let actions = head
                .statements
                .iter()
                .filter_map(|s| compile::statement(compiler, site, s));
            guidance
                .actions
                .entry(shape.head)
                .or_default()
                .extend(actions);
            let kept = shape
                .instructions
                .iter()
                .filter_map(|pc| Some((*pc, paths?)));
            guidance.paths_in_loops.extend(kept);
            guidance.places.push((shape.head, span));
        }
    }
    for (head, clauses) in lasting {
        let site = Site::At(routine, head);
        let invariant = compile::invariant(compiler, site, &clauses, clauses[0].span);
        (guidance.invariants).extend(invariant.map(|invariant| (head, invariant)));
    }
    for (at, statements) in &function.points {
        let (site, actions) = match &at.kind {
            WhereKind::Text(text, occurrence) => {
                let Some(pc) = compiler
                    .scope
                    .or_report(map.statement(text, *occurrence, at.span))
                else {
                    continue;
                };
                guidance.places.push((pc, at.span));
                (
                    Site::At(routine, pc),
                    guidance.actions.entry(pc).or_default(),
                )
            }
            _ if routine.is_inlined => continue,
            WhereKind::Entry => (Site::Entry(routine), &mut guidance.on_entry),
            _ => (Site::Return(routine), &mut guidance.on_return),
        };
        actions.extend(
            statements
                .iter()
                .filter_map(|s| compile::statement(compiler, site, s)),
        );
    }
    if let Some(draft) = draft {
        guidance.contract = compile::finish_function(compiler, draft, routine, name.span);
        guidance.is_modular &= (guidance.contract.as_ref()).is_some_and(|c| c.ensures.is_some());
    }
}

/// The library's hints are not for a function of the program that has the same name, such as `log`.
fn is_in_c_library(debug: &DebugInfo, entry: u64) -> bool {
    let file = debug.frames(entry).pop().and_then(|frame| frame.file);
    file.is_some_and(|file| file.contains("musl/src/") || file.contains("compiler_rt/"))
}

/// Hints that cannot be placed are left out, each with a problem.
pub fn place(file: &File, debug: &DebugInfo, layout: &mut dyn Layout) -> Hints {
    let mut compiler = Compiler::of(file, debug);
    let mut named = BTreeMap::new();
    // Symbols are quick to read, though an inlined function has none.
    let uses_library = file.items.iter().any(|item| {
        matches!(&item.kind, ItemKind::Function(f) if item.module.is_some() && debug.address_of(&f.name.text).is_some())
    });
    for item in &file.items {
        if let ItemKind::Function(function) = &item.kind
            && (item.module.is_none() || uses_library)
            && let Some((earlier, _)) = named.insert(&function.name.text, (item, function))
            && earlier.module.is_none()
        {
            let message = format!("later hints for `{}` replace these", function.name.text);
            compiler
                .scope
                .problems
                .push(Problem::new(earlier.span, message));
        }
    }
    let mut functions: BTreeMap<u64, Guidance> = BTreeMap::new();
    let is_answering = debug.address_of("__crashproof_accept").is_some();
    if is_answering {
        compiler.scope.theory.add_replies();
    }
    if !named.is_empty() || is_answering {
        compiler.scope.theory.add_arrays();
        compiler
            .scope
            .theory
            .add_ghosts(compiler.scope.global_ghosts.len());
    }
    for (name, (item, function)) in named {
        let mut copies = Vec::from_iter(debug.declarations().routines().iter().filter(|r| {
            r.name == *name && (item.module.is_none() || is_in_c_library(debug, r.entry()))
        }));
        // A standard library has many functions with plain names, such as `next`.
        let has_source = |routine: &&Routine| {
            let mut frames = debug.frames(routine.entry()).into_iter();
            let own = frames.find(|it| it.function.as_ref().is_some_and(|it| names(it, routine)));
            own.and_then(|it| layout.line(&it.file?, it.line?))
                .is_some()
        };
        if copies.iter().any(has_source) {
            copies.retain(has_source);
        }
        if copies.is_empty() && item.module.is_none() {
            let help = "the linker drops a function that nothing calls";
            let problem = Problem::new(
                function.name.span,
                format!("the binary has no function `{name}`"),
            );
            compiler.scope.problems.push(problem.help(help));
        }
        for routine in copies {
            let Some(symbol) = debug.function_at(routine.entry()) else {
                continue;
            };
            let entry = debug.abi().entry(symbol.start);
            let guidance = functions.entry(entry).or_default();
            guidance.name.clone_from(&symbol.name);
            guidance.is_optional |= item.module.is_some();
            guidance.digest ^= file.digest(item.span);
            let shapes = match function.heads.is_empty() && function.always.is_empty() {
                true => Default::default(),
                false => (layout.loops(entry), layout.joins(entry)),
            };
            guide(
                &mut compiler,
                function,
                &Map::new(routine, (shapes, item.module.is_none()), debug, layout),
                guidance,
            );
        }
    }
    compiler.report_unused();

    let mut hints = Hints {
        global_ghosts: compiler.scope.global_ghosts.len(),
        theory: compiler.scope.theory,
        functions,
        problems: compiler.scope.problems,
    };
    hints.problems.sort_by_key(|problem| problem.span);
    for guidance in hints.functions.values_mut() {
        let actions = guidance.actions.values().flatten();
        let actions = || {
            actions
                .clone()
                .chain(&guidance.on_entry)
                .chain(&guidance.on_return)
        };
        let asserted = actions().filter_map(|action| match action {
            Action::Assert(assertion) => Some(assertion),
            _ => None,
        });
        let assertions = Vec::from_iter(asserted.chain(guidance.invariants.values()));
        let predicates = hints.theory.digest(assertions.iter().map(|a| a.predicate));
        let lemmas = actions().filter_map(|action| match action {
            Action::Use(position, ..) => Some(&hints.theory.extension().lemmas[*position]),
            _ => None,
        });
        let probes = assertions
            .iter()
            .map(|a| &a.probe)
            .chain(actions().map(Action::probe));
        let probes = probes.map(|p| {
            (
                Vec::from_iter(p.observations.iter().map(|o| &o.0)),
                &p.results,
            )
        });
        let contract = guidance.contract.as_ref().map(|contract| contract.digest);
        let all = (
            guidance.digest,
            predicates,
            Vec::from_iter(lemmas),
            Vec::from_iter(probes),
            contract,
        );
        guidance.digest = digest(&format!("{all:?}"));
    }
    hints
}
