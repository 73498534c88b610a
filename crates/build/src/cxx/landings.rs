//! Writes the assembly that `runtime/cxx/unwind.S` includes: a landing for each call that may
//! throw, and the table that leads there from the call's return address.
//!
//! A landing tries its pad's clauses in turn, and enters the pad with the clause's number. If none
//! fits, it restores the caller's registers. It is written in macros, which each processor's
//! `unwind.inc` defines.

use std::collections::BTreeMap;

use crashproof_binary::Architecture;

use super::calls::{self, Site};
use super::frames::Frame;
use super::handlers::Clause;
use super::image::{Fault, Image};
use super::types::{Conversion, Step, Types};

#[derive(PartialEq, Eq)]
pub struct Landings {
    /// The macros that give the table's shape, and the place of the code.
    pub definitions: Vec<String>,
    pub assembly: String,
}

/// Gives nothing if no call can throw.
pub fn of(image: &Image) -> Result<Option<Landings>, Fault> {
    let sites = calls::that_may_throw(image)?;
    if sites.is_empty() {
        return Ok(None);
    }
    let mut writer = Writer {
        types: Types::read(image)?,
        labels: BTreeMap::new(),
        code: String::new(),
    };
    let entries = Vec::from_iter(sites.iter().map(|site| (site.back, writer.landing(site))));
    let table = Table::fold(&entries, image.architecture);
    let words = |entry: &Option<&(u64, String)>| match entry {
        Some((back, label)) => format!("  .long {back:#x}, {label}\n"),
        None => "  .long 0, 0\n".to_owned(),
    };
    let shifts = table
        .shifts
        .iter()
        .map(|shift| format!("  .long {shift}\n"));
    Ok(Some(Landings {
        definitions: vec![
            format!("-DFIRST_ROW={}", table.first_row),
            format!("-DROWS={}", table.shifts.len()),
            format!("-DENTRIES={}", table.entries.len()),
            format!("-DSTART={:#x}", image.entry()),
            format!("-DCODE_SIZE={}", image.section(".text")?.1.len()),
        ],
        assembly: format!(
            "entry __crashproof_land\n{}end __crashproof_land\n\
             .Lno_data_member:\n  .long -1, -1\n.Lno_function_member:\n  .long 0, 0, 0, 0\n\
             .Lshifts:\n{}\
             .type __crashproof_landings, @object\n__crashproof_landings:\n{}end __crashproof_landings\n",
            writer.code,
            String::from_iter(shifts),
            String::from_iter(table.entries.iter().map(words)),
        ),
    }))
}

/// A sparse array by row displacement: each row is shifted to the first place where it fits.
struct Table<'e> {
    first_row: u64,
    shifts: Vec<i64>,
    entries: Vec<Option<&'e (u64, String)>>,
}

impl<'e> Table<'e> {
    /// Takes at least one entry, in the order of their keys.
    fn fold(sorted: &'e [(u64, String)], architecture: Architecture) -> Self {
        let alignment = match architecture {
            Architecture::RiscV64 => 4,
            Architecture::X86_64 => 1,
        };
        let row_of = |entry: &(u64, String)| entry.0 >> 8;
        let column_of = |entry: &(u64, String)| (entry.0 & 255) as usize / alignment;
        let first_row = row_of(&sorted[0]);
        let (mut shifts, mut entries) = (Vec::new(), Vec::new());
        for row in sorted.chunk_by(|a, b| row_of(a) == row_of(b)) {
            let first = column_of(&row[0]);
            let places = |start: usize| row.iter().map(move |it| start + column_of(it) - first);
            let is_free = |place: usize| entries.get(place).is_none_or(Option::is_none);
            // Gaps further back are few, and to try them all would take quadratic time.
            let mut start = entries.len().saturating_sub(256);
            while !places(start).all(is_free) {
                start += 1;
            }
            for (place, entry) in places(start).zip(row) {
                entries.resize(entries.len().max(place + 1), None);
                entries[place] = Some(entry);
            }
            shifts.resize((row_of(&row[0]) - first_row) as usize, 0);
            shifts.push(start as i64 - first as i64);
        }
        Self {
            first_row,
            shifts,
            entries,
        }
    }
}

struct Writer<'a> {
    types: Types<'a>,
    /// By their instructions, so that equal pieces are written once.
    labels: BTreeMap<Vec<String>, String>,
    code: String,
}

impl Writer<'_> {
    /// Gives the label of these instructions.
    fn piece(&mut self, lines: Vec<String>) -> String {
        let fresh = format!(".Lpiece{}", self.labels.len());
        let label = self.labels.entry(lines).or_insert_with_key(|lines| {
            self.code += &format!("piece {fresh}\n  {}\n", lines.join("\n  "));
            fresh
        });
        label.clone()
    }

    fn landing(&mut self, site: &Site) -> String {
        let mut lines = Vec::new();
        for (pad, (clause, selector)) in
            (site.pad.iter()).flat_map(|pad| pad.clauses.iter().map(move |it| (pad, it)))
        {
            let (types, condition) = match clause {
                Clause::Catch(handler) => (std::slice::from_ref(handler), "if_caught"),
                Clause::AllBut(allowed) => (&allowed[..], "unless_caught"),
                Clause::Any => (&[][..], ""),
            };
            for &handler in types {
                lines.push(format!("{condition} {}", self.test(handler)));
            }
            lines.push(format!("enter_pad {selector}, {:#x}", pad.address));
            if *clause == Clause::Any {
                return self.piece(lines);
            }
        }
        let onward = match &site.frame {
            Some(frame) => self.piece(leave(frame)),
            None => "NO_LANDING".to_owned(),
        };
        if lines.is_empty() {
            return onward;
        }
        lines.push(format!("go_to {onward}"));
        self.piece(lines)
    }

    /// A function that says whether a handler of this type catches the exception.
    fn test(&mut self, handler: u64) -> String {
        let mut lines = vec!["load_type".to_owned()];
        for (thrown, conversion) in Vec::from_iter(self.types.caught_by(handler)) {
            let accept = self.piece(accept(&conversion));
            lines.push(format!("if_type {thrown:#x}, {accept}"));
        }
        lines.push("refuse".to_owned());
        self.piece(lines)
    }
}

fn accept(conversion: &Conversion) -> Vec<String> {
    let (first, steps) = match conversion {
        Conversion::Part(steps) => ("take_object", &steps[..]),
        Conversion::Pointer(steps) if steps.is_empty() => ("take_pointer", &[][..]),
        Conversion::Pointer(steps) => ("take_pointer; unless_null", &steps[..]),
        Conversion::Null => ("take_null", &[][..]),
        Conversion::NoMember { is_function: true } => {
            ("take_address .Lno_function_member", &[][..])
        }
        Conversion::NoMember { is_function: false } => ("take_address .Lno_data_member", &[][..]),
    };
    let steps = steps.iter().map(|step| match step {
        Step::By(offset) => format!("step_by {offset}"),
        Step::Virtual(offset) => format!("step_virtual {offset}"),
    });
    let lines = [first.to_owned()].into_iter().chain(steps);
    lines.chain(["accept".to_owned()]).collect()
}

fn leave(Frame { base, size, saved }: &Frame) -> Vec<String> {
    let top = format!("find_top {base}, {size}");
    let loads = (saved.iter()).map(|(register, offset)| format!("restore {register}, {offset}"));
    let onward = "leave_frame".to_owned();
    [top].into_iter().chain(loads).chain([onward]).collect()
}
