// A program on the Codex SDK, over $WRAPPER. It takes turns in one thread, and prints each turn's
// result or events, and any error, as lines of JSON.
// usage: codex.mjs [PLAN_JSON]
//   codex, thread   the SDK's options
//   resume          the id of a thread to go on with
//   turns           a list of {way, input | inputFile, outputSchema}; see `ways` below
import { readFileSync } from "node:fs";

import { commandHasBegun } from "./codex_waiting.mjs";

// The package has no entry for require.resolve to find.
const { CLIENTS, WRAPPER, MOCK_URL, MODEL } = process.env;
const { Codex } = await import(`${CLIENTS}/node_modules/@openai/codex-sdk/dist/index.js`);
const plan = { turns: [{}], ...JSON.parse(process.argv[2] ?? "{}") };

const codex = new Codex({ codexPathOverride: WRAPPER, baseUrl: `${MOCK_URL}/v1`, ...plan.codex });
const threadOptions = { model: MODEL, ...plan.thread };
const thread = plan.resume ? codex.resumeThread(plan.resume, threadOptions) : codex.startThread(threadOptions);

function report(type, fields) {
  console.log(JSON.stringify({ type, ...fields }));
}

async function streamUntil(lastType, input, options) {
  const { events } = await thread.runStreamed(input, options);
  for await (const event of events) {
    report(event.type, event);
    if (event.type === lastType) break;
  }
}

const ways = {
  async run(input, options) {
    const turn = await thread.run(input, options);
    report("turn", { ...turn, threadId: thread.id });
  },

  stream: (input, options) => streamUntil(null, input, options),

  // Leaving the loop makes the SDK send SIGTERM.
  leave: (input, options) => streamUntil("turn.completed", input, options),

  // Aborts once a command has made the file `ready`.
  async abort(input, options) {
    const controller = new AbortController();
    const turn = thread.run(input, { ...options, signal: controller.signal });
    await commandHasBegun();
    controller.abort();
    await turn;
  },
};

for (const { way = "run", input = "Do the task.", inputFile, ...options } of plan.turns) {
  try {
    await ways[way](inputFile ? readFileSync(inputFile, "utf8") : input, options);
  } catch (error) {
    report("thrown", { name: error.name, message: error.message });
    process.exitCode = 1;
  }
}
