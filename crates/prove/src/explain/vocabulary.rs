//! The values of a path that the source has names for, and what is known of them.

use std::collections::BTreeSet;

use crashproof_binary::{Home, Reading, Type, Variable, View};
use crashproof_logic::{Fact, Int, Registers, Term, Var};
use crashproof_symex::state::{Path, anchor};
use crashproof_symex::{bits, theories};

/// Bounds with more bits say only that nothing is known.
const TELLING_BITS: u32 = 41;
const MOST_VALUES: usize = 40;
const MOST_RELATIONS: usize = 12;
/// Of the facts about other values, where some are in question.
const MOST_ASIDES: usize = 8;
/// Of `->` and `.` in a name.
const DEEPEST_MEMBER: u32 = 2;

/// The numbers that have a name in one frame.
pub struct Vocabulary<'a> {
    path: Path<'a>,
    pub values: Vec<(String, Term)>,
    remarks: Vec<String>,
}

fn telling(bound: Option<Int>) -> Option<Int> {
    bound.filter(|bound| bound.bit_length() <= TELLING_BITS)
}

/// The parts with a positive factor, and the constant if it is positive.
fn positive_side(parts: &[(String, Int)], constant: &Int) -> String {
    let spelled = |(name, factor): &(String, Int)| match factor.is_one() {
        true => name.clone(),
        false => format!("{factor} * {name}"),
    };
    let mut all = Vec::from_iter(
        parts
            .iter()
            .filter(|part| part.1.is_positive())
            .map(spelled),
    );
    all.extend(
        (constant.is_positive() || all.is_empty()).then(|| constant.max(&Int::ZERO).to_string()),
    );
    all.join(" + ")
}

impl<'a> Vocabulary<'a> {
    fn of(path: Path<'a>) -> Self {
        Self {
            path,
            values: Vec::new(),
            remarks: Vec::new(),
        }
    }

    fn reading(&mut self, reading: &Reading) -> Option<Term> {
        match reading {
            Reading::Constant(value) => Some(Term::constant(*value)),
            Reading::Register(register) => self.path.register(*register).cloned(),
            Reading::Plus(base, offset) => Some(self.reading(base)? + *offset),
            Reading::Word(address) => {
                let address = self.reading(address)?;
                theories::value_at(&mut self.path, &address, View::unsigned(64)).ok()?
            }
        }
    }

    fn add_variable(&mut self, variable: &Variable, pc: u64) -> Option<()> {
        match variable.home(pc)? {
            Home::Is(value) => {
                let value = match (value, variable.kind.view()) {
                    (Reading::Register(whole), Some(view)) => self
                        .path
                        .register(self.path.abi().part(*whole, view))?
                        .clone(),
                    _ => self.reading(value)?,
                };
                self.add_value(variable.name.clone(), value, &variable.kind, 0)
            }
            Home::At(address) => {
                let address = self.reading(address)?;
                self.add_place(variable.name.clone(), address, &variable.kind, 0)
            }
        }
    }

    fn add_place(&mut self, name: String, address: Term, kind: &Type, depth: u32) -> Option<()> {
        if self.values.len() >= MOST_VALUES {
            return None;
        }
        let Some(view) = kind.view() else {
            return self.add_members(&format!("{name}."), &address, kind, depth);
        };
        let known = self.path.state.next_var;
        let value = theories::value_at(&mut self.path, &address, view).ok()??;
        // What had no note gets a new variable, about which nothing is known.
        if value.as_constant().is_none() && value.vars().all(|var| var >= known) {
            return None;
        }
        self.add_value(name, value, kind, depth)
    }

    fn add_members(&mut self, prefix: &str, address: &Term, kind: &Type, depth: u32) -> Option<()> {
        let (Type::Record(id), true) = (kind, depth < DEEPEST_MEMBER) else {
            return None;
        };
        for member in &self.path.context.debug.declarations().record(*id)?.members {
            let at = address + i128::from(member.offset);
            self.add_place(
                format!("{prefix}{}", member.name),
                at,
                &member.kind,
                depth + 1,
            );
        }
        Some(())
    }

