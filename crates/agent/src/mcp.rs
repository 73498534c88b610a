//! The tools over the Model Context Protocol, on standard input and output.

use std::sync::{Arc, Mutex, PoisonError};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::{Error, Workspace, tools};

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
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (workspace, name) = (Arc::clone(&self.0), request.name.clone());
        let reply = tokio::task::spawn_blocking(move || {
            let workspace = workspace.lock().unwrap_or_else(PoisonError::into_inner);
            tools::call(
                &workspace,
                &name,
                request.arguments.unwrap_or_default().into(),
            )
        });
        let reply = reply
            .await
            .map_err(|cause| ErrorData::internal_error(cause.to_string(), None))?;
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
