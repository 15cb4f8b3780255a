// Runs before Gemini CLI, and changes three things that it has no setting for.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

// It exits without waiting for stdout, which would cut a long answer short.
process.stdout._handle?.setBlocking?.(true);

// It runs only in a folder that it trusts, and then reads that folder's settings and variables.
const own = `${process.env.GEMINI_CLI_HOME}/`;
const steering = /(^|\/)\.gemini\/(settings\.json|\.env)$/;
const exists = fs.existsSync;
fs.existsSync = (path) => (!steering.test(`${path}`) || `${path}`.startsWith(own)) && exists(path);
syncBuiltinESMExports();

// It expands `@file` and `/command` in a prompt. The lane puts U+FDD0 and a backslash before each,
// and they are taken out again here, so that the model gets the text as it was written.
const send = globalThis.fetch;
globalThis.fetch = (url, request) =>
  typeof request?.body === "string"
    ? send(url, { ...request, body: request.body.replaceAll("\ufdd0\\\\", "") })
    : send(url, request);
