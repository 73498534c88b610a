//! All that a model can do. None of it takes a path or a command, or changes what is built or claimed.

mod hints;
mod inputs;
mod patches;
mod proving;
mod reading;
mod step;

use serde_json::{Map, Value};

use crate::{Error, Workspace};
pub(crate) use hints::present as present_hints;
pub(crate) use reading::MANUAL;
pub(crate) use step::Reply;
use step::{Step, refused};

pub(crate) const ADVICE: &str = include_str!("../advice.md");
const MOST_CHARACTERS: usize = 30_000;

pub(crate) struct Tool {
    pub name: &'static str,
    pub description: String,
    pub schema: Map<String, Value>,
    run: fn(&Workspace, Value) -> Result<Reply, Error>,
}

fn tool<T: Step>(name: &'static str) -> Tool {
    let mut schema = schemars::schema_for!(T)
        .as_object()
        .cloned()
        .unwrap_or_default();
    schema.retain(|key, _| !["$schema", "title"].contains(&key.as_str()));
    schema.entry("properties").or_insert(Map::new().into());
    let description = schema.remove("description");
    Tool {
        name,
        description: description
            .as_ref()
            .and_then(Value::as_str)
            .unwrap_or_default()
            .replace('\n', " "),
        schema,
        run: |workspace, input| match serde_json::from_value::<T>(input) {
            Ok(step) => step.take(workspace),
            Err(cause) => refused(format!("the arguments are wrong: {cause}")),
        },
    }
}

pub(crate) fn all() -> [Tool; 12] {
    [
        tool::<reading::Manual>("manual"),
        tool::<proving::Prove>("prove"),
        tool::<proving::Search>("search"),
        tool::<proving::Explain>("explain"),
        tool::<proving::Loops>("loops"),
        tool::<reading::ReadSource>("read_source"),
        tool::<reading::SearchSource>("search_source"),
        tool::<hints::ReadHints>("read_hints"),
        tool::<hints::SetHints>("set_hints"),
        tool::<hints::EditHints>("edit_hints"),
        tool::<inputs::TryInput>("try_input"),
        tool::<patches::ProposePatch>("propose_patch"),
    ]
}

/// The end of a verdict matters as much as its start.
pub(crate) fn shortened(text: &str) -> String {
    let count = text.chars().count();
    if count <= MOST_CHARACTERS {
        return text.to_owned();
    }
    let (head, tail) = (
        text.chars().take(MOST_CHARACTERS - 2000),
        text.chars().skip(count - 2000),
    );
    head.chain("\n[some of this is left out]\n".chars())
        .chain(tail)
        .collect()
}

/// `None` if there is no such tool.
pub(crate) fn call(workspace: &Workspace, name: &str, input: Value) -> Option<Reply> {
    let tool = all().into_iter().find(|tool| tool.name == name)?;
    let reply = (tool.run)(workspace, input)
        .or_else(|error| refused(error.to_string()))
        .ok()?;
    Some(Reply {
        text: shortened(&reply.text),
        ..reply
    })
}
