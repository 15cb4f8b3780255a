// Makes one short query for each line on stdin, and prints the seconds until the SDK's call returned.
// usage: sdk_client.mjs claude-code|codex PROVIDER_URL MODEL EXECUTABLE
import { createInterface } from "node:readline";

const [lane, url, model, executable] = process.argv.slice(2);
const packages = `${process.env.TALLYBOX_CACHE}/agents/clients/node_modules`;
const prompt = "Say hello.";

async function loadClaude() {
  const { query } = await import(`${packages}/@anthropic-ai/claude-agent-sdk/sdk.mjs`);
  const options = { pathToClaudeCodeExecutable: executable, model, env: { ...process.env, ANTHROPIC_BASE_URL: url } };
  return async () => {
    let answer;
    for await (const message of query({ prompt, options })) answer = message.result ?? answer;
    return answer;
  };
}

async function loadCodex() {
  const { Codex } = await import(`${packages}/@openai/codex-sdk/dist/index.js`);
  const codex = new Codex({ codexPathOverride: executable, baseUrl: `${url}/v1` });
  return async () => (await codex.startThread({ model }).run(prompt)).finalResponse;
}

const ask = await { "claude-code": loadClaude, codex: loadCodex }[lane]();
for await (const _ of createInterface({ input: process.stdin })) {
  const began = performance.now();
  const answer = await ask();
  const seconds = (performance.now() - began) / 1000;
  if (answer !== "Hello.") throw new Error(`the answer was ${answer}`);
  console.log(seconds);
}
