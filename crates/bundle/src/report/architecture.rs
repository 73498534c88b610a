//! A processor in JSON, by the name that `--arch` takes.

use crashproof_binary::Architecture;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

pub fn serialize<S: Serializer>(it: &Architecture, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(it.name())
}

pub fn deserialize<'d, D: Deserializer<'d>>(deserializer: D) -> Result<Architecture, D::Error> {
    let name = String::deserialize(deserializer)?;
    Architecture::named(&name).ok_or_else(|| D::Error::custom(format!("no processor is {name:?}")))
}
