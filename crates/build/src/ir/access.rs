//! The calls that check memory, and the copies and fills that check it themselves.

use super::by_value;
use super::module::Module;
use super::pointers::Pointers;
use super::syntax::{Call, Instruction, typed};

/// A check touches none of the program's memory, so the optimiser treats the accesses around it as
/// it would without. But it has an effect, so it is never deleted. It keeps its own line, and
/// weighs nothing when the inliner measures a function.
const CHECK: &str = "nounwind willreturn nofree nosync nocallback nomerge \
    memory(inaccessiblemem: readwrite) \"call-inline-cost\"=\"0\"";
const TRANSFER: &str = "nounwind willreturn nofree nosync nocallback \
    memory(argmem: readwrite, inaccessiblemem: readwrite) \"call-inline-cost\"=\"5\"";
/// Those for which the runtime has a check of their own.
const SIZES: [i64; 5] = [1, 2, 4, 8, 16];

/// No pointer is `nocapture`. If it were, the optimiser could make one variable of a local and its
/// copy, and would forget their scopes.
pub fn declare(module: &mut Module) {
    let pointer = "ptr readnone";
    for kind in ["load", "store"] {
        for size in SIZES {
            module.declare(&format!(
                "declare void @__asan_{kind}{size}({pointer}) {CHECK}"
            ));
        }
        module.declare(&format!(
            "declare void @__asan_{kind}N({pointer}, i64) {CHECK}"
        ));
    }
    for kind in [Kind::Copy, Kind::Move, Kind::Fill] {
        let (name, intrinsic) = (kind.name(), kind.intrinsic());
        let (from, byte) = match kind {
            Kind::Fill => ("i8 zeroext", "i8"),
            _ => ("ptr readonly", "ptr"),
        };
        module.declare(&format!(
            "declare void @__asan_{name}(ptr, {from}, i64) {TRANSFER}"
        ));
        module.declare(&format!("declare void @{intrinsic}(ptr, {byte}, i64, i1)"));
    }
}

#[derive(Clone, Copy)]
pub struct Access<'f> {
    pub pointer: &'f str,
    pub size: i64,
    pub writes: bool,
}

impl<'f> Access<'f> {
    /// Of a load or a store.
    pub fn of(instruction: Instruction<'f>, pointers: &Pointers) -> Option<Access<'f>> {
        let writes = instruction.name == "store";
        if !writes && instruction.name != "load" {
            return None;
        }
        let operands = instruction.operands();
        let size = pointers.scope.types.stored_size(typed(operands[0]).0);
        Some(Access {
            pointer: typed(operands[1]).1,
            size: size.expect("the target loads and stores only types of a fixed size"),
            writes,
        })
    }

    /// The reads of a call's `byval` arguments. On x86-64 the call itself copies a large struct.
    pub fn of_arguments(instruction: Instruction<'f>, pointers: &Pointers) -> Vec<Access<'f>> {
        let copied = |argument: &'f str| {
            let size = pointers.scope.types.size(by_value::copied(argument)?);
            Some(Access {
                pointer: typed(argument).1,
                size: size.expect("an argument has a fixed size"),
                writes: false,
            })
        };
        instruction
            .arguments()
            .into_iter()
            .filter_map(copied)
            .collect()
    }

    /// The one that a call checks.
    pub fn checked_by(call: &Call<'f>) -> Option<Access<'f>> {
        let name = call.callee.strip_prefix("__asan_")?;
        let size = name.strip_prefix("load").or(name.strip_prefix("store"))?;
        let size = call.arguments.get(1).map_or(size, |argument| argument.1);
        Some(Access {
            pointer: call.arguments.first()?.1,
            size: size.parse().ok()?,
            writes: name.starts_with("store"),
        })
    }

    pub fn check(self, place: &str) -> String {
        let Access { pointer, size, .. } = self;
        let kind = if self.writes { "store" } else { "load" };
        match SIZES.contains(&size) {
            true => format!("call void @__asan_{kind}{size}(ptr {pointer}){place}"),
            false => format!("call void @__asan_{kind}N(ptr {pointer}, i64 {size}){place}"),
        }
    }

    /// Whether it lies inside a variable, whatever the path. That may be out of scope.
    pub fn is_inside(self, pointers: &Pointers<'f>) -> bool {
        let mut origins = pointers.origins(self.pointer).into_iter();
        origins.all(|origin| pointers.is_inside(origin, self.size, self.writes))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Copy,
    Move,
    Fill,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Kind::Copy => "memcpy",
            Kind::Move => "memmove",
            Kind::Fill => "memset",
        }
    }

    fn intrinsic(self) -> &'static str {
        match self {
            Kind::Copy => "llvm.memcpy.p0.p0.i64",
            Kind::Move => "llvm.memmove.p0.p0.i64",
            Kind::Fill => "llvm.memset.p0.i64",
        }
    }
}

/// A copy, move or fill. The optimiser may split or delete the intrinsic, but not the runtime's.
pub struct Transfer<'f> {
    pub kind: Kind,
    pub is_intrinsic: bool,
    pub to: &'f str,
    /// The byte, for a fill.
    pub from: &'f str,
    pub size: &'f str,
}

impl<'f> Transfer<'f> {
    pub fn of(call: &Call<'f>) -> Option<Transfer<'f>> {
        let is_intrinsic = call.callee.starts_with("llvm.");
        let is_called = |kind: &Kind| match call.callee.strip_prefix("__asan_") {
            Some(name) => name == kind.name(),
            None => call.callee.replace(".inline", "") == kind.intrinsic(),
        };
        let kind = [Kind::Copy, Kind::Move, Kind::Fill]
            .into_iter()
            .find(is_called)?;
        let [(_, to), (_, from), (_, size), ..] = call.arguments[..] else {
            return None;
        };
        Some(Transfer {
            kind,
            is_intrinsic,
            to,
            from,
            size,
        })
    }

    /// The write, and then any read. None if the size is not constant.
    pub fn accesses(&self) -> Vec<Access<'f>> {
        let Ok(size) = self.size.parse() else {
            return Vec::new();
        };
        let ends = [(self.to, true), (self.from, false)].into_iter();
        let ends = ends.take(if self.kind == Kind::Fill { 1 } else { 2 });
        ends.map(|(pointer, writes)| Access {
            pointer,
            size,
            writes,
        })
        .collect()
    }

    fn arguments(&self) -> String {
        let ty = if self.kind == Kind::Fill { "i8" } else { "ptr" };
        format!("ptr {}, {ty} {}, i64 {}", self.to, self.from, self.size)
    }

    pub fn in_runtime(&self, place: &str) -> String {
        let (name, arguments) = (self.kind.name(), self.arguments());
        format!("call void @__asan_{name}({arguments}){place}")
    }

    pub fn as_intrinsic(&self, place: &str) -> String {
        let (name, arguments) = (self.kind.intrinsic(), self.arguments());
        format!("call void @{name}({arguments}, i1 false){place}")
    }
}
