// An editor that starts claude-agent-acp over $WRAPPER, and sends each prompt in one session. It
// prints what the adapter sends as lines of JSON. It offers its files and terminal, but only notes
// a call for them.
// usage: acp.mjs '{"prompts": [BLOCKS...], "mode": ID, "resume": SESSION, "additionalDirectories": [...]}'
// Only the prompts are required.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { Readable, Writable } from "node:stream";

const { CLIENTS, WRAPPER, MOCK_URL, MODEL } = process.env;
const acp = await import(createRequire(`${CLIENTS}/`).resolve("@agentclientprotocol/sdk"));
const { agent: agentMethods, client: clientMethods } = acp.methods;
const { prompts, mode, resume, additionalDirectories } = JSON.parse(process.argv[2]);

function print(type, fields) {
  console.log(JSON.stringify({ type, ...fields }));
}

const adapter = spawn(process.execPath, [`${CLIENTS}/node_modules/.bin/claude-agent-acp`], {
  env: { ...process.env, CLAUDE_CODE_EXECUTABLE: WRAPPER, ANTHROPIC_BASE_URL: MOCK_URL, ANTHROPIC_MODEL: MODEL },
  stdio: ["pipe", "pipe", "inherit"],
});
const exited = once(adapter, "exit");

const editor = acp
  .client({ name: "editor" })
  .onNotification(clientMethods.session.update, ({ params }) => print("update", params.update))
  .onRequest(clientMethods.session.requestPermission, ({ params }) => {
    print("permission", params.toolCall);
    const { optionId } = params.options.find((option) => option.kind === "allow_once");
    return { outcome: { outcome: "selected", optionId } };
  });
for (const method of [...Object.values(clientMethods.fs), ...Object.values(clientMethods.terminal)]) {
  editor.onRequest(method, () => {
    print("host", { method });
    throw new Error("not served");
  });
}

async function openSession(agent) {
  const place = { cwd: process.cwd(), mcpServers: [], additionalDirectories };
  if (!resume) return (await agent.request(agentMethods.session.new, place)).sessionId;
  await agent.request(agentMethods.session.resume, { ...place, sessionId: resume });
  return resume;
}

async function work(agent) {
  await agent.request(agentMethods.initialize, {
    protocolVersion: acp.PROTOCOL_VERSION,
    clientCapabilities: { fs: { readTextFile: true, writeTextFile: true }, terminal: true },
  });
  const sessionId = await openSession(agent);
  print("session", { sessionId });
  if (mode) await agent.request(agentMethods.session.setMode, { sessionId, modeId: mode });
  for (const prompt of prompts) {
    print("answer", await agent.request(agentMethods.session.prompt, { sessionId, prompt }));
  }
}

try {
  await editor.connectWith(acp.ndJsonStream(Writable.toWeb(adapter.stdin), Readable.toWeb(adapter.stdout)), work);
} catch (error) {
  print("thrown", { message: error.message, data: error.data });
  process.exitCode = 1;
}
adapter.stdin.end();
await exited;
