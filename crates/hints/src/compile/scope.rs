//! The state of a compilation: its symbols, and the moment at which they are observed.

use std::collections::{BTreeMap, BTreeSet};

use crashproof_binary::{DebugInfo, Declarations, Routine};
use crashproof_logic::{DefinitionId, Var};
use crashproof_spec::formula::{Symbol, Value};
use crashproof_spec::{Ghost, Observation, Origin, Problem, Span, Theory};

use super::values::{Body, Compiled, Operand, Region};

/// Of symbols and expanded definitions, in a whole file.
const MOST_WORK: usize = 200_000;

#[derive(Clone, Copy)]
pub enum Site<'f> {
    /// A definition, which sees no program.
    Abstract,
    Entry(&'f Routine),
    Return(&'f Routine),
    At(&'f Routine, u64),
}

#[derive(Clone)]
pub struct Moment<'f> {
    pub number: usize,
    pub site: Site<'f>,
    pub bindings: Vec<(String, Operand)>,
    /// The definitions that are being expanded. Inside one, a function's variables are hidden.
    pub expanding: Vec<&'f str>,
    /// The use of the outermost of those.
    pub clause: Span,
    /// The regions that are owned here.
    pub regions: Vec<usize>,
    /// The number of the body that is being compiled.
    pub body: usize,
    /// For the entry of a function, the body whose unknowns are kept.
    pub kept_body: Option<usize>,
}

impl<'f> Moment<'f> {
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

    pub fn routine(&self) -> Option<&'f Routine> {
        match self.site {
            Site::Abstract => None,
            Site::Entry(routine) | Site::Return(routine) | Site::At(routine, _) => Some(routine),
        }
    }

    pub fn keeps_unknowns(&self) -> bool {
        self.kept_body == Some(self.body)
    }
}

/// What the hints of one function share.
#[derive(Default)]
pub struct Activation<'f> {
    pub entry: Option<Moment<'f>>,
    pub is_modular: bool,
    pub given: Vec<(String, Operand)>,
    /// Each with whether it is an array.
    pub ghosts: Vec<(String, Ghost, bool)>,
    /// The `unsigned` parameters of a modular function: what each is of its register, and its name.
    pub named: Vec<(Value, Value)>,
    /// The first value of each local ghost, and whether that is also its last.
    pub kept: Vec<(Value, bool)>,
}

pub struct Observed {
    pub moment: usize,
    pub observation: Observation,
    pub span: Span,
}

/// What has been compiled so far, and where the next expression stands.
pub struct Scope<'f> {
    pub debug: &'f DebugInfo,
    pub theory: Theory,
    pub problems: Vec<Problem>,
    /// The declarations that some hint has used.
    pub used: BTreeSet<&'f str>,
    /// Each with whether it is an array.
    pub global_ghosts: Vec<(&'f str, bool)>,
    pub symbols: Vec<Option<Observed>>,
    pub names: BTreeMap<Symbol, String>,
    pub regions: Vec<Region>,

    pub moment: Moment<'f>,
    pub activation: Activation<'f>,
    /// Of moments, bodies and expansions.
    pub counter: usize,
    /// Whose unnamed predicates are being defined, and how many it has.
    pub owner: (String, usize),
}

impl<'f> Scope<'f> {
    pub fn new(debug: &'f DebugInfo) -> Self {
        Self {
            debug,
            theory: Theory::default(),
            problems: Vec::new(),
            used: BTreeSet::new(),
            global_ghosts: Vec::new(),
            symbols: vec![None],
            names: BTreeMap::new(),
            regions: Vec::new(),
            moment: Moment::new(0, Site::Abstract),
            activation: Activation::default(),
            counter: 0,
            owner: Default::default(),
        }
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

    pub fn count(&mut self) -> usize {
        self.counter += 1;
        self.counter
    }

    pub fn limit_work(&mut self, span: Span) -> Compiled<()> {
        let message = "the definitions that this uses expand too far";
        let is_small = self.count() + self.symbols.len() <= MOST_WORK;
        is_small.then_some(()).ok_or(Problem::new(span, message))
    }

    /// Begins a scene.
    pub fn enter(&mut self, site: Site<'f>) {
        self.moment = Moment::new(self.count(), site);
        if !matches!(site, Site::Abstract) {
            self.moment.bindings = self.activation.given.clone();
        }
    }

    pub fn symbol(&mut self) -> Symbol {
        self.symbols.push(None);
        Var(self.symbols.len() as u32 - 1)
    }

    pub fn observed(&self, symbol: Symbol) -> Option<&Observed> {
        self.symbols[symbol.0 as usize].as_ref()
    }

    pub fn observe(&mut self, observation: Observation, span: Span) -> Value {
        let moment = self.moment.number;
        let is_same = |other: &Option<Observed>| {
            (other.as_ref()).is_some_and(|o| o.moment == moment && o.observation == observation)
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
                    moment,
                    observation,
                    span,
                });
                symbol
            },
            |index| Var(index as u32),
        ))
    }

    pub fn fresh_id(&mut self) -> DefinitionId {
        self.owner.1 += 1;
        Theory::id(&format!("{} {}", self.owner.0, self.owner.1))
    }

    pub fn origin(&self, part: Span) -> Origin {
        let is_inside = !self.moment.expanding.is_empty();
        let clause = if is_inside { self.moment.clause } else { part };
        Origin { part, clause }
    }

    pub fn unknown(&mut self, body: &mut Body, span: Span) -> Value {
        if self.moment.keeps_unknowns() {
            return self.observe(Observation::Found, span);
        }
        body.locals.push(self.symbol());
        Value::Symbol(body.locals[body.locals.len() - 1])
    }

    pub fn declarations(&self) -> &'f Declarations {
        self.debug.declarations()
    }
}