    fn add_value(&mut self, name: String, value: Term, kind: &Type, depth: u32) -> Option<()> {
        let Type::Pointer(target) = kind else {
            self.values.push((name, value));
            return Some(());
        };
        if value.is_zero() {
            self.remarks.push(format!("{name} == NULL"));
        } else if let Some((first, last)) = theories::extent_of(&self.path, &value) {
            if !matches!(**target, Type::Record(_)) {
                self.values
                    .push((format!("\\offset({name})"), &value - &first));
                self.values.push((format!("\\size({name})"), last - first));
            }
            self.add_members(&format!("{name}->"), &value, target, depth);
        } else if value.as_constant().is_none() && anchor(&self.path.state.memory, &value).is_none()
        {
            self.remarks
                .push(match theories::holder_of(&self.path, &value) {
                    Some(predicate) => format!("{predicate}({name}) holds"),
                    None => format!("nothing is known of what {name} points to"),
                });
        }
        Some(())
    }

    /// A term as a sum of named values, with a common positive factor.
    fn spelled(&self, term: &Term) -> Option<(Vec<(String, Int)>, Int)> {
        let first = self.path.state.next_var;
        let named = self
            .values
            .iter()
            .zip(0..)
            .map(|((_, value), n)| value - Term::var(first.advance(n)));
        let mut equations: Vec<Term> = named.collect();
        equations.sort_by_key(|equation| std::cmp::Reverse(equation.coefficients().len()));
        let mut term = term.clone();
        while let Some(equation) = equations.pop() {
            let Some((var, factor)) = equation.coefficients().iter().find(|(var, _)| *var < first)
            else {
                continue;
            };
            for other in equations.iter_mut().chain([&mut term]) {
                let times = other.coefficient(*var) * factor.signum();
                *other = other.scale(&factor.abs()).add_scaled(&-times, &equation);
            }
        }
        let term = term.divide(&term.gcd().max(Int::ONE))?;
        let name = |(var, factor): &(Var, Int)| {
            Some((
                self.values[var.0.checked_sub(first.0)? as usize].0.clone(),
                factor.clone(),
            ))
        };
        let parts: Option<Vec<_>> = term.coefficients().iter().rev().map(name).collect();
        Some((
            parts.filter(|parts| !parts.is_empty())?,
            term.offset().clone(),
        ))
    }

    pub fn needed(&self, goal: &Fact) -> Option<String> {
        let sign = match goal {
            Fact::Ge(_) => "<=",
            Fact::Eq(_) => "==",
            Fact::Ne(_) => "!=",
            _ => return None,
        };
        let (parts, constant) = self.spelled(&goal.terms()[0])?;
        let negated = Vec::from_iter(parts.iter().map(|(name, factor)| (name.clone(), -factor)));
        Some(format!(
            "{} {sign} {}",
            positive_side(&negated, &-&constant),
            positive_side(&parts, &constant)
        ))
    }

