//! The local or global variable that an address lies in or beside.

use std::ops::Range;

use crashproof_binary::{DebugInfo, Symbol};

use super::wreck::Wreck;

/// The compiler puts this at the start of each frame with variables, and then a pointer to a text
/// that describes them.
const FRAME_MARK: u64 = 0x41b5_8ab3;
const LONGEST_DESCRIPTION: u64 = 1 << 16;
/// The widest redzone.
const REDZONE: u64 = 256;

pub struct Variable {
    pub name: String,
    pub bytes: Range<u64>,
}

pub fn global(debug: &DebugInfo, wreck: &dyn Wreck, address: u64) -> Option<Variable> {
    // A symbol's size includes the redzone behind the variable.
    let of = |symbol: &Symbol| {
        let end = wreck.first_unaddressable(symbol.start, symbol.stop - symbol.start);
        Variable {
            name: symbol.name.clone(),
            bytes: symbol.start..end.unwrap_or(symbol.stop),
        }
    };
    let own = of(debug.variable_at(address)?);
    let next = debug.variables().iter().find(|next| next.start > address);
    let is_nearer = |next: &&Symbol| next.start - address < address.saturating_sub(own.bytes.end);
    Some(next.filter(is_nearer).map_or(own, of))
}

pub fn local(wreck: &dyn Wreck, address: u64) -> Option<Variable> {
    let mut words = (wreck.stack().start / 8..=address / 8)
        .rev()
        .map(|word| 8 * word);
    let frame = words.find(|at| wreck.word(*at) == Some(FRAME_MARK))?;
    let start = wreck.word(frame + 8)?;
    let bytes = (0..LONGEST_DESCRIPTION).map_while(|at| wreck.word(start.checked_add(at)?));
    let text: Vec<u8> = bytes
        .map(|word| word as u8)
        .take_while(|byte| *byte != 0)
        .collect();
    let distance = |Variable { bytes, .. }: &Variable| {
        bytes.start.saturating_sub(address) + address.saturating_sub(bytes.end)
    };
    let nearest = described(&String::from_utf8_lossy(&text), frame)?
        .into_iter()
        .min_by_key(distance)?;
    (distance(&nearest) <= REDZONE).then_some(nearest)
}

/// From a count, and then for each variable its offset, its size, and the length and the text of
/// `name:line`.
fn described(text: &str, frame: u64) -> Option<Vec<Variable>> {
    let (mut rest, mut variables) = (text.split_once(' ')?.1, Vec::new());
    while !rest.is_empty() {
        let mut fields = rest.splitn(4, ' ');
        let mut number = || fields.next()?.parse::<u32>().ok().map(u64::from);
        let (start, size, length) = (frame + number()?, number()?, number()?);
        let (label, tail) = fields.next()?.split_at_checked(length as usize)?;
        variables.push(Variable {
            name: label
                .rsplit_once(':')
                .map_or(label, |(name, _)| name)
                .to_owned(),
            bytes: start..start + size,
        });
        rest = tail.trim_start();
    }
    Some(variables)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_describes_its_variables() {
        let variables = described("2 32 8 9 buffer:59 64 4 1 i", 1000).unwrap();
        let told: Vec<_> = variables
            .iter()
            .map(|v| (&*v.name, v.bytes.clone()))
            .collect();
        assert_eq!(told, [("buffer", 1032..1040), ("i", 1064..1068)]);
        assert!(described("1 32 8 99 short", 0).is_none());
    }
}
