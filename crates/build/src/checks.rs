//! The choices that change what counts as a crash.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checks {
    pub sanitizers: Sanitizers,
    /// Any allocation may return null.
    pub malloc_may_fail: bool,
    /// `exit` ends the run, and is no crash.
    pub allow_exit: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sanitizers {
    pub address: bool,
    pub undefined: bool,
}

impl Default for Sanitizers {
    fn default() -> Self {
        Self {
            address: true,
            undefined: false,
        }
    }
}

impl Sanitizers {
    pub fn names(self) -> Vec<&'static str> {
        let all = [(self.address, "address"), (self.undefined, "undefined")];
        all.iter().filter(|it| it.0).map(|it| it.1).collect()
    }
}

impl FromStr for Sanitizers {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named = |name| text.split(',').any(|word| word == name);
        let chosen = Self {
            address: named("address"),
            undefined: named("undefined"),
        };
        let all_known = text.split(',').all(|word| chosen.names().contains(&word));
        (all_known || text == "none")
            .then_some(chosen)
            .ok_or("give address, undefined, address,undefined or none")
    }
}

impl fmt::Display for Sanitizers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.names()[..] {
            [] => f.write_str("none"),
            names => f.write_str(&names.join(",")),
        }
    }
}
