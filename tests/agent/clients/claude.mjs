// Programs on the Claude Agent SDK, over $WRAPPER. Each prints the SDK's messages, its own notes and
// any error as lines of JSON.
// usage: claude.mjs PROGRAM [OPTIONS_JSON [ARGUMENT]]
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";

const require = createRequire(`${process.env.CLIENTS}/`);
const sdk = await import(require.resolve("@anthropic-ai/claude-agent-sdk"));
const [program, givenOptions = "{}", argument] = process.argv.slice(2);

function print(message) {
  console.log(JSON.stringify(message));
}

function start(prompt, more = {}) {
  const options = {
    pathToClaudeCodeExecutable: process.env.WRAPPER,
    model: process.env.MODEL,
    env: { ...process.env, ANTHROPIC_BASE_URL: process.env.MOCK_URL },
    permissionMode: "bypassPermissions",
    allowDangerouslySkipPermissions: true,
    stderr: (text) => process.stderr.write(text),
  };
  return sdk.query({ prompt, options: { ...options, ...JSON.parse(givenOptions), ...more } });
}

async function readAll(query) {
  for await (const message of query) print(message);
}

// Leaving the loop early makes the SDK close the query.
async function readToResult(query) {
  for await (const message of query) {
    print(message);
    if (message.type === "result") return message;
  }
}

// Sends each prompt once the one before has its result. `during` runs beside the first turn.
async function converse(prompts, during = () => {}) {
  let answered;
  async function* input() {
    for (const content of prompts) {
      const answer = new Promise((resolve) => (answered = resolve));
      yield { type: "user", message: { role: "user", content }, parent_tool_use_id: null };
      await answer;
    }
  }
  const query = start(input());
  during(query);
  for await (const message of query) {
    print(message);
    if (message.type === "result") answered();
  }
}

async function appears(path) {
  while (!existsSync(path)) await sleep(10, null, { ref: false });
}

const programs = {
  query: () => readAll(start("Do the task.")),

  // The argument is the list of prompts.
  converse: () => converse(JSON.parse(argument)),

  // The same, but the first turn is interrupted once the file ../interrupt exists.
  interrupt: () =>
    converse(JSON.parse(argument), async (query) => {
      await appears("../interrupt");
      await query.interrupt();
    }),

  abort() {
    const abortController = new AbortController();
    appears("../interrupt").then(() => abortController.abort());
    return readAll(start("Do the task.", { abortController }));
  },

  // The callbacks say when they are called, and refuse whatever names "forbidden" or "hooked".
  callbacks() {
    const { z } = require("zod");
    const add = sdk.tool("add", "Adds.", { a: z.number(), b: z.number() }, async ({ a, b }) => {
      print({ type: "callback", name: "add" });
      return { content: [{ type: "text", text: `The sum is ${a + b}.` }] };
    });
    async function canUseTool(tool, input) {
      print({ type: "callback", name: "canUseTool", tool });
      if (JSON.stringify(input).includes("forbidden")) return { behavior: "deny", message: "The program says no." };
      return { behavior: "allow", updatedInput: input };
    }
    async function hook({ hook_event_name: name, tool_name: tool, tool_input: input }) {
      print({ type: "callback", name, tool });
      if (!input?.command?.includes("hooked")) return {};
      const decision = { permissionDecision: "deny", permissionDecisionReason: "The hook says no." };
      return { hookSpecificOutput: { hookEventName: name, ...decision } };
    }
    const hooks = [{ hooks: [hook] }];
    return readAll(
      start("Do the task.", {
        permissionMode: "default",
        canUseTool,
        hooks: { PreToolUse: hooks, PostToolUse: hooks, Stop: hooks },
        mcpServers: { sums: sdk.createSdkMcpServer({ name: "sums", tools: [add] }) },
      }),
    );
  },

  // It answers as a user who chooses "Yes, and don't ask again".
  always() {
    async function canUseTool(tool, input, { suggestions }) {
      print({ type: "callback", destinations: suggestions.map((each) => each.destination) });
      return { behavior: "allow", updatedInput: input, updatedPermissions: suggestions };
    }
    return readAll(start("Do the task.", { permissionMode: "default", canUseTool }));
  },

  store: () => readAll(start("Do the task.", { sessionStore: new sdk.InMemorySessionStore() })),

  stop: () => readToResult(start("Do the task.")),

  // It stops reading too, and exits after as many seconds as the argument says.
  async linger() {
    await programs.stop();
    await sleep(argument * 1000);
    process.exit(0);
  },

  async exit() {
    for await (const message of start("Do the task.")) {
      print(message);
      if (message.type === "result") process.exit(0);
    }
  },

  // Each query starts as soon as the one before has its result.
  async resume() {
    const { session_id: resume } = await readToResult(start("First."));
    await readToResult(start("Resumed.", { resume }));
    await readToResult(start("Continued.", { continue: true }));
    await readToResult(start("Forked.", { resume, forkSession: true }));
    await readAll(start("Resumed again.", { resume }));
  },

  // A long session, which notes a command's output after some turns. The argument is
  // {"turns": N, "after": [TURN...], "command": "..."}. The CLI slows as its history grows, so that
  // is cleared every 50 turns.
  watch() {
    const { turns, after, command } = JSON.parse(argument);
    function* prompts() {
      for (let turn = 1; turn <= turns; turn++) {
        if (turn % 50 === 0) yield "/clear";
        yield `Turn ${turn}.`;
        if (after.includes(turn)) print({ type: "watched", turn, text: execSync(command, { encoding: "utf8" }) });
      }
    }
    return converse(prompts());
  },

  together: () => Promise.all(["Left.", "Right."].map((prompt) => readAll(start(prompt)))),
};

try {
  await programs[program]();
} catch (error) {
  print({ type: "thrown", message: error.message });
  process.exitCode = 1;
}
