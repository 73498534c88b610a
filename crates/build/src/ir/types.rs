//! Sizes and offsets of types, on a 64-bit target that aligns each scalar to its size.

use std::collections::HashMap;

use super::module::Module;
use super::syntax::{split, typed};

/// The named types of one module.
pub struct Types(HashMap<String, String>);

#[derive(Clone, Copy)]
struct Layout {
    size: i64,
    alignment: i64,
}

fn round_up(size: i64, alignment: i64) -> Option<i64> {
    Some(size.checked_add(alignment - 1)? / alignment * alignment)
}

/// The count and the element of an array or a vector.
fn elements(ty: &str) -> Option<(i64, &str)> {
    let (count, element) = ty.strip_prefix(['[', '<'])?.split_once(" x ")?;
    Some((count.parse().ok()?, &element[..element.len() - 1]))
}

fn bits(scalar: &str) -> Option<i64> {
    match scalar {
        "half" | "bfloat" => Some(16),
        "float" => Some(32),
        "double" | "ptr" | "x86_mmx" => Some(64),
        "x86_fp80" => Some(80),
        "fp128" => Some(128),
        _ => scalar.strip_prefix('i')?.parse().ok(),
    }
}

/// Of a number, a pointer, or a vector of them.
fn scalar_size(ty: &str) -> Option<i64> {
    let vector = elements(ty).filter(|_| ty.starts_with('<'));
    let (count, element) = vector.unwrap_or((1, ty));
    Some((count * bits(element)? + 7) / 8)
}

impl Types {
    pub fn of(module: &Module) -> Types {
        let named = module
            .head
            .iter()
            .filter_map(|it| it.split_once(" = type "));
        Types(named.map(|(name, ty)| (name.into(), ty.into())).collect())
    }

    fn spelled<'t>(&'t self, ty: &'t str) -> &'t str {
        self.0.get(ty).map_or(ty, String::as_str)
    }

    /// The offset and the type of each field of a struct, and the layout of the whole.
    fn fields<'t>(&'t self, ty: &'t str) -> Option<(Vec<(i64, &'t str)>, Layout)> {
        let is_packed = ty.starts_with('<');
        let list = ty.trim_start_matches('<').strip_prefix('{')?;
        let (mut fields, mut size, mut alignment) = (Vec::new(), 0, 1);
        for field in split(list, b',') {
            let layout = self.layout(field)?;
            if !is_packed {
                size = round_up(size, layout.alignment)?;
                alignment = alignment.max(layout.alignment);
            }
            fields.push((size, field));
            size = size.checked_add(layout.size)?;
        }
        let size = round_up(size, alignment)?;
        Some((fields, Layout { size, alignment }))
    }

    fn layout(&self, ty: &str) -> Option<Layout> {
        let ty = self.spelled(ty);
        if ty.ends_with('}') || ty.ends_with("}>") {
            return Some(self.fields(ty)?.1);
        }
        if ty.starts_with('[') {
            let (count, element) = elements(ty)?;
            let Layout { size, alignment } = self.layout(element)?;
            let size = size.checked_mul(count)?;
            return Some(Layout { size, alignment });
        }
        let stored = scalar_size(ty)?;
        let natural = stored.unsigned_abs().next_power_of_two() as i64;
        let alignment = natural.min(if ty.starts_with('<') { i64::MAX } else { 16 });
        let size = round_up(stored, alignment)?;
        Some(Layout { size, alignment })
    }

    /// The room that a variable of this type takes.
    pub fn size(&self, ty: &str) -> Option<i64> {
        Some(self.layout(ty)?.size)
    }

    /// The bytes that a load or a store of this type touches.
    pub fn stored_size(&self, ty: &str) -> Option<i64> {
        scalar_size(ty).or_else(|| self.size(ty))
    }

    /// What a `getelementptr` adds, if its indices are constants.
    pub fn offset(&self, ty: &str, indices: &[&str]) -> Option<i64> {
        let mut indices = indices.iter().map(|it| typed(it).1.parse::<i64>().ok());
        let mut offset = indices.next()??.checked_mul(self.size(ty)?)?;
        let mut ty = ty;
        for index in indices {
            let (index, outer) = (index?, self.spelled(ty));
            let (step, inner) = match self.fields(outer) {
                Some((fields, _)) => *fields.get(usize::try_from(index).ok()?)?,
                None => {
                    let (_, element) = elements(outer)?;
                    (index.checked_mul(self.size(element)?)?, element)
                }
            };
            (offset, ty) = (offset.checked_add(step)?, inner);
        }
        Some(offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_are_aligned_unless_packed() {
        let types = Types::of(&Module::parse("%s = type { i8, [3 x i32], ptr, i16 }"));
        let sizes = ["%s", "<{ i8, %s }>", "<3 x i32>", "i24", "{}"].map(|it| types.size(it));
        assert_eq!(sizes, [32, 33, 16, 4, 0].map(Some));
        assert_eq!(types.stored_size("i24"), Some(3));
        assert_eq!(types.offset("%s", &["i64 1", "i32 1", "i64 2"]), Some(44));
        assert_eq!(types.offset("%s", &["i64 0", "i32 1", "i64 %i"]), None);
    }
}
