//! Makes rustc's IR like that of our clang.
//!
//! rustc has a later LLVM, and makes the optimiser many more promises, which `unsafe` code can break.
//! Those go, and with them most of the newer syntax. clang refuses whatever else it does not know.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::module::{Function, Module, symbol};
use super::pointers::{Pointers, Scope};
use super::syntax::{escaped, outside_strings, unescaped, with_attributes, words};

const TARGET: [&str; 2] = [
    "target datalayout = \"e-m:e-p:64:64-i64:64-i128:128-n32:64-S128\"",
    "target triple = \"riscv64-unknown-linux4.19.0-musl\"",
];

/// The attributes of functions that promise nothing about memory or values.
const KEPT: &[&str] = &[
    "alwaysinline",
    "cold",
    "inlinehint",
    "naked",
    "noinline",
    "noreturn",
    "nounwind",
    "returns_twice",
];
/// What clang makes of the flags in `flags.rs`.
const ADDED: &str = r#"null_pointer_is_valid "disable-tail-calls"="true" "no-jump-tables"="true""#;

static PROMISES: LazyLock<Regex> = LazyLock::new(|| {
    let plain = "allocalign|allocptr|dead_on_return|dead_on_unwind|disjoint|exact|inbounds|nneg|noalias|\
        nocapture|nofree|nonnull|noundef|nsw|nusw|nuw|readnone|readonly|returned|samesign|writable|writeonly";
    let bracketed = "captures|dead_on_return|dereferenceable|dereferenceable_or_null|initializes|nofpclass|range";
    let metadata = "align|alias.scope|captures|invariant.load|noalias|nonnull|noundef|prof|range";
    let pattern = format!(
        r" (?:{bracketed})\((?:[^()]|\([^()]*\))*\)| (?:{plain})\b|, !(?:{metadata}) ![0-9]+"
    );
    Regex::new(&pattern).expect("it is valid")
});
/// That of an access or a variable follows a comma.
static ALIGNED_POINTER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([^,]) align [0-9]+").expect("it is valid"));
static FILE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"!DIFile\(filename: "([^"]*)", directory: "([^"]*)"[^)]*\)"#).expect("it is valid")
});

/// rustc leaves these to a module of its own, which it makes as it links. Each is given by the end
/// of its name. The C allocator aligns to 16 bytes.
const ALLOCATOR: &[(&str, &str)] = &[
    (
        "___rust_alloc",
        "ptr @NAME(i64 %size, i64 %align) #GROUP {
%plain = icmp ule i64 %align, 16
br i1 %plain, label %small, label %large
small:
%block = call ptr @malloc(i64 %size)
ret ptr %block
large:
%aligned = call ptr @memalign(i64 %align, i64 %size)
ret ptr %aligned",
    ),
    (
        "___rust_alloc_zeroed",
        "ptr @NAME(i64 %size, i64 %align) #GROUP {
%plain = icmp ule i64 %align, 16
br i1 %plain, label %small, label %large
small:
%block = call ptr @calloc(i64 1, i64 %size)
ret ptr %block
large:
%aligned = call ptr @memalign(i64 %align, i64 %size)
%failed = icmp eq ptr %aligned, null
br i1 %failed, label %done, label %fill
fill:
call void @llvm.memset.p0.i64(ptr %aligned, i8 0, i64 %size, i1 false)
br label %done
done:
ret ptr %aligned",
    ),
    (
        "___rust_realloc",
        "ptr @NAME(ptr %old, i64 %before, i64 %align, i64 %size) #GROUP {
%plain = icmp ule i64 %align, 16
br i1 %plain, label %small, label %large
small:
%block = call ptr @realloc(ptr %old, i64 %size)
ret ptr %block
large:
%aligned = call ptr @memalign(i64 %align, i64 %size)
%failed = icmp eq ptr %aligned, null
br i1 %failed, label %done, label %move
move:
%shrinks = icmp ult i64 %size, %before
%kept = select i1 %shrinks, i64 %size, i64 %before
call void @llvm.memcpy.p0.p0.i64(ptr %aligned, ptr %old, i64 %kept, i1 false)
call void @free(ptr %old)
br label %done
done:
ret ptr %aligned",
    ),
    (
        "___rust_dealloc",
        "void @NAME(ptr %block, i64 %size, i64 %align) #GROUP {
call void @free(ptr %block)
ret void",
    ),
    (
        "___rust_no_alloc_shim_is_unstable_v2",
        "void @NAME() #GROUP {
ret void",
    ),
    (
        "___rust_alloc_error_handler",
        "void @NAME(i64 %size, i64 %align) #GROUP {
call void @abort()
unreachable",
    ),
];
const C_LIBRARY: [&str; 9] = [
    "declare ptr @malloc(i64)",
    "declare ptr @calloc(i64, i64)",
    "declare ptr @realloc(ptr, i64)",
    "declare ptr @memalign(i64, i64)",
    "declare void @free(ptr)",
    "declare void @abort()",
    "declare void @__crashproof_unsupported()",
    "declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)",
    "declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)",
];

