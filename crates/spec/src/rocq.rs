//! Writes a theory as Rocq text, for `theories/Library/Claims.v`. The text holds numbers, and names
//! that are words of letters and digits. The kernel checks it as it would a stranger's.

use crashproof_binary::View;
use crashproof_logic::{DefinitionId, Fact, Int, Note, Relation, Resource, Saying, Term};

use crate::array::ITEM;
use crate::clause::{Clause, Numbering};
use crate::formula::{Comparison, Formula, Order, Symbol, Value};
use crate::lemma::Claim;
use crate::operator::operator_of;
use crate::predicate::Case;
use crate::source::Span;
use crate::stated::{Condition, Function, Parameter, Stated};
use crate::theory::Theory;

const IMPORTS: &str = "From Coq Require Import ZArith List Lia.
From Crashproof Require Import Logic.Heap Logic.Separation Checker.Term Checker.Fact Checker.Resource.
From Crashproof Require Import Library.Arrays Library.Functions Library.Clauses Library.Predicates.
Import ListNotations.
Local Open Scope Z_scope.
";

/// An author may spell arithmetic otherwise than the hint does, and join cases that it lists apart.
const FOLLOWS: &str = "Ltac adapt := intros; first [eassumption | reflexivity | lia | auto with zarith].
Ltac by_part proof := lazymatch type of proof with
  | _ /\\ _ => first [by_part (proj1 proof) | by_part (proj2 proof)]
  | _ => eapply proof; solve [adapt] end.
Ltac in_order stated :=
  repeat (let x := fresh in intros x; try specialize (stated x));
  repeat lazymatch type of stated with ?premise -> _ =>
    let given := fresh in assert (given : premise) by adapt; specialize (stated given) end;
  repeat split; intros; by_part stated.
Ltac follows proved :=
  let stated := fresh in pose proof proved as stated;
  first [exact stated | intros; first [eapply stated; solve [adapt] | repeat split; intros; eapply stated; solve [adapt]]
        | in_order stated].
";

/// Words that Rocq or the generated text has a use for.
const TAKEN: [&str; 22] = [
    "as", "at", "by", "cofix", "else", "end", "exists", "fix", "for", "forall", "fun", "if", "in",
    "let", "match", "mod", "return", "then", "using", "where", "with", "h",
];

pub struct RocqFiles {
    /// The table of predicates, for an author's lemma file to require.
    pub predicates: String,
    /// Defines `lemmas`, and proves `lemmas_hold`.
    pub extension: String,
    /// Whether the extension requires an author's lemma file.
    pub needs_lemmas: bool,
    /// Lines of the extension that rest on that file, each with its hint and what the hint asks for.
    pub demands: Vec<(usize, Span, String)>,
}

fn list<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    format!(
        "[{}]",
        Vec::from_iter(items.into_iter().map(show)).join("; ")
    )
}

fn number(value: &Int) -> String {
    if value.is_negative() {
        format!("({value})")
    } else {
        value.to_string()
    }
}

fn id(DefinitionId(id): DefinitionId) -> String {
    format!("{id}%positive")
}

fn term(term: &Term) -> String {
    let parts = list(term.coefficients(), |(var, factor)| {
        format!("({}%positive, {factor})", var.0)
    });
    format!("(Term {} {parts})", number(term.offset()))
}

fn fact(stated: &Fact) -> String {
    match stated {
        Fact::Ge(t) => format!("(Ge {})", term(t)),
        Fact::Eq(t) => format!("(Fact.Eq {})", term(t)),
        Fact::Ne(t) => format!("(Ne {})", term(t)),
        Fact::Rel(Relation::Defined(function), all) => {
            format!("(Rel (Defined {}) {})", id(*function), list(all, term))
        }
        Fact::Rel(..) => unreachable!("hints have no operators of the machine"),
        Fact::Never(all, count, body) => {
            format!("(Never {} {count} {})", list(all, term), list(body, fact))
        }
    }
}

fn note(note: &Note) -> String {
    let says = match &note.says {
        Saying::Contents(value, origin) => format!("(Contents {} {})", term(value), term(origin)),
        _ => "Addressable".into(),
    };
    format!("Note {} {} {says}", term(&note.from), term(&note.until))
}

