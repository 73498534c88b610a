//! From the tree of a hint to predicates and observations.
//!
//! Each number that a hint reads from the program becomes a symbol. A *scene* is one moment at which
//! symbols are observed. Those of a function's entry are kept as ghosts for its later scenes.

mod assertion;
mod declaration;
mod function;
mod lower;
mod memory;
mod operand;
mod variable;

use std::collections::{BTreeMap, BTreeSet};

use crashproof_binary::{DebugInfo, Routine, Type};
use crashproof_logic::{DefinitionId, Var};

use crate::formula::{Symbol, Value};
use crate::syntax::tree::{Item, ItemKind};
use crate::{File, Ghost, Observation, Problem, Span, Theory};
use memory::{Place, Region};

/// Of symbols and expanded definitions, in a whole file.
const MOST_WORK: usize = 200_000;

type Compiled<T> = Result<T, Problem>;

#[derive(Clone, Debug)]
enum Operand {
    Number(Value),
    Pointer(Value, Type),
    /// An array of the logic, and the position of the element that counts as its first.
    Sequence(Value, Value),
    Place(Place),
}

#[derive(Clone, Copy)]
pub(crate) enum Site<'f> {
    /// A definition, which sees no program.
    Abstract,
    Entry(&'f Routine),
    Return(&'f Routine),
    At(&'f Routine, u64),
}

#[derive(Clone)]
struct Scene<'f> {
    number: usize,
    site: Site<'f>,
    bindings: Vec<(String, Operand)>,
    /// The definitions that are being expanded. Inside one, a function's variables are hidden.
    expanding: Vec<&'f str>,
    /// The use of the outermost of those.
    clause: Span,
    /// The regions that are owned here.
    regions: Vec<usize>,
    /// The number of the body that is being compiled.
    body: usize,
    /// For the entry of a function, the body whose unknowns are kept.
    kept_body: Option<usize>,
}

/// What the hints of one function share.
#[derive(Default)]
struct Activation<'f> {
    entry: Option<Scene<'f>>,
    is_modular: bool,
    given: Vec<(String, Operand)>,
    /// Each with whether it is an array.
    ghosts: Vec<(String, Ghost, bool)>,
    /// The first value of each local ghost, and whether that is also its last.
    kept: Vec<(Value, bool)>,
}

struct Observed {
    scene: usize,
    observation: Observation,
    span: Span,
}

pub(crate) struct Compiler<'f> {
    file: &'f File,
    debug: &'f DebugInfo,
    pub theory: Theory,
    pub problems: Vec<Problem>,
    declared: BTreeMap<&'f str, &'f Item>,
    used: BTreeSet<&'f str>,
    /// Each with whether it is an array.
    pub global_ghosts: Vec<(&'f str, bool)>,
    symbols: Vec<Option<Observed>>,
    names: BTreeMap<Symbol, String>,
    regions: Vec<Region>,
    /// The recursive predicates that have been begun, and why any could not be finished.
    begun: BTreeMap<DefinitionId, Option<Problem>>,
    scene: Scene<'f>,
    activation: Activation<'f>,
    /// Of scenes, bodies and expansions.
    counter: usize,
    /// Whose unnamed predicates are being defined, and how many it has.
    owner: (String, usize),
}

impl<'f> Compiler<'f> {
    pub fn new(file: &'f File, debug: &'f DebugInfo) -> Self {
        let mut compiler = Self {
            file,
            debug,
            theory: Theory::default(),
            problems: Vec::new(),
            declared: BTreeMap::new(),
            used: BTreeSet::new(),
            global_ghosts: Vec::new(),
            symbols: vec![None],
            names: BTreeMap::new(),
            regions: Vec::new(),
            begun: BTreeMap::new(),
            scene: Scene::new(0, Site::Abstract),
            activation: Activation::default(),
            counter: 0,
            owner: Default::default(),
        };
        for item in &file.items {
            let Some(name) = item.kind.name() else {
                continue;
            };
            if compiler.declared.contains_key(name.text.as_str()) {
                let message = format!("`{}` is declared twice", name.text);
                compiler.problems.push(Problem::new(name.span, message));
                continue;
            }
            compiler.declared.insert(&name.text, item);
            if let ItemKind::Ghost(binder) = &item.kind {
                compiler.global_ghosts.push((&name.text, binder.is_array));
            }
        }
        compiler
    }

    /// Leaves a faulty hint out.
    pub fn or_report<T>(&mut self, result: Compiled<T>) -> Option<T> {
        let report = |problem| {
            if !self.problems.contains(&problem) {
                self.problems.push(problem);
            }
        };
        result.map_err(report).ok()
    }

    pub fn report_unused(&mut self) {
        // What a faulty hint would have used is not known.
        let is_sure = self.problems.is_empty();
        for (name, item) in self.declared.iter().filter(|_| is_sure) {
            if let Some(declared) = item.kind.name().filter(|_| item.module.is_none())
                && !self.used.contains(name)
            {
                let message = format!("no hint uses `{name}`");
                self.problems.push(Problem::new(declared.span, message));
            }
        }
    }

    fn count(&mut self) -> usize {
        self.counter += 1;
        self.counter
    }

    fn limit_work(&mut self, span: Span) -> Compiled<()> {
        let message = "the definitions that this uses expand too far";
        let is_small = self.count() + self.symbols.len() <= MOST_WORK;
        is_small.then_some(()).ok_or(Problem::new(span, message))
    }

    /// Begins a scene.
    fn enter(&mut self, site: Site<'f>) {
        self.scene = Scene::new(self.count(), site);
        if !matches!(site, Site::Abstract) {
            self.scene.bindings = self.activation.given.clone();
        }
    }

    fn symbol(&mut self) -> Symbol {
        self.symbols.push(None);
        Var(self.symbols.len() as u32 - 1)
    }

    fn observed(&self, symbol: Symbol) -> Option<&Observed> {
        self.symbols[symbol.0 as usize].as_ref()
    }

    fn observe(&mut self, observation: Observation, span: Span) -> Value {
        let scene = self.scene.number;
        let is_same = |other: &Option<Observed>| {
            (other.as_ref()).is_some_and(|o| o.scene == scene && o.observation == observation)
        };
        let is_repeatable = !matches!(observation, Observation::Found | Observation::Arbitrary);
        let known = self
            .symbols
            .iter()
            .rposition(is_same)
            .filter(|_| is_repeatable);
        Value::Symbol(known.map_or_else(
            || {
                let symbol = self.symbol();
                self.symbols[symbol.0 as usize] = Some(Observed {
                    scene,
                    observation,
                    span,
                });
                symbol
            },
            |index| Var(index as u32),
        ))
    }

    fn fresh_id(&mut self) -> DefinitionId {
        self.owner.1 += 1;
        Theory::id(&format!("{} {}", self.owner.0, self.owner.1))
    }
}

impl<'f> Scene<'f> {
    fn new(number: usize, site: Site<'f>) -> Self {
        Self {
            number,
            site,
            bindings: Vec::new(),
            expanding: Vec::new(),
            clause: Span::default(),
            regions: Vec::new(),
            body: number,
            kept_body: None,
        }
    }

    fn routine(&self) -> Option<&'f Routine> {
        match self.site {
            Site::Abstract => None,
            Site::Entry(routine) | Site::Return(routine) | Site::At(routine, _) => Some(routine),
        }
    }
}
