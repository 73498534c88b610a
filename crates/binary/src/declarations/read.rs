//! Reads declarations from DWARF. What is damaged, or too intricate, is left out.

use std::ops::Range;

use gimli::{AttributeValue, DwAt, Operation, Reader as _, UnitOffset};

use super::{
    DEEPEST_TYPE, Declarations, Home, Member, Reading, Record, RecordId, Routine, Type, Variable,
};

use crate::{Abi, View};

pub(crate) type Reader = gimli::EndianReader<gimli::LittleEndian, std::sync::Arc<[u8]>>;

type Entry = gimli::DebuggingInformationEntry<Reader>;

/// Of blocks and inlined calls in each other.
const DEEPEST_SCOPE: u32 = 200;

#[derive(Clone, Copy)]
struct Unit<'a> {
    unit: gimli::UnitRef<'a, Reader>,
    number: usize,
    abi: &'static Abi,
    /// In the order of the file. Units that were linked as IR share their types.
    all: &'a [gimli::Unit<Reader>],
}

/// What encloses an entry.
#[derive(Clone, Default)]
struct Within {
    routine: Option<usize>,
    scope: Vec<Range<u64>>,
    frame_base: Option<Reading>,
    depth: u32,
}

pub(crate) fn read(dwarf: &gimli::Dwarf<Reader>, abi: &'static Abi) -> Declarations {
    let mut found = Declarations::default();
    let (mut headers, mut all) = (dwarf.units(), Vec::new());
    while let Ok(Some(header)) = headers.next() {
        all.extend(dwarf.unit(header));
    }
    for unit in &all {
        let root = unit.header.root_offset();
        Unit::of(unit.unit_ref(dwarf), &all, abi).visit_children(
            root,
            &Within::default(),
            &mut found,
        );
    }
    found
}

impl<'a> Unit<'a> {
    fn of(
        unit: gimli::UnitRef<'a, Reader>,
        all: &'a [gimli::Unit<Reader>],
        abi: &'static Abi,
    ) -> Self {
        let number = unit.header.offset().0;
        Self {
            unit,
            number,
            abi,
            all,
        }
    }

    fn children(&self, parent: UnitOffset) -> Vec<Entry> {
        let mut all = Vec::new();
        if let Ok(mut tree) = self.unit.entries_tree(Some(parent))
            && let Ok(root) = tree.root()
        {
            let mut children = root.children();
            while let Ok(Some(child)) = children.next() {
                all.push(child.entry().clone());
            }
        }
        all
    }

    fn referred(&self, value: AttributeValue<Reader>) -> Option<(Self, Entry)> {
        let (unit, offset) = match value {
            AttributeValue::UnitRef(offset) => (*self, offset),
            AttributeValue::DebugInfoRef(offset) => {
                let after = self
                    .all
                    .partition_point(|it| it.header.offset().0 <= offset.0);
                let unit = self.all[..after].last()?.unit_ref(self.unit.dwarf);
                (
                    Self::of(unit, self.all, self.abi),
                    offset.to_unit_offset(&unit.header)?,
                )
            }
            _ => return None,
        };
        Some((unit, unit.unit.entry(offset).ok()?))
    }

    /// With the unit that holds it. An inlined copy inherits the attributes of the function, and a
    /// method those of its declaration.
    fn attribute(&self, entry: &Entry, name: DwAt) -> Option<(Self, AttributeValue<Reader>)> {
        if let Some(value) = entry.attr_value(name) {
            return Some((*self, value));
        }
        let origin = entry.attr_value(gimli::DW_AT_abstract_origin);
        let (unit, origin) =
            origin.map_or_else(|| Some((*self, entry.clone())), |it| self.referred(it))?;
        if let Some(value) = origin.attr_value(name) {
            return Some((unit, value));
        }
        let (unit, declaration) = unit.referred(origin.attr_value(gimli::DW_AT_specification)?)?;
        Some((unit, declaration.attr_value(name)?))
    }

    fn name(&self, entry: &Entry) -> Option<String> {
        let (Unit { unit, .. }, value) = self.attribute(entry, gimli::DW_AT_name)?;
        Some(
            unit.attr_string(value)
                .ok()?
                .to_string_lossy()
                .ok()?
                .into_owned(),
        )
    }

    fn number(&self, entry: &Entry, name: DwAt) -> Option<u64> {
        self.attribute(entry, name)?.1.udata_value()
    }

    fn constant(&self, entry: &Entry) -> Option<i128> {
        match entry.attr_value(gimli::DW_AT_const_value)? {
            AttributeValue::Sdata(value) => Some(value.into()),
            other => other.udata_value().map(i128::from),
        }
    }