fn case(case: &Case) -> String {
    let resources = list(&case.resources, |(resource, _)| match resource {
        Resource::Bytes(o) => {
            format!(
                "Bytes (Object {} {} {} {})",
                term(&o.start),
                term(&o.stop),
                o.mutable,
                list(o.notes.iter(), note)
            )
        }
        Resource::Block(first, size) => format!("Block {} {}", term(first), term(size)),
        Resource::Predicate(inner, all) => format!("Predicate {} {}", id(*inner), list(all, term)),
    });
    format!(
        "(Case {} {}\n     {resources})",
        case.locals,
        list(&case.facts, |(f, _)| fact(f))
    )
}

fn linear(value: &Value, names: &[Value]) -> String {
    match value {
        Value::Number(n) => format!("(Number {})", number(n)),
        Value::Plus(a, b) => format!("(Plus {} {})", linear(a, names), linear(b, names)),
        Value::Minus(a, b) => format!("(Minus {} {})", linear(a, names), linear(b, names)),
        Value::Times(k, a) => format!("(Times {} {})", number(k), linear(a, names)),
        _ => format!(
            "(Name {})",
            names
                .iter()
                .position(|n| n == value)
                .expect("it is numbered")
        ),
    }
}

fn applied(function: DefinitionId, operands: &[Value], names: &[Value]) -> String {
    format!(
        "({}, {})",
        id(function),
        list(operands, |operand| linear(operand, names))
    )
}

fn clause(clause: &Clause, free: &[Symbol]) -> String {
    let names = clause.body(free).0.names;
    let calls = names.iter().filter_map(|name| match name {
        Value::Call(function, operands) => Some(applied(*function, operands, &names)),
        _ => None,
    });
    let comparison = |Comparison(order, a, b): &Comparison| {
        format!(
            "(Comparison {order:?} {} {})",
            linear(a, &names),
            linear(b, &names)
        )
    };
    let (premises, conclusion) = (
        list(&clause.premises, comparison),
        comparison(&clause.conclusion),
    );
    format!(
        "Clause {} {} {premises} {conclusion}",
        clause.bound.len(),
        list(calls, |call| call)
    )
}

fn condition(condition: &Condition, free: &[Symbol]) -> String {
    let names = Numbering::new(free).names;
    let holding = list(&condition.holding, |(inner, operands)| {
        applied(*inner, operands, &names)
    });
    format!(
        "(Condition {} {holding})",
        list(&condition.clauses, |each| clause(each, free))
    )
}

impl Function {
    fn on_list(&self) -> String {
        let mut operands = (0..).map(|position| format!("(nth {position} all 0)"));
        let mut next = || operands.next().expect("they have no end");
        let operand = |is_array: &bool| match is_array {
            true => format!(" (slice {} {})", next(), next()),
            false => format!(" {}", next()),
        };
        format!(
            "fun all => {}{}",
            self.rocq,
            String::from_iter(self.takes_array.iter().map(operand))
        )
    }
}

impl Stated {
    fn name_of(&self, symbol: Symbol) -> String {
        let name = self
            .names
            .get(&symbol)
            .map_or("first", |name| name.trim_start_matches('\\'));
        let is_shared = self
            .names
            .iter()
            .any(|(other, same)| *other < symbol && same == name);
        let is_plain = name.starts_with(|c: char| c.is_ascii_lowercase()) && !name.contains('_');
        match is_shared || !is_plain || TAKEN.contains(&name) || !self.names.contains_key(&symbol) {
            true => format!("x{}_{}", name.to_lowercase(), symbol.0),
            false => name.to_owned(),
        }
    }

    fn first_of(&self, array: &Value) -> Option<Value> {
        self.parameters
            .iter()
            .find_map(|parameter| match *parameter {
                Parameter::Array(own, first) if Value::Symbol(own) == *array => {
                    Some(Value::Symbol(first))
                }
                _ => None,
            })
    }

