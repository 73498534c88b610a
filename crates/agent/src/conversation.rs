//! The loop: the model calls tools until the target is proved, or its tokens are spent.

use serde::Serialize;
use serde_json::{Value, json};

use crate::tools::{self, ADVICE, MANUAL, Reply};
use crate::transcript::{Transcript, Turn};
use crate::workspace::Round;
use crate::{Api, Error, Event, Workspace};

const PROVED: i32 = 0;
/// With room to think.
const LONGEST_ANSWER: u64 = 32_000;
/// A new conversation gets so many characters of the model's last words.
const LONGEST_NOTES: usize = 6000;
/// With fewer tokens left, an answer would only be cut short.
const SHORTEST_ANSWER: u64 = 500;
/// Code has more bytes to a token than this, so the estimate errs on the side of stopping.
const BYTES_PER_TOKEN: u64 = 2;
/// So many times in a row, a model that calls no tool is asked to go on.
const MOST_REMINDERS: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    Proved,
    BudgetSpent,
    GaveUp,
    Refused,
    ContextFull,
}

pub struct Ending {
    pub stop: Stop,
    /// Of the whole transcript.
    pub tokens: u64,
    /// The exit status and the text of the last `prove`.
    pub status: i32,
    pub verdict: String,
}

struct Conversation<'a> {
    workspace: &'a Workspace,
    api: &'a Api,
    tell: &'a dyn Fn(Event),
    transcript: Transcript,
    status: i32,
    verdict: String,
}

fn text(words: &str) -> Value {
    json!({ "type": "text", "text": words })
}