    fn code(&self, entry: &Entry) -> Vec<Range<u64>> {
        let mut all = Vec::new();
        if let Ok(mut ranges) = self.unit.die_ranges(entry) {
            while let Ok(Some(range)) = ranges.next() {
                // The linker moves the code that it drops to address 0.
                all.extend((range.begin > 0).then_some(range.begin..range.end));
            }
        }
        all
    }

    fn type_of(&self, entry: &Entry, depth: u32) -> Type {
        let referred = self.attribute(entry, gimli::DW_AT_type);
        match referred.and_then(|(unit, value)| unit.referred(value)) {
            Some((unit, kind)) if depth < DEEPEST_TYPE => unit.as_type(&kind, depth + 1),
            _ => Type::Void,
        }
    }

    fn as_type(&self, entry: &Entry, depth: u32) -> Type {
        let size = self.number(entry, gimli::DW_AT_byte_size).unwrap_or(0);
        let inner = || self.type_of(entry, depth);
        match entry.tag() {
            gimli::DW_TAG_base_type => {
                let signed = match entry.attr_value(gimli::DW_AT_encoding) {
                    Some(AttributeValue::Encoding(gimli::DW_ATE_float)) => {
                        return Type::Other(size);
                    }
                    Some(AttributeValue::Encoding(encoding)) => {
                        [gimli::DW_ATE_signed, gimli::DW_ATE_signed_char].contains(&encoding)
                    }
                    _ => false,
                };
                match size {
                    1 | 2 | 4 | 8 => {
                        let bits = 8 * size as u32;
                        Type::Integer(View { signed, bits })
                    }
                    _ => Type::Other(size),
                }
            }
            gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type => {
                Type::Pointer(Box::new(inner()))
            }
            gimli::DW_TAG_array_type => {
                let dimensions = self.children(entry.offset());
                dimensions.iter().rev().fold(inner(), |element, range| {
                    let count = self.number(range, gimli::DW_AT_count);
                    Type::Array(Box::new(element), count.unwrap_or(0))
                })
            }
            gimli::DW_TAG_structure_type | gimli::DW_TAG_union_type | gimli::DW_TAG_class_type => {
                Type::Record(RecordId(self.number + entry.offset().0))
            }
            gimli::DW_TAG_subroutine_type => Type::Other(1),
            _ => inner(),
        }
    }

    fn record(&self, entry: &Entry, name: String) -> Record {
        let member = |entry: &Entry| {
            (entry.tag() == gimli::DW_TAG_member && !entry.has_attr(gimli::DW_AT_bit_size))
                .then_some(())?;
            Some(Member {
                name: self.name(entry).unwrap_or_default(),
                offset: self.number(entry, gimli::DW_AT_data_member_location)?,
                kind: self.type_of(entry, 0),
            })
        };
        let children = self.children(entry.offset());
        let mut members = Vec::from_iter(children.iter().filter_map(member));
        // Rust's `enum` has a nameless member for its tag, and one for each variant.
        let parts = children
            .iter()
            .filter(|it| it.tag() == gimli::DW_TAG_variant_part);
        for inner in parts.flat_map(|part| self.children(part.offset())) {
            let name = "tag".to_owned();
            members.extend(member(&inner).map(|tag| Member { name, ..tag }));
            members.extend(self.children(inner.offset()).iter().filter_map(member));
        }
        Record {
            name,
            size: self.number(entry, gimli::DW_AT_byte_size).unwrap_or(0),
            members,
        }
    }

    fn home(&self, expression: gimli::Expression<Reader>, within: &Within) -> Option<Home> {
        let register = |r: gimli::Register| match (self.abi.dwarf_register)(r.0) {
            None if r.0 == 0 => Some(Reading::Constant(0)),
            found => found.map(Reading::Register),
        };
        let plus = |reading, offset| Reading::Plus(Box::new(reading), offset);
        let (mut stack, mut is_value) = (Vec::new(), false);
        let mut operations = expression.operations(self.unit.encoding());
        while let Some(operation) = operations.next().ok()? {
            let top = match operation {
                Operation::Register { register: r } => {
                    is_value = true;
                    register(r)?
                }
                Operation::StackValue => {
                    is_value = true;
                    stack.pop()?
                }
                Operation::RegisterOffset {
                    register: r,
                    offset,
                    ..
                } => plus(register(r)?, offset.into()),
                Operation::FrameOffset { offset } => {
                    plus(within.frame_base.clone()?, offset.into())
                }
                Operation::PlusConstant { value } => plus(stack.pop()?, value.into()),
                Operation::Deref { size: 8, .. } => Reading::Word(Box::new(stack.pop()?)),
                Operation::UnsignedConstant { value } => Reading::Constant(value.into()),
                Operation::SignedConstant { value } => Reading::Constant(value.into()),
                Operation::Address { address } => Reading::Constant(address.into()),
                Operation::AddressIndex { index } => {
                    Reading::Constant(self.unit.address(index).ok().filter(|a| *a > 0)?.into())
                }
                Operation::Plus | Operation::Minus => {
                    let Reading::Constant(offset) = stack.pop()? else {
                        return None;
                    };
                    let sign = if operation == Operation::Plus { 1 } else { -1 };
                    plus(stack.pop()?, sign * offset)
                }
                _ => return None,
            };
            stack.push(top);
        }
        stack.pop().map(if is_value { Home::Is } else { Home::At })
    }