    /// The proof of what `Claims.v` asks for, from that of the statement as a person reads it.
    fn obligation(&self, lemma: &str, part: Option<usize>) -> String {
        let mut bound = self.symbols();
        if let Some(index) = part {
            bound.retain(|symbol| self.closed(index).bound.contains(symbol));
        }
        let name = |symbol| {
            if bound.contains(&symbol) {
                self.name_of(symbol)
            } else {
                "0".into()
            }
        };
        let arguments = self.parameters.iter().map(|parameter| match *parameter {
            Parameter::Number(symbol) => format!(" {}", name(symbol)),
            Parameter::Array(array, first) => {
                format!(" (Arrays.slice {} {})", name(array), name(first))
            }
        });
        let mut proof = format!("({lemma}{})", String::from_iter(arguments));
        if let Some(index) = part {
            proof = (0..index).fold(proof, |proof, _| format!("(Logic.proj2 {proof})"));
            if index + 1 < self.given.clauses.len() {
                proof = format!("(Logic.proj1 {proof})");
            }
        }
        (bound.iter().rev()).fold(proof, |proof, symbol| {
            format!("(fun {} : Z => {proof})", name(*symbol))
        })
    }
}

impl Theory {
    /// `None` if an array is shifted.
    fn spelled(&self, value: &Value, lemma: &Stated) -> Option<String> {
        let spelled = |value| self.spelled(value, lemma);
        Some(match value {
            Value::Symbol(symbol) => lemma.name_of(*symbol),
            Value::Number(n) => number(n),
            Value::Plus(a, b) => format!("({} + {})", spelled(a)?, spelled(b)?),
            Value::Minus(a, b) => format!("({} - {})", spelled(a)?, spelled(b)?),
            Value::Times(k, a) => format!("({} * {})", number(k), spelled(a)?),
            Value::Call(ITEM, operands) => match &operands[..] {
                [array, Value::Plus(first, index)] if lemma.first_of(array)? == **first => {
                    format!("({} {})", spelled(array)?, spelled(index)?)
                }
                _ => return None,
            },
            Value::Call(function, operands) => {
                let (function, mut operands) = (&self.functions[function], operands.iter());
                let mut text = function.rocq.clone();
                for is_array in &function.takes_array {
                    let operand = operands.next()?;
                    if *is_array && lemma.first_of(operand).as_ref() != operands.next() {
                        return None;
                    }
                    text += &format!(" {}", spelled(operand)?);
                }
                format!("({text})")
            }
            Value::Choice(test, yes, no) => {
                let test = self.tested(test, lemma)?;
                format!("(if {test} then {} else {})", spelled(yes)?, spelled(no)?)
            }
        })
    }

    /// A formula as a Boolean.
    fn tested(&self, test: &Formula, lemma: &Stated) -> Option<String> {
        let each = |parts: &[Formula], both, none: &str| {
            let mut parts = parts.iter().map(|part| self.tested(part, lemma));
            parts.try_fold(none.to_owned(), |all, it| {
                Some(format!("({both} {all} {})", it?))
            })
        };
        match test {
            Formula::Compare(Comparison(order, a, b)) => {
                let (a, b) = (self.spelled(a, lemma)?, self.spelled(b, lemma)?);
                Some(match order {
                    Order::Below => format!("({a} <? {b})"),
                    Order::AtMost => format!("({a} <=? {b})"),
                    Order::Above => format!("({b} <? {a})"),
                    Order::AtLeast => format!("({b} <=? {a})"),
                    Order::Same => format!("({a} =? {b})"),
                    Order::Different => format!("(Datatypes.negb ({a} =? {b}))"),
                })
            }
            Formula::All(parts) => each(parts, "Datatypes.andb", "Datatypes.true"),
            Formula::Any(parts) => each(parts, "Datatypes.orb", "Datatypes.false"),
            Formula::Forall(..) => None,
        }
    }

    /// A function of a lemma's parameters, by recursion on `count`. In `step`, the symbol `before`
    /// stands for its value at one less. See `theories/Library/Recursion.v`.
    #[doc(hidden)]
    pub fn recursion(
        &self,
        lemma: &Stated,
        [count, before]: [Symbol; 2],
        [base, step]: [&Value; 2],
    ) -> Option<String> {
        let parameters = lemma.parameters.iter().map(|parameter| match *parameter {
            Parameter::Number(symbol) => format!(" ({} : Z)", lemma.name_of(symbol)),
            Parameter::Array(array, _) => format!(" ({} : Z -> Z)", lemma.name_of(array)),
        });
        let (count, before) = (lemma.name_of(count), lemma.name_of(before));
        Some(format!(
            "(fun{} => Crashproof.Library.Recursion.iterate {} (fun {count} {before} : Z => {}) {count})",
            String::from_iter(parameters),
            self.spelled(base, lemma)?,
            self.spelled(step, lemma)?,
        ))
    }

