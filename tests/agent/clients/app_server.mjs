// A client of `$WRAPPER app-server`. It takes turns in one thread, and prints all that the server
// sends. Its last line is {exit}, the server's status.
// usage: app_server.mjs [PLAN_JSON]
//   thread   the parameters of thread/start, or with a threadId those of thread/resume
//   turns    a list of turn/start's parameters, each with these beside them:
//            text       the prompt
//            decision   the answer to each request for approval
//            interrupt  interrupt the turn once a command has made the file `ready`
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

import { commandHasBegun } from "./codex_waiting.mjs";

const plan = { thread: {}, turns: [{}], ...JSON.parse(process.argv[2] ?? "{}") };
const baseUrl = `openai_base_url="${process.env.MOCK_URL}/v1"`;
const server = spawn(process.env.WRAPPER, ["app-server", "--config", baseUrl], { stdio: ["pipe", "pipe", "inherit"] });
const closed = once(server, "close");
const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
let lastId = 0;

// A server that has gone is noticed at the end of its stdout.
server.stdin.on("error", () => {});

function send(message) {
  server.stdin.write(`${JSON.stringify(message)}\n`);
}

async function receive(isAwaited, decision) {
  for (let line = await lines.next(); !line.done; line = await lines.next()) {
    console.log(line.value);
    const message = JSON.parse(line.value);
    if (message.method?.endsWith("/requestApproval")) send({ id: message.id, result: { decision } });
    if (isAwaited(message)) return message;
  }
  throw new Error("the server closed its stdout");
}

async function call(method, params) {
  const id = ++lastId;
  send({ id, method, params });
  const { result, error } = await receive((message) => message.id === id && !message.method);
  if (error) throw new Error(error.message);
  return result;
}

async function interruptWhenReady(threadId, turnId) {
  await commandHasBegun();
  send({ id: ++lastId, method: "turn/interrupt", params: { threadId, turnId } });
}

async function takeTurn(threadId, { text = "Do the task.", decision = "accept", interrupt, ...params }) {
  const { turn } = await call("turn/start", { threadId, input: [{ type: "text", text }], ...params });
  if (interrupt) interruptWhenReady(threadId, turn.id);
  await receive(({ method, params }) => method === "turn/completed" && params.turn.id === turn.id, decision);
}

try {
  await call("initialize", { clientInfo: { name: "test", version: "1" }, capabilities: { experimentalApi: true } });
  send({ method: "initialized" });
  const method = plan.thread.threadId ? "thread/resume" : "thread/start";
  const { thread } = await call(method, { model: process.env.MODEL, ...plan.thread });
  for (const turn of plan.turns) await takeTurn(thread.id, turn);
} catch (error) {
  console.log(JSON.stringify({ thrown: error.message }));
  process.exitCode = 1;
}
server.stdin.end();
const [exit] = await closed;
console.log(JSON.stringify({ exit }));
