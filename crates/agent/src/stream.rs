//! Puts a message together from the server-sent events in which the API streams it.

use serde_json::Value;

/// Adds the fields that are not null.
fn update(object: &mut Value, fields: &Value) {
    let given = fields
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null());
    if let Some(object) = object.as_object_mut() {
        object.extend(given.map(|(name, value)| (name.clone(), value.clone())));
    }
}

fn extend(block: &mut Value, delta: &Value) {
    for field in ["text", "thinking", "signature", "partial_json"] {
        if let Some((block, more)) = block.as_object_mut().zip(delta[field].as_str()) {
            match block.get_mut(field) {
                Some(Value::String(text)) => text.push_str(more),
                _ => _ = block.insert(field.into(), more.into()),
            }
        }
    }
}

/// A tool's input that was cut short stays empty, as it began.
fn close(block: &mut Value) {
    let text = block
        .as_object_mut()
        .and_then(|it| it.remove("partial_json"));
    if let Some(input) = text.and_then(|it| serde_json::from_str(it.as_str()?).ok()) {
        block["input"] = input;
    }
}

/// Gives why there is none, if the stream tells of an error or breaks off.
pub(crate) fn message(stream: &str) -> Result<Value, String> {
    let (mut message, mut blocks) = (Value::Null, Vec::new());
    for data in stream.lines().filter_map(|line| line.strip_prefix("data:")) {
        let event: Value = serde_json::from_str(data).map_err(|cause| cause.to_string())?;
        let index = event["index"].as_u64().map(|it| it as usize);
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => message = event["message"].clone(),
            "content_block_start" => blocks.push(event["content_block"].clone()),
            "content_block_delta" if let Some(block) = index.and_then(|it| blocks.get_mut(it)) => {
                extend(block, &event["delta"])
            }
            "message_delta" if message.is_object() => {
                update(&mut message, &event["delta"]);
                update(&mut message["usage"], &event["usage"]);
            }
            "message_stop" if message.is_object() => {
                blocks.iter_mut().for_each(close);
                message["content"] = blocks.into();
                return Ok(message);
            }
            "error" => return Err(format!("{:.500}", event["error"].to_string())),
            _ => {}
        }
    }
    Err("the stream breaks off".to_owned())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn blocks_and_counts_are_put_together() {
        let delta =
            |index, delta| json!({ "type": "content_block_delta", "index": index, "delta": delta });
        let events = [
            json!({ "type": "message_start", "message": { "content": [], "usage": { "input_tokens": 7, "output_tokens": 1 } } }),
            json!({ "type": "content_block_start", "index": 0, "content_block": { "type": "thinking", "thinking": "" } }),
            delta(0, json!({ "thinking": "Hm" })),
            delta(0, json!({ "signature": "s" })),
            json!({ "type": "ping" }),
            json!({ "type": "content_block_start", "index": 1, "content_block": { "type": "tool_use", "input": {} } }),
            delta(1, json!({ "partial_json": "{\"num" })),
            delta(1, json!({ "partial_json": "ber\": 2}" })),
            json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" }, "usage": { "input_tokens": null, "output_tokens": 9 } }),
            json!({ "type": "message_stop" }),
        ];
        let lines = events.map(|it| format!("event: {}\r\ndata: {it}\r\n\r\n", it["type"]));
        let content = json!([{ "type": "thinking", "thinking": "Hm", "signature": "s" }, { "type": "tool_use", "input": { "number": 2 } }]);
        let usage = json!({ "input_tokens": 7, "output_tokens": 9 });
        assert_eq!(
            message(&lines.concat()),
            Ok(json!({ "content": content, "stop_reason": "tool_use", "usage": usage }))
        );
        assert_eq!(
            message(&lines[..9].concat()),
            Err("the stream breaks off".to_owned())
        );
    }
}
