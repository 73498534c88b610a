//! The tools over the Model Context Protocol, on standard input and output.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::{Error, Workspace, tools};

const LOOK_EVERY: Duration = Duration::from_millis(100);
/// Many clients give up on a call of which they have heard nothing for a minute.
const TELL_EVERY: Duration = Duration::from_secs(2);

/// Calls take turns, since each may change the folder.
struct Server(Arc<Mutex<Workspace>>);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("crashproof", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::ADVICE)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let all = tools::all().map(|tool| Tool::new(tool.name, tool.description, tool.schema));
        Ok(ListToolsResult::with_all_items(all.into()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (workspace, name) = (Arc::clone(&self.0), request.name.clone());
        let (is_running, cancellation) = (Arc::new(AtomicBool::new(false)), context.ct.clone());
        let running = Arc::clone(&is_running);
        let mut call = tokio::task::spawn_blocking(move || {
            let workspace = workspace.lock().unwrap_or_else(PoisonError::into_inner);
            if cancellation.is_cancelled() {
                return None;
            }
            running.store(true, Ordering::SeqCst);
            let reply = tools::call(
                &workspace,
                &name,
                request.arguments.unwrap_or_default().into(),
            );
            running.store(false, Ordering::SeqCst);
            reply
        });
        let (start, mut told) = (Instant::now(), Instant::now());
        let reply = loop {
            if let Ok(reply) = tokio::time::timeout(LOOK_EVERY, &mut call).await {
                break reply.map_err(|cause| ErrorData::internal_error(cause.to_string(), None))?;
            }
            if context.ct.is_cancelled() && is_running.load(Ordering::SeqCst) {
                crashproof_process::interrupt_own_descendants();
            } else if let Some(token) = context
                .meta
                .get_progress_token()
                .filter(|_| told.elapsed() >= TELL_EVERY)
            {
                told = Instant::now();
                let seconds = ProgressNotificationParam::new(token, start.elapsed().as_secs_f64());
                // A client that has gone will miss the answer too.
                context.peer.notify_progress(seconds).await.ok();
            }
        };
        let reply = reply.ok_or_else(|| {
            ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None)
        })?;
        let make = if reply.is_error {
            CallToolResult::error
        } else {
            CallToolResult::success
        };
        Ok(CallToolResponse::Complete(make(vec![ContentBlock::text(
            reply.text,
        )])))
    }
}

/// Until the client closes the connection. A command that is still running is then ended.
pub fn serve(workspace: Workspace) -> Result<(), Error> {
    let failed = |cause: &dyn std::error::Error| Error::Mcp(cause.to_string());
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build();
    let runtime = runtime.map_err(|cause| failed(&cause))?;
    let served = runtime.block_on(async {
        let server = Server(Arc::new(Mutex::new(workspace))).serve(rmcp::transport::stdio());
        let running = server.await.map_err(|cause| failed(&cause))?;
        running
            .waiting()
            .await
            .map(drop)
            .map_err(|cause| failed(&cause))
    });
    runtime.shutdown_background();
    crashproof_process::kill_own_descendants();
    served
}