    fn homes(&self, entry: &Entry, within: &Within) -> Vec<(Range<u64>, Home)> {
        let everywhere = |home: Option<Home>| Vec::from_iter(home.map(|home| (0..u64::MAX, home)));
        let Some(value) = entry.attr_value(gimli::DW_AT_location) else {
            return everywhere(self.constant(entry).map(Reading::Constant).map(Home::Is));
        };
        if let Some(expression) = value.exprloc_value() {
            return everywhere(self.home(expression, within));
        }
        let mut all = Vec::new();
        if let Ok(Some(mut list)) = self.unit.attr_locations(value) {
            while let Ok(Some(gimli::LocationListEntry { range, data })) = list.next() {
                all.extend((self.home(data, within)).map(|home| (range.begin..range.end, home)));
            }
        }
        all
    }

    fn visit_children(&self, parent: UnitOffset, within: &Within, found: &mut Declarations) {
        if within.depth < DEEPEST_SCOPE {
            let within = Within {
                depth: within.depth + 1,
                ..within.clone()
            };
            let children = self.children(parent).into_iter();
            children.for_each(|entry| self.visit(&entry, within.clone(), found));
        }
    }

    fn visit(&self, entry: &Entry, mut within: Within, found: &mut Declarations) {
        let (name, unit) = (self.name(entry), self.number);
        let mut declare = |name: &str| {
            let namesakes = found.named.entry(name.to_owned()).or_default();
            namesakes.push((unit, self.as_type(entry, 0)));
        };
        match (entry.tag(), name) {
            (gimli::DW_TAG_typedef | gimli::DW_TAG_base_type, Some(name)) => declare(&name),
            (gimli::DW_TAG_enumeration_type, Some(name)) => declare(&format!("enum {name}")),
            (gimli::DW_TAG_enumerator, Some(name)) => {
                let namesakes = found.enumerators.entry(name).or_default();
                namesakes.extend(self.constant(entry).map(|value| (unit, value)));
            }
            (
                tag @ (gimli::DW_TAG_structure_type
                | gimli::DW_TAG_union_type
                | gimli::DW_TAG_class_type),
                name,
            ) => {
                let is_union = tag == gimli::DW_TAG_union_type;
                let keyword = if is_union { "union" } else { "struct" };
                let name = name.map(|name| format!("{keyword} {name}"));
                name.iter().for_each(|name| declare(name));
                let record = self.record(entry, name.unwrap_or_default());
                (found.records).insert(RecordId(unit + entry.offset().0), record);
            }
            (tag @ (gimli::DW_TAG_subprogram | gimli::DW_TAG_inlined_subroutine), Some(name)) => {
                let code = self.code(entry);
                if code.is_empty() {
                    return;
                }
                let base = entry.attr_value(gimli::DW_AT_frame_base);
                if let Some(Home::Is(base) | Home::At(base)) =
                    base.and_then(|base| self.home(base.exprloc_value()?, &within))
                {
                    within.frame_base = Some(base);
                }
                (within.routine, within.scope) = (Some(found.routines.len()), Vec::new());
                found.routines.push(Routine {
                    name,
                    is_inlined: tag == gimli::DW_TAG_inlined_subroutine,
                    code,
                    result: self.type_of(entry, 0),
                    variables: Vec::new(),
                    unit,
                });
            }
            (gimli::DW_TAG_lexical_block, _) => within.scope = self.code(entry),
            (tag @ (gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter), name) => {
                let variable = Variable {
                    name: name.unwrap_or_default(),
                    kind: self.type_of(entry, 0),
                    is_parameter: tag == gimli::DW_TAG_formal_parameter,
                    scope: within.scope.clone(),
                    homes: self.homes(entry, &within),
                };
                match within.routine {
                    Some(index) => found.routines[index].variables.push(variable),
                    None if variable.homes.is_empty() => {}
                    None => (found.globals.entry(variable.name.clone()).or_default())
                        .push((unit, variable)),
                }
            }
            _ => {}
        }
        if entry.has_children() {
            self.visit_children(entry.offset(), &within, found);
        }
    }
}