/// libfuzzer-sys keeps the standard hook, which prints a panic with its backtrace. Only a panic can
/// call a hook, and here each panic traps before that.
pub fn cut_panic_hook(module: &mut Module) {
    for function in &mut module.functions {
        if symbol(&function.header).ends_with("3std9panicking12default_hook") {
            function.body = ["call void @llvm.trap()", "unreachable"]
                .map(String::from)
                .into();
        }
    }
}

pub fn respell(module: &mut Module, is_sanitized: bool) {
    module.head.splice(..0, TARGET.map(String::from));
    withdraw_promises(module);
    size_lifetimes(module);
    let group = module
        .attributes
        .iter()
        .filter_map(|it| words(it).nth(1)?[1..].parse::<u32>().ok());
    let group = group.max().map_or(0, |last| last + 1);
    module
        .attributes
        .push(format!("attributes #{group} = {{ alwaysinline nounwind }}"));
    supply_missing(module, group);
    for line in &mut module.attributes {
        let (start, list) = line.split_once('{').unwrap_or_default();
        let mut kept = Vec::from_iter(words(list).filter(|word| KEPT.contains(word)));
        // Each panic keeps its own line.
        kept.extend(kept.contains(&"noreturn").then_some("nomerge"));
        kept.extend(is_sanitized.then_some("sanitize_address"));
        *line = format!("{start}{{ {} {ADDED} }}", kept.join(" "));
    }
    module.declare("declare void @llvm.trap()");
    module.rewrite(|line, _| {
        let rest = line.strip_prefix("call void @llvm.trap()")?;
        Some(vec![format!("call void @llvm.trap() nomerge{rest}")])
    });
    // Reports find the user's file by it.
    let functions = module.functions.iter_mut();
    for entry in functions.filter(|it| symbol(&it.header) == crate::RUST_ENTRY) {
        entry.header = with_attributes(&entry.header, "noinline");
    }
}

fn withdraw_promises(module: &mut Module) {
    let withdrawn = |line: &str| {
        // The back end needs the alignment of a copy, to move whole words.
        let is_copy = line.contains("@llvm.mem");
        outside_strings(line, |part| {
            let part = PROMISES.replace_all(part, "");
            match is_copy {
                true => part.into_owned(),
                false => ALIGNED_POINTER.replace_all(&part, "$1").into_owned(),
            }
        })
    };
    let functions = module.functions.iter_mut();
    let code = functions.flat_map(|it| std::iter::once(&mut it.header).chain(&mut it.body));
    for line in code
        .chain(&mut module.declarations)
        .chain(&mut module.globals)
    {
        *line = withdrawn(line);
    }
    module.rewrite(|line, _| line.starts_with("call void @llvm.assume(").then(Vec::new));
}