impl Conversation<'_> {
    fn note(&mut self, reply: &Reply) {
        if let Some(status) = reply.verdict {
            (self.status, self.verdict) = (status, reply.text.clone());
        }
    }

    /// Runs the tools that the model's last message calls. Gives whether there were any.
    fn answer(&mut self) -> Result<bool, Error> {
        let Some(last) = self
            .transcript
            .turns
            .last()
            .filter(|turn| turn.role == "assistant")
        else {
            return Ok(false);
        };
        let reason = last.stop_reason.clone();
        let calls = Vec::from_iter(
            last.content
                .iter()
                .filter(|block| block["type"] == "tool_use")
                .cloned(),
        );
        let mut results = Vec::new();
        for call in &calls {
            let name = call["name"].as_str().unwrap_or_default();
            let skipped = match () {
                _ if reason == "max_tokens" => {
                    "not run: your message was cut short, so send less at a time"
                }
                _ if reason != "tool_use" => "not run: your message did not end with this call",
                _ if self.status == PROVED => "not run: the target is proved",
                _ => "",
            };
            (self.tell)(Event::Calls(name));
            let reply = skipped
                .is_empty()
                .then(|| tools::call(self.workspace, name, call["input"].clone()))
                .flatten();
            reply.iter().for_each(|reply| self.note(reply));
            let unknown = if skipped.is_empty() {
                "there is no such tool"
            } else {
                skipped
            };
            let (content, is_error) =
                reply.map_or((unknown.into(), true), |reply| (reply.text, reply.is_error));
            results.push(json!({ "type": "tool_result", "tool_use_id": call["id"], "content": content, "is_error": is_error }));
        }
        if !results.is_empty() {
            self.transcript.add(Turn::of_user(results))?;
        }
        Ok(!calls.is_empty())
    }

    /// `None` if the budget does not reach.
    fn request(&self, budget: u64) -> Option<Value> {
        let turns = self.transcript.present();
        let spoken = turns.iter().filter(|turn| turn.may_be_sent());
        let mut messages = Vec::from_iter(
            spoken.map(|turn| json!({ "role": turn.role, "content": turn.content })),
        );
        if let Some(block) = messages.last_mut()?["content"]
            .as_array_mut()?
            .last_mut()?
            .as_object_mut()
        {
            // One proof may outlast the usual five minutes.
            block.insert(
                "cache_control".into(),
                json!({ "type": "ephemeral", "ttl": "1h" }),
            );
        }
        let tools = tools::all().map(
            |t| json!({ "name": t.name, "description": t.description, "input_schema": t.schema }),
        );
        let mut request = json!({
            "model": self.api.model,
            "system": format!("{ADVICE}\n{MANUAL}"),
            "tools": tools,
            "messages": messages,
        "stream": true,
        });
        let size = |value: &Value| value.to_string().len() as u64 / BYTES_PER_TOKEN;
        let reading = match turns.iter().rposition(|turn| turn.tokens() > 0) {
            Some(last) => turns[last + 1..]
                .iter()
                .flat_map(|turn| &turn.content)
                .map(size)
                .fold(turns[last].tokens(), u64::saturating_add),
            None => size(&request),
        };
        let left = budget
            .checked_sub(self.transcript.tokens())?
            .checked_sub(reading)?;
        request["max_tokens"] = left.min(LONGEST_ANSWER).into();
        (left >= SHORTEST_ANSWER).then_some(request)
    }

    /// Goes on from the hints and the model's last words. Gives false if the conversation has only just begun.
    fn begin_anew(&mut self) -> Result<bool, Error> {
        let present = self.transcript.present();
        if present.len() <= 2 {
            return Ok(false);
        }
        let blocks = present
            .iter()
            .filter(|turn| turn.role == "assistant")
            .flat_map(|turn| &turn.content);
        let notes = Vec::from_iter(blocks.filter_map(|block| block["text"].as_str())).join("\n");
        let notes = String::from_iter(
            notes
                .chars()
                .skip(notes.chars().count().saturating_sub(LONGEST_NOTES)),
        );
        let [hints, verdict] =
            [&tools::present_hints(self.workspace)?, &self.verdict].map(|it| tools::shortened(it));
        let words = format!(
            "The earlier conversation grew too long. Your last words in it were:\n\n{notes}\n\n{hints}\n\nThis was the last verdict:\n\n{verdict}"
        );
        (self.tell)(Event::BeginsAnew);
        self.transcript.add(Turn {
            begins: true,
            ..Turn::of_user(vec![text(&words)])
        })?;
        Ok(true)
    }

    fn run(&mut self, budget: u64) -> Result<Stop, Error> {
        let mut reminders = 0;
        loop {
            let Some(request) = self.request(budget) else {
                return Ok(Stop::BudgetSpent);
            };
            let Some(mut answer) = self.api.send(&request, self.tell)? else {
                if self.begin_anew()? {
                    continue;
                }
                return Ok(Stop::ContextFull);
            };
            answer["role"] = "assistant".into();
            if answer["usage"]["input_tokens"].as_u64().is_none() {
                return Err(Error::Api(
                    "the answer does not count its tokens, so no budget can be kept".into(),
                ));
            }
            let reason = answer["stop_reason"]
                .as_str()
                .unwrap_or_default()
                .to_owned();
            let details = &answer["stop_details"];
            if let Some(why) = details["explanation"]
                .as_str()
                .or(details["category"].as_str())
            {
                (self.tell)(Event::Declines(why));
            }
            let turn =
                serde_json::from_value(answer).map_err(|cause| Error::Api(cause.to_string()))?;
            self.transcript.add(turn)?;
            match reason.as_str() {
                "refusal" => return Ok(Stop::Refused),
                "model_context_window_exceeded" if self.begin_anew()? => {}
                "model_context_window_exceeded" => return Ok(Stop::ContextFull),
                _ if self.answer()? => reminders = 0,
                _ if reminders == MOST_REMINDERS => return Ok(Stop::GaveUp),
                _ => {
                    reminders += 1;
                    self.transcript.add(Turn::of_user(vec![text(
                        "The target is not proved yet. Go on with the tools.",
                    )]))?;
                }
            }
            if self.status == PROVED {
                return Ok(Stop::Proved);
            }
        }
    }
}

/// Goes on from the workspace's transcript, if it has one. `budget` counts all of it.
pub fn converse(
    workspace: &Workspace,
    api: &Api,
    budget: u64,
    search_seconds: u64,
) -> Result<Ending, Error> {
    converse_aloud(workspace, api, budget, search_seconds, &|_| {})
}

/// The same, with its events.
pub fn converse_aloud(
    workspace: &Workspace,
    api: &Api,
    budget: u64,
    search_seconds: u64,
    tell: &dyn Fn(Event),
) -> Result<Ending, Error> {
    let mut conversation = Conversation {
        workspace,
        api,
        tell,
        transcript: Transcript::open(&workspace.transcript())?,
        status: -1,
        verdict: String::new(),
    };
    conversation.answer()?;
    tell(Event::Trying);
    conversation.note(&workspace.prove(&Round::searching(search_seconds))?.into());
    let mut stop = Stop::Proved;
    if conversation.status != PROVED {
        let state = format!(
            "This is how the target stands:\n\n{}",
            tools::shortened(&conversation.verdict)
        );
        conversation
            .transcript
            .add(Turn::of_user(vec![text(&state)]))?;
        stop = conversation.run(budget)?;
    }
    let Conversation {
        transcript,
        status,
        verdict,
        ..
    } = conversation;
    Ok(Ending {
        stop,
        tokens: transcript.tokens(),
        status,
        verdict,
    })
}
