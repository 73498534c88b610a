//! What a report says of a specification, and of a reply that it does not allow.

use serde::{Deserialize, Serialize};

use super::Digest;

/// A report quotes so many bytes of a reply.
const MOST_QUOTED: usize = 4096;

#[derive(Debug, Serialize, Deserialize)]
pub struct Specification {
    /// The name of its file, without the folder.
    pub name: String,
    #[serde(flatten)]
    pub text: Digest,
}

/// An input to which the program gives a reply that the specification does not allow.
#[derive(Debug, Serialize, Deserialize)]
pub struct Difference {
    pub input: Digest,
    /// The input in words.
    pub description: String,
    pub replied: Reply,
    pub expected: Reply,
    /// Where the data first differ, if both have some.
    pub offset: Option<usize>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "reply", rename_all = "snake_case")]
pub enum Reply {
    Accept {
        bytes: usize,
        /// The data, or their beginning.
        hex: String,
        description: String,
    },
    Refuse,
}

impl Reply {
    /// Of a reply as a program writes it.
    pub fn of(spelled: &[u8], describe: impl Fn(&[u8]) -> String) -> Self {
        let [0, data @ ..] = spelled else {
            return Self::Refuse;
        };
        Self::Accept {
            bytes: data.len(),
            hex: String::from_iter(
                data.iter()
                    .take(MOST_QUOTED)
                    .map(|byte| format!("{byte:02x}")),
            ),
            description: describe(data),
        }
    }
}

impl std::fmt::Display for Reply {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Accept { description, .. } => write!(f, "accepts it, with {description}"),
            Self::Refuse => f.write_str("refuses it"),
        }
    }
}