    /// The statement of a lemma, as `Clauses.reading` computes it.
    #[doc(hidden)]
    pub fn reading(&self, lemma: &Stated) -> Option<String> {
        let comparison = |Comparison(order, a, b): &Comparison| {
            let sign = match order {
                Order::Below => "<",
                Order::AtMost => "<=",
                Order::Above => ">",
                Order::AtLeast => ">=",
                Order::Same => "=",
                Order::Different => "<>",
            };
            Some(format!(
                "{} {sign} {}",
                self.spelled(a, lemma)?,
                self.spelled(b, lemma)?
            ))
        };
        let clause = |clause: &Clause| {
            let bound = clause
                .bound
                .iter()
                .map(|s| format!("forall {} : Z, ", lemma.name_of(*s)));
            let steps: Option<Vec<_>> = clause.comparisons().map(comparison).collect();
            Some(format!(
                "({}{})",
                String::from_iter(bound),
                steps?.join(" -> ")
            ))
        };
        let clauses = |condition: &Condition| {
            condition
                .clauses
                .iter()
                .map(clause)
                .collect::<Option<Vec<_>>>()
        };
        let held = |condition: &Condition| {
            let instance = |(inner, operands): &(DefinitionId, Vec<Value>)| {
                let operands = operands
                    .iter()
                    .filter_map(|operand| self.spelled(operand, lemma));
                let name = self
                    .predicate(*inner)
                    .and_then(|d| d.name.clone())
                    .unwrap_or_default();
                format!(
                    "Hints.Predicates.is_{name} hinted_functions {}",
                    Vec::from_iter(operands).join(" ")
                )
            };
            format!("star_all {} h", list(&condition.holding, instance))
        };
        let mut results = clauses(&lemma.given)?.join(" /\\ ");
        if results.is_empty() {
            results = "True".into();
        }
        if lemma.needed.holding.len() + lemma.given.holding.len() > 0 {
            results = format!(
                "forall h, {} -> ({results}) /\\ {}",
                held(&lemma.needed),
                held(&lemma.given)
            );
        }
        let parameters = lemma.parameters.iter().map(|parameter| match *parameter {
            Parameter::Number(symbol) => format!("forall {} : Z, ", lemma.name_of(symbol)),
            Parameter::Array(array, _) => format!("forall {} : Z -> Z, ", lemma.name_of(array)),
        });
        let steps = [clauses(&lemma.needed)?, vec![results]].concat();
        Some(String::from_iter(parameters) + &steps.join(" -> "))
    }

    fn claim_text(&self, claim: &Claim) -> String {
        let element = |view: &View| format!("(Element {} W{})", view.signed, view.bits / 8);
        let shape =
            |(predicate, count): &(DefinitionId, u32)| format!("({}, {count}%nat)", id(*predicate));
        match claim {
            Claim::Total(function, arity) => match operator_of(*function) {
                Some(op) => format!("Operation {} Micro.{op:?}", id(*function)),
                None => format!("Total {} {arity}", id(*function)),
            },
            Claim::Functional(function, arity) => format!("Functional {} {arity}", id(*function)),
            Claim::Select(view) => format!("Select {}", element(view)),
            Claim::Encode(view) => format!("Encode {}", element(view)),
            Claim::Decode(view) => format!("Decode {}", element(view)),
            Claim::Update => "Update".into(),
            Claim::Fold(predicate, so) => format!("Fold {} {so}", id(*predicate)),
            Claim::Unfold(predicate, so) => format!("Unfold {} {so}", id(*predicate)),
            Claim::FoldAround(predicate, so, position) => {
                format!("FoldAround {} {so} {position}", id(*predicate))
            }
            Claim::AllHole(p) => format!("AllHole {}", shape(p)),
            Claim::Fill(p, q) => format!("Fill {} {}", shape(p), shape(q)),
            Claim::Nest(p, q, r) => format!("Nest {} {} {}", shape(p), shape(q), shape(r)),
            Claim::Stated(key, Some(index)) => {
                let only = clause(&self.stated[key].closed(*index), &[]);
                format!("Stated 0 (Condition [] []) (Condition [{only}] [])")
            }
            Claim::Stated(key, None) => {
                let (lemma, free) = (&self.stated[key], self.stated[key].symbols());
                let (needed, given) = (
                    condition(&lemma.needed, &free),
                    condition(&lemma.given, &free),
                );
                format!("Stated {} {needed} {given}", free.len())
            }
        }
    }

