// The official MCP SDK's server, at /sessions for the revisions that have sessions and at /stateless
// for 2026-07-28. It prints each request and cancellation. usage: node FILE NODE_MODULES PORT
import http from "node:http";
import { randomUUID } from "node:crypto";
import { Readable, pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const [modules, port] = process.argv.slice(2);
const sdk = await import(`${modules}/@modelcontextprotocol/server/dist/index.mjs`);
// It warns of the odd names, which are meant.
console.warn = () => {};
const say = (text) => ({ content: [{ type: "text", text }] });

function tools() {
  const server = new sdk.McpServer({ name: "test", version: "1" });
  server.registerTool("poll", {}, async (context) => {
    console.log("called poll");
    await sleep(100);
    context.http.closeSSE();
    await sleep(1500);
    return say("worth the wait");
  });
  server.registerTool("hang", {}, (context) => {
    console.log("called hang");
    context.mcpReq.signal.onabort = () => console.log("cancelled hang");
    return new Promise(() => {});
  });
  for (const name of ["größe", "=?base64?plain?="]) server.registerTool(name, {}, () => say(name));
  const header = (type, name) => ({ type, "x-mcp-header": name });
  const properties = {
    region: header("string", "Region"),
    note: header("string", "Note"),
    absent: header("string", "Absent"),
    page: { type: "object", properties: { size: header("integer", "Size"), all: header("boolean", "All") } },
  };
  const inputSchema = sdk.fromJsonSchema({ type: "object", properties });
  server.registerTool("route", { inputSchema }, ({ region }) => say(region));
  return server;
}

const events = [];
const eventStore = {
  storeEvent: async (stream, message) => `${events.push({ stream, message })}`,
  async replayEventsAfter(id, { send }) {
    const { stream } = events[id - 1];
    for (const [at, event] of events.entries())
      if (at >= id && event.stream === stream) await send(`${at + 1}`, event.message);
    return stream;
  },
};
const sessions = new sdk.WebStandardStreamableHTTPServerTransport({
  sessionIdGenerator: randomUUID,
  eventStore,
  retryInterval: 300,
});
await tools().connect(sessions);
const stateless = sdk.createMcpHandler(tools, { legacy: "reject" });

async function serve(incoming, outgoing) {
  const { method, headers, url } = incoming;
  const body = method === "POST" ? await buffer(incoming) : undefined;
  console.log(method, body ? JSON.parse(body).method : `after ${headers["last-event-id"]}`);
  const closed = new AbortController();
  outgoing.on("close", () => closed.abort());
  const request = new Request(`http://localhost${url}`, { method, headers, body, signal: closed.signal });
  const reply = await (url.startsWith("/sessions") ? sessions.handleRequest(request) : stateless.fetch(request));
  outgoing.writeHead(reply.status, Object.fromEntries(reply.headers)).flushHeaders();
  pipeline(reply.body ? Readable.fromWeb(reply.body) : [], outgoing, () => {});
}
http.createServer(serve).listen(port, "127.0.0.1", () => console.log("listening"));