    /// The facts about the values in question come first: those of the goal, and those with these names.
    pub fn known(&self, goal: Option<&Fact>, names: &[String]) -> Vec<String> {
        let is_asked = |(name, value): &(String, Term)| {
            let mut asked = goal.into_iter().flat_map(Fact::terms).flat_map(Term::vars);
            names.contains(name) || asked.any(|var| !value.coefficient(var).is_zero())
        };
        let mut values = Vec::from_iter(&self.values);
        values.sort_by_key(|named| !is_asked(named));
        let mut all = Vec::new();
        for named @ (name, value) in &values {
            let range = self.path.range(value);
            let told = match (telling(range.low), telling(range.high)) {
                (Some(low), Some(high)) if low == high => Some(format!("{name} == {low}")),
                (Some(low), Some(high)) => Some(format!("{low} <= {name} <= {high}")),
                (Some(low), None) => Some(format!("{low} <= {name}")),
                (None, Some(high)) => Some(format!("{name} <= {high}")),
                (None, None) => None,
            };
            all.extend(told.map(|told| (is_asked(named), told)));
        }
        // One value stands for all that are spelled alike.
        let mut seen = Vec::<&(String, Term)>::new();
        for named @ (name, value) in values
            .into_iter()
            .filter(|(_, value)| value.as_constant().is_none())
        {
            match seen.iter().find(|(_, other)| other == value) {
                Some(first) => all.push((is_asked(first), format!("{name} == {}", first.0))),
                None => seen.push(named),
            }
        }
        let pairs =
            (0..seen.len()).flat_map(|i| (i + 1..seen.len()).flat_map(move |j| [(i, j), (j, i)]));
        let relation = |(i, j): (usize, usize)| {
            let ((a, x), (b, y)) = (seen[i], seen[j]);
            let most = telling(self.path.greatest(&(x - y)))?;
            let apart = self
                .path
                .greatest(x)
                .zip(self.path.greatest(&-y))
                .map(|(high, low)| high + low);
            if apart.is_some_and(|apart| apart <= most) || most.bit_length() > 16 {
                return None;
            }
            let [a, b] = [a, b].map(|name| [(name.clone(), Int::ONE)]);
            let (a, b) = (positive_side(&a, &-&most), positive_side(&b, &most));
            Some((is_asked(seen[i]), is_asked(seen[j]), format!("{a} <= {b}")))
        };
        let relations = pairs.filter_map(relation).take(MOST_RELATIONS);
        all.extend(relations.map(|(a, b, told)| (a || b, told)));
        all.sort_by_key(|(is_asked, _)| !is_asked);
        let asked = all.iter().filter(|(is_asked, _)| *is_asked).count();
        if asked > 0 {
            all.truncate(asked + MOST_ASIDES);
        }
        let told = all.into_iter().map(|(_, told)| told);
        told.chain(self.remarks.iter().cloned()).collect()
    }
}

/// The values that are the sum of two others, by their spelling.
pub fn sums(values: &[(String, Term)]) -> Vec<String> {
    let varying = Vec::from_iter(
        values
            .iter()
            .filter(|(_, value)| value.as_constant().is_none()),
    );
    let mut all = Vec::new();
    for (index, (a, x)) in varying.iter().enumerate() {
        for (b, y) in &varying[index + 1..] {
            let total = values.iter().find(|(_, value)| *value == x + y);
            all.extend(total.map(|(name, _)| format!("{a} + {b} == {name}")));
        }
    }
    all
}

/// The variables that are visible at an address, as a path has them.
pub fn vocabulary_at(path: Path, address: u64) -> Option<Vocabulary> {
    let routine = path.context.debug.declarations().routine_at(address)?;
    let mut vocabulary = Vocabulary::of(path);
    let mut names = BTreeSet::new();
    let visible = Vec::from_iter(routine.visible(address).filter(|v| names.insert(&v.name)));
    for variable in visible.into_iter().rev() {
        vocabulary.add_variable(variable, address);
    }
    Some(vocabulary)
}

/// The parameters of a function that has no frame yet, or none any more, by the calling convention.
/// `path` has the registers of the function's entry, and `returned` those at its end.
pub fn parameters_of<'a>(
    path: Path<'a>,
    entry: u64,
    returned: Option<&Registers>,
) -> Option<Vocabulary<'a>> {
    let (declarations, abi) = (path.context.debug.declarations(), path.abi());
    let mut routines = declarations.routines().iter();
    let routine = routines.find(|it| !it.is_inlined && abi.entry(it.entry()) == entry)?;
    let held =
        |all: &Registers, whole, kind: &Type| all.get(abi.part(whole, kind.view()?)).cloned();
    let result = returned.and_then(|all| held(all, abi.result, &routine.result));
    let fits = |kind, most| declarations.size_of(kind).is_some_and(|size| size <= most);
    let passed = (routine.parameters().zip(abi.integer_arguments().iter()))
        .take_while(|(it, _)| fits(&it.kind, 8) && fits(&routine.result, 16))
        .map(|(it, register)| {
            (
                &it.name[..],
                held(&path.state.regs, register, &it.kind),
                &it.kind,
            )
        });
    let all = Vec::from_iter(passed.chain([("\\result", result, &routine.result)]));
    let mut vocabulary = Vocabulary::of(path);
    for (name, word, kind) in all {
        if let (Some(word), Some(view)) = (word, kind.view()) {
            let value = bits::wrapped(&mut vocabulary.path, view, &word, &mut Vec::new());
            vocabulary.add_value(name.to_owned(), value, kind, 0);
        }
    }
    Some(vocabulary)
}