/// A later LLVM takes the size from the variable.
fn size_lifetimes(module: &mut Module) {
    const MARKER: &str = "@llvm.lifetime.";
    for line in module
        .declarations
        .iter_mut()
        .filter(|it| it.contains(MARKER))
    {
        *line = format!("declare void @{}(i64, ptr)", symbol(line));
    }
    let scope = Scope::of(module);
    for function in &mut module.functions {
        let pointers = Pointers::of(&scope, function);
        let edits = function.edits(|_, line, instruction| {
            let call = instruction.call().filter(|_| line.contains(MARKER))?;
            let [(_, local)] = call.arguments[..] else {
                return None;
            };
            let size = pointers.local(local).and_then(|ty| scope.types.size(ty));
            let sized = size.map(|size| line.replacen("(ptr", &format!("(i64 {size}, ptr"), 1));
            Some(sized.into_iter().collect())
        });
        function.apply(edits);
    }
}

/// Defines the allocator, unless the program has its own, and the unwinder that backtraces would use.
fn supply_missing(module: &mut Module, group: u32) {
    let mut supplied = Vec::new();
    module.declarations.retain(|declaration| {
        let name = symbol(declaration);
        let text = match ALLOCATOR.iter().find(|(end, _)| name.ends_with(end)) {
            Some((_, text)) => text
                .replace("NAME", name)
                .replace("GROUP", &group.to_string()),
            None if name.starts_with("_Unwind_") => {
                let header = declaration.trim_start_matches("declare ");
                format!("{header} {{\ncall void @__crashproof_unsupported()\nunreachable")
            }
            None => return true,
        };
        let mut lines = text.lines().map(String::from);
        supplied.push(Function {
            header: format!("define internal {}", lines.next().unwrap_or_default()),
            body: lines.collect(),
        });
        false
    });
    module.functions.extend(supplied);
    C_LIBRARY.into_iter().for_each(|it| module.declare(it));
}

/// Gives each file of the debug information the name that `rename` makes of its path.
pub fn rename_files(module: &mut Module, mut rename: impl FnMut(&Path) -> PathBuf) {
    for line in module
        .metadata
        .iter_mut()
        .filter(|it| it.contains("!DIFile("))
    {
        let renamed = FILE.replace(line, |found: &Captures| {
            let path = Path::new(&unescaped(&found[2])).join(unescaped(&found[1]));
            let name = escaped(&rename(&path).to_string_lossy());
            format!("!DIFile(filename: \"{name}\", directory: \".\")")
        });
        *line = renamed.into_owned();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_promise_is_left() {
        let mut module = Module::parse(
            "define noundef range(i8 0, 2) i8 @f(ptr noalias align 8 captures(address, read_provenance) %0) #0 {
%2 = alloca [24 x i8], align 8
call void @llvm.lifetime.start.p0(ptr %2)
%3 = getelementptr inbounds nuw i8, ptr %0, i64 1
%4 = load i8, ptr %3, align 1, !dbg !7, !range !8, !noundef !9
call void @llvm.assume(i1 false)
call void @llvm.memcpy.p0.p0.i64(ptr align 8 %2, ptr align 8 @\" nuw \", i64 8, i1 false)
}",
        );
        withdraw_promises(&mut module);
        size_lifetimes(&mut module);
        assert_eq!(module.functions[0].header, "define i8 @f(ptr %0) #0 {");
        let body = [
            "%2 = alloca [24 x i8], align 8",
            "call void @llvm.lifetime.start.p0(i64 24, ptr %2)",
            "%3 = getelementptr i8, ptr %0, i64 1",
            "%4 = load i8, ptr %3, align 1, !dbg !7",
            "call void @llvm.memcpy.p0.p0.i64(ptr align 8 %2, ptr align 8 @\" nuw \", i64 8, i1 false)",
        ];
        assert_eq!(module.functions[0].body, body);
    }
}
