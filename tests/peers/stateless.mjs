// A stdio server of the stateless revision, on the official library.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

serveStdio(() => {
    const server = new McpServer({ name: "stateless", version: "1" });
    server.registerTool("greet", { description: "Says hello." }, () => ({ content: [{ type: "text", text: "hello" }] }));
    return server;
}, { legacy: "reject" });
