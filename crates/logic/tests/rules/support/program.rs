//! The small programs that cases run, and their lemmas. `Prelude.v` defines the same in Rocq.

use crashproof_binary::Region;

use super::*;

pub const START: u64 = 4096;
/// The addresses after the first instruction, and where its branch leads.
pub const NEXT: u64 = START + 4;
pub const TARGET: u64 = START + 64;

pub const A0: Register = Register::FIRST_ARGUMENT;
pub const A1: Register = Register::SECOND_ARGUMENT;
pub const A2: Register = Register::THIRD_ARGUMENT;
/// Holds nothing at the start.
pub const T0: Register = Register(5);

/// The slot of the read-only segment `8192..8208`. A writable one follows it.
pub const CONSTANTS: Slot = Slot(2);

/// Service `i` is at address `i`.
const CORE: [Service; 8] = {
    use Service::*;
    [Check, Mark, Allocate, Release, Measure, Move, Copy, Fill]
};

pub fn core_address(service: Service) -> Term {
    Term::constant(CORE.iter().position(|other| *other == service).unwrap())
}

#[derive(Clone)]
pub struct Toy {
    pub code: Vec<Micro>,
    pub regions: Vec<Region>,
    pub architecture: Architecture,
}

impl Default for Toy {
    fn default() -> Toy {
        let region = |start, writable| Region {
            start,
            stop: start + 16,
            writable,
        };
        Toy {
            code: Vec::new(),
            regions: vec![region(8192, false), region(8208, true)],
            architecture: Architecture::default(),
        }
    }
}

impl Code for Toy {
    fn fetch(&self, pc: u64) -> Option<Micro> {
        let offset = pc.checked_sub(START).filter(|offset| offset % 4 == 0)?;
        self.code.get(offset as usize / 4).cloned()
    }

    fn core_service(&self, pc: u64) -> Option<Service> {
        CORE.get(pc as usize).copied()
    }

    fn image(&self, address: u64) -> u8 {
        (address as u8).wrapping_mul(37)
    }

    fn regions(&self) -> &[Region] {
        &self.regions
    }

    fn ordinary_start(&self) -> u64 {
        START
    }

    fn architecture(&self) -> Architecture {
        self.architecture
    }
}

/// One lemma: a block of positive size is a predicate, with a witness of which a relation holds.
pub fn extension() -> Extension {
    let lemma = Lemma {
        arity: 2,
        hypotheses: facts("1 <= v2"),
        consumes: vec![block("v1", "v2")],
        witnesses: 1,
        conclusions: vec![Fact::Rel(
            Relation::Defined(DefinitionId(1)),
            terms("v3, v2"),
        )],
        produces: vec![Resource::Predicate(DefinitionId(1), terms("v1, v3"))],
    };
    Extension {
        lemmas: vec![lemma],
    }
}

pub fn reg(register: Register) -> Box<Expr> {
    Box::new(Expr::Reg(register))
}

pub fn assign(value: Expr) -> Micro {
    Micro::Assign {
        register: T0,
        value,
        next: NEXT,
    }
}

/// Loads `t0` from `a0`.
pub fn load(signed: bool, size: u8) -> Micro {
    Micro::Load {
        register: T0,
        signed,
        size,
        address: *reg(A0),
        next: NEXT,
    }
}

/// Stores `a1` at `a0`.
pub fn store(size: u8) -> Micro {
    Micro::Store {
        size,
        address: *reg(A0),
        value: *reg(A1),
        next: NEXT,
    }
}

pub fn if_equal() -> Micro {
    Micro::IfEqual {
        a: *reg(A0),
        b: *reg(A1),
        yes: TARGET,
        no: NEXT,
    }
}

pub fn if_less(signed: bool) -> Micro {
    Micro::IfLess {
        signed,
        a: *reg(A0),
        b: *reg(A1),
        yes: TARGET,
        no: NEXT,
    }
}

pub fn jump(target: Expr) -> Micro {
    Micro::Jump {
        link: Register::LINK,
        back: NEXT,
        target,
    }
}

pub fn system_call(case: Case, number: &str) -> Case {
    case.holding(Register::NUMBER, number)
        .running(Micro::System { next: NEXT })
}

pub fn core_call(case: Case, service: Service) -> Case {
    case.at(core_address(service))
        .holding(Register::LINK, "4100")
}
