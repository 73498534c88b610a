//! Names and source places, from the symbol table and the DWARF sections of an unstripped file.

use gimli::Reader as _;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use gimli::LittleEndian;
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use crate::declarations::Reader;
use crate::{Abi, Architecture, Declarations, Error, Symbol, declarations};

/// One function on the stack, which may be inlined, and the place in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Frame {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub column: Option<u32>,
}

/// It takes the address of a micro-operation for that of its instruction.
pub struct DebugInfo {
    abi: &'static Abi,
    functions: Vec<Symbol>,
    variables: Vec<Symbol>,
    labels: Vec<Symbol>,
    landings: BTreeMap<u64, u64>,
    /// The context parses lazily, so threads must take turns.
    places: Mutex<addr2line::Context<Reader>>,
    dwarf: Arc<gimli::Dwarf<Reader>>,
    declarations: OnceLock<Declarations>,
}

impl DebugInfo {
    #[doc(hidden)]
    pub fn abi(&self) -> &'static Abi {
        self.abi
    }

    pub fn parse(elf: &[u8]) -> Result<Self, Error> {
        let file = object::File::parse(elf)?;
        let dwarf = gimli::Dwarf::load(|id| {
            let section = file.section_by_name(id.name());
            let bytes = section.map_or(Ok(&[][..]), |section| section.data())?;
            Ok::<_, Error>(Reader::new(bytes.into(), LittleEndian))
        })?;
        let dwarf = Arc::new(dwarf);
        Ok(Self {
            abi: Architecture::of(elf).unwrap_or_default().abi(),
            functions: symbols(&file, SymbolKind::Text)?,
            variables: symbols(&file, SymbolKind::Data)?,
            labels: symbols(&file, SymbolKind::Unknown)?,
            landings: landings(&file).unwrap_or_default(),
            places: Mutex::new(addr2line::Context::from_arc_dwarf(Arc::clone(&dwarf))?),
            dwarf,
            declarations: OnceLock::new(),
        })
    }

    pub fn declarations(&self) -> &Declarations {
        (self.declarations)
            .get_or_init(|| declarations::read(&self.dwarf, self.abi).with(&self.functions))
    }

    /// The lines that have code, or had before the linker dropped it, each with its file.
    pub fn lines_with_code(&self) -> Result<BTreeSet<(String, u32)>, Error> {
        let (mut found, mut headers) = (BTreeSet::new(), self.dwarf.units());
        while let Some(header) = headers.next()? {
            let unit = self.dwarf.unit(header)?;
            let text = |value| {
                Ok::<_, Error>(
                    self.dwarf
                        .attr_string(&unit, value)?
                        .to_string_lossy()?
                        .into_owned(),
                )
            };
            let Some(mut rows) = unit.line_program.clone().map(|program| program.rows()) else {
                continue;
            };
            while let Some((header, row)) = rows.next_row()? {
                if let Some((file, line)) = row.file(header).zip(row.line()) {
                    let folder = file
                        .directory(header)
                        .map(text)
                        .transpose()?
                        .unwrap_or_default();
                    let path = Path::new(&folder).join(text(file.path_name())?);
                    found.insert((
                        path.to_string_lossy().trim_start_matches("./").to_owned(),
                        line.get() as u32,
                    ));
                }
            }
        }
        Ok(found)
    }

    /// Every function, in the order of addresses.
    pub fn functions(&self) -> &[Symbol] {
        &self.functions
    }

    /// Every variable, in the order of addresses.
    pub fn variables(&self) -> &[Symbol] {
        &self.variables
    }

    pub fn function_at(&self, address: u64) -> Option<&Symbol> {
        containing(&self.functions, self.abi.instruction(address))
    }

    pub fn variable_at(&self, address: u64) -> Option<&Symbol> {
        containing(&self.variables, address)
    }

    /// The address of a function, variable or label.
    pub fn address_of(&self, name: &str) -> Option<u64> {
        let mut all = self
            .functions
            .iter()
            .chain(&self.variables)
            .chain(&self.labels);
        all.find(|symbol| symbol.name == name)
            .map(|symbol| symbol.start)
    }

    /// Where the logic goes to call a function.
    #[doc(hidden)]
    pub fn entry_of(&self, name: &str) -> Option<u64> {
        self.address_of(name).map(|start| self.abi.entry(start))
    }

    /// The same, for the function that holds an instruction.
    #[doc(hidden)]
    pub fn entry_before(&self, pc: u64) -> Option<u64> {
        self.function_at(pc).map(|it| self.abi.entry(it.start))
    }

    /// Where a C++ exception comes out of the call that would return to `back`, if one can.
    #[doc(hidden)]
    pub fn landing(&self, back: u64) -> Option<u64> {
        self.landings.get(&back).copied()
    }

    /// The name of the C++ type whose `std::type_info` lies at `address`.
    #[doc(hidden)]
    pub fn type_described_at(&self, address: u64) -> Option<String> {
        let name = addr2line::demangle_auto(Cow::from(&self.variable_at(address)?.name), None);
        Some((name.strip_prefix("typeinfo for ")?).replace("std::__1::", "std::"))
    }

    /// The source frames of an instruction, innermost first. Where DWARF says nothing or is
    /// damaged, the symbol table gives one frame without a place.
    pub fn frames(&self, pc: u64) -> Vec<Frame> {
        let mut frames = self
            .dwarf_frames(self.abi.instruction(pc))
            .unwrap_or_default();
        if let Some(symbol) = self.function_at(pc) {
            if frames.is_empty() {
                frames.push(Frame::default());
            }
            if let Some(outermost) = frames.last_mut() {
                outermost
                    .function
                    .get_or_insert_with(|| symbol.name.clone());
            }
        }
        frames
    }

    fn dwarf_frames(&self, pc: u64) -> Option<Vec<Frame>> {
        let places = self.places.lock().ok()?;
        let mut found = places.find_frames(pc).skip_all_loads().ok()?;
        let mut frames = Vec::new();
        while let Some(frame) = found.next().ok()? {
            let name = frame
                .function
                .as_ref()
                .and_then(|name| name.demangle().ok());
            let place = frame.location.as_ref();
            frames.push(Frame {
                function: name.map(Cow::into_owned),
                file: place.and_then(|place| place.file).map(str::to_owned),
                line: place.and_then(|place| place.line),
                column: place
                    .and_then(|place| place.column)
                    .filter(|&column| column != 0),
            });
        }
        Some(frames)
    }
}

