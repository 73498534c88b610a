//! All that decides a run.

#[derive(Clone, Copy)]
pub struct Trial<'i> {
    pub input: &'i [u8],
    /// The number of the allocation that fails.
    pub failing: Option<u64>,
}

impl<'i> From<&'i [u8]> for Trial<'i> {
    fn from(input: &'i [u8]) -> Self {
        Self {
            input,
            failing: None,
        }
    }
}