    fn predicates_text(&self) -> String {
        let rows = list(&self.predicates, |(predicate, d)| {
            let (guard, yes, no) = (fact(&d.guard), case(&d.if_so), case(&d.if_not));
            format!(
                "\n  ({}, Cases {} {guard}\n    {yes}\n    {no})",
                id(*predicate),
                d.parameters
            )
        });
        let mut text = format!("Definition hinted_predicates : table := {rows}.\n");
        for (predicate, definition) in &self.predicates {
            if let Some(name) = &definition.name {
                let names = Vec::from_iter((0..definition.parameters).map(|n| format!("x{n}")));
                text += &format!(
                    "Definition is_{name} F {} := defined F hinted_predicates {} {}.\n",
                    names.join(" "),
                    id(*predicate),
                    list(&names, String::clone),
                );
            }
        }
        text
    }

    pub fn rocq(&self) -> RocqFiles {
        let own = self
            .functions
            .values()
            .map(|f| f.span)
            .chain(self.stated.values().map(|l| l.span));
        let needs_lemmas = own.into_iter().any(|span| span.is_some());
        let mut text = IMPORTS.to_owned()
            + "From Crashproof Require Import Library.Claims Library.ClaimsProof.\n";
        for module in self.modules.iter().filter(|module| !module.is_empty()) {
            text += &format!("From Crashproof Require {module}.\n");
        }
        if self.has_replies() {
            text += "From Trusted Require Specification.\n";
        }
        text += "From Hints Require Predicates.\n";
        text += if needs_lemmas {
            "From Hints Require Lemmas.\n"
        } else {
            ""
        };
        text += FOLLOWS;
        let mut demands = Vec::new();
        let mut demand = |text: &mut String, line: String, span: Option<Span>, wanted: String| {
            demands.extend(span.map(|span| (text.lines().count() + 1, span, wanted)));
            *text += &line;
        };
        for (DefinitionId(n), function) in &self.functions {
            let operands = function
                .takes_array
                .iter()
                .map(|is| if *is { "(Z -> Z) -> " } else { "Z -> " });
            let name = function.rocq.trim_start_matches("Hints.Lemmas.");
            let wanted = format!("Definition {name} : {}Z", String::from_iter(operands));
            let line = format!(
                "Definition function_{n} : list Z -> Z := {}.\n",
                function.on_list()
            );
            demand(&mut text, line, function.span, wanted);
        }
        let functions = list(self.functions.keys(), |f| {
            format!("({}, function_{})", id(*f), f.0)
        });
        text += &format!("Definition hinted_functions : functions := {functions}.\n");
        for (key, lemma) in &self.stated {
            let reading = self.reading(lemma).expect("it was read when it was stated");
            let line = format!(
                "Lemma stated_{key} : {reading}. Proof. {}. Qed.\n",
                lemma.proof
            );
            let wanted = format!(
                "Lemma {} : {}",
                lemma.name,
                reading.replace("Hints.Lemmas.", "")
            );
            demand(&mut text, line, lemma.span, wanted);
        }
        let claims = list(self.claims(), |claim| {
            format!("\n  {}", self.claim_text(claim))
        });
        let obligations =
            self.claims()
                .iter()
                .rev()
                .fold("I".to_owned(), |rest, claim| match claim {
                    Claim::Stated(key, part) => {
                        format!(
                            "(conj {}\n    {rest})",
                            self.stated[key].obligation(&format!("stated_{key}"), *part)
                        )
                    }
                    Claim::Total(function, _) if operator_of(*function).is_some() => {
                        format!("(conj (fun _ _ => eq_refl)\n    {rest})")
                    }
                    _ => rest,
                });
        text += &format!(
            "Definition lemmas := theory hinted_functions Hints.Predicates.hinted_predicates {claims}.
Theorem lemmas_hold : Crashproof.Checker.Meaning.extension_holds lemmas.
Proof.
  apply theory_holds; [reflexivity|].
  exact {obligations}.
Qed.
"
        );
        RocqFiles {
            predicates: IMPORTS.to_owned() + &self.predicates_text(),
            extension: text,
            needs_lemmas,
            demands,
        }
    }
}
