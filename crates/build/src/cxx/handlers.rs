//! Reads a function's table of handlers, its "language-specific data area": for each range of
//! calls, the landing pad and the exceptions that it is for.

use std::ops::Range;

use gimli::{
    DW_EH_PE_indirect, DW_EH_PE_omit, DW_EH_PE_pcrel, DW_EH_PE_sdata4, DwEhPe, Reader as _,
};

use super::image::{Fault, Image, Reader};

/// One reason to enter a landing pad. A type is the address of its `std::type_info`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clause {
    Catch(u64),
    /// `catch (...)`, or destructors to run.
    Any,
    /// A specification such as `throw(int)`, which any other type breaks.
    AllBut(Vec<u64>),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pad {
    pub address: u64,
    /// In the order in which they are tried, each with the number that tells the pad of it.
    pub clauses: Vec<(Clause, i64)>,
}

impl Pad {
    pub fn takes_all(&self) -> bool {
        self.clauses.iter().any(|clause| clause.0 == Clause::Any)
    }
}

/// A call that lies in no range must not throw.
pub type Handlers = Vec<(Range<u64>, Option<Pad>)>;

struct Table<'i, 'a> {
    image: &'i Image<'a>,
    address: u64,
    /// The types lie before this address, and the lists of specifications after it.
    types: u64,
    /// Whether each type is given by its address, and not by the distance to a word with that.
    is_absolute: bool,
    actions: u64,
}

/// The table at `address`, of the function that begins at `function`.
pub fn read(image: &Image, address: u64, function: u64) -> Result<Handlers, Fault> {
    let start = image.at(address)?;
    let mut reader = start;
    let here = |reader: &Reader| address + reader.offset_from(start) as u64;
    if DwEhPe(reader.read_u8()?) != DW_EH_PE_omit {
        return Err(Fault::Encoding(address));
    }
    let form = DwEhPe(reader.read_u8()?);
    let is_absolute = form == gimli::DW_EH_PE_udata4;
    let types = match form {
        gimli::DW_EH_PE_omit => 0,
        _ if is_absolute || form == DW_EH_PE_indirect | DW_EH_PE_pcrel | DW_EH_PE_sdata4 => {
            reader.read_uleb128()? + here(&reader)
        }
        _ => return Err(Fault::Encoding(address)),
    };
    let form = DwEhPe(reader.read_u8()?);
    let offset = |reader: &mut Reader| match form {
        gimli::DW_EH_PE_udata4 => Ok(u64::from(reader.read_u32()?)),
        gimli::DW_EH_PE_uleb128 => Ok(reader.read_uleb128()?),
        _ => Err(Fault::Encoding(address)),
    };
    let actions = reader.read_uleb128()? + here(&reader);
    let table = Table {
        image,
        address,
        types,
        is_absolute,
        actions,
    };
    let mut handlers = Vec::new();
    while here(&reader) < actions {
        let first = function + offset(&mut reader)?;
        let (length, pad) = (offset(&mut reader)?, offset(&mut reader)?);
        let clauses = table.clauses(reader.read_uleb128()?)?;
        let address = function + pad;
        let pad = (pad != 0).then_some(Pad { address, clauses });
        handlers.push((first..first + length, pad));
    }
    Ok(handlers)
}

impl Table<'_, '_> {
    /// Follows a list of actions. Its first is counted from 1, and 0 stands for destructors alone.
    fn clauses(&self, action: u64) -> Result<Vec<(Clause, i64)>, Fault> {
        let (mut clauses, mut cleans_up) = (Vec::new(), action == 0);
        let mut next = action.checked_sub(1).map(|offset| self.actions + offset);
        while let Some(address) = next {
            let start = self.image.at(address)?;
            let mut reader = start;
            let selector = reader.read_sleb128()?;
            match selector {
                0 => cleans_up = true,
                1.. => match self.type_at(selector as u64)? {
                    0 => clauses.push((Clause::Any, selector)),
                    caught => clauses.push((Clause::Catch(caught), selector)),
                },
                _ => clauses.push((Clause::AllBut(self.list(!selector as u64)?), selector)),
            }
            let link = address + reader.offset_from(start) as u64;
            let distance = reader.read_sleb128()?;
            next = (distance != 0).then(|| link.wrapping_add_signed(distance));
        }
        clauses.extend(cleans_up.then_some((Clause::Any, 0)));
        Ok(clauses)
    }

    /// Gives 0 for `...`.
    fn type_at(&self, index: u64) -> Result<u64, Fault> {
        let place = (self.types.checked_sub(4 * index)).ok_or(Fault::Encoding(self.address))?;
        match self.image.at(place)?.read_i32()? {
            0 => Ok(0),
            address if self.is_absolute => Ok(address.cast_unsigned().into()),
            distance => {
                Ok((self.image.at(place.wrapping_add_signed(distance.into()))?).read_u64()?)
            }
        }
    }

    fn list(&self, offset: u64) -> Result<Vec<u64>, Fault> {
        let (mut reader, mut types) = (self.image.at(self.types + offset)?, Vec::new());
        while let index @ 1.. = reader.read_uleb128()? {
            types.push(self.type_at(index)?);
        }
        Ok(types)
    }
}
