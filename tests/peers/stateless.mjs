// A stdio server of the stateless revision, on the official library.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

serveStdio(() => {
    const server = new McpServer({ name: "stateless", version: "1" });
    server.registerTool("greet", { description: "Says hello." }, () => ({ content: [{ type: "text", text: "hello" }] }));
    server.registerTool("grow", { description: "Adds a tool." }, () => {
        server.registerTool("late", { description: "Came later." }, () => ({ content: [] }));
        return { content: [{ type: "text", text: "grown" }] };
    });
    return server;
}, { legacy: "reject" });