/// The table of `runtime/cxx/unwind.S`: pairs of 32-bit addresses, with zeros in its gaps.
fn landings(file: &object::File<'_>) -> Option<BTreeMap<u64, u64>> {
    let table = file.symbol_by_name("__crashproof_landings")?;
    let section = file.section_by_index(table.section_index()?).ok()?;
    let bytes = section.data_range(table.address(), table.size()).ok()??;
    let pairs = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes);
    Some(pairs.map(|pair| (pair & 0xffff_ffff, pair >> 32)).collect())
}

fn symbols(file: &object::File<'_>, kind: SymbolKind) -> Result<Vec<Symbol>, Error> {
    let mut found = Vec::new();
    for symbol in file
        .symbols()
        .filter(|symbol| symbol.kind() == kind && !symbol.is_undefined())
    {
        found.push(Symbol {
            name: String::from_utf8_lossy(symbol.name_bytes()?).into_owned(),
            start: symbol.address(),
            stop: symbol.address().saturating_add(symbol.size()),
        });
    }
    found.sort_by_key(|symbol| (symbol.start, symbol.stop));
    Ok(found)
}

/// Symbols may nest or be empty, so the last one that starts early enough may not be the one.
fn containing(sorted: &[Symbol], address: u64) -> Option<&Symbol> {
    let early = sorted.partition_point(|symbol| symbol.start <= address);
    sorted[..early]
        .iter()
        .rev()
        .find(|symbol| address < symbol.stop)
}
