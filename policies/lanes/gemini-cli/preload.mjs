// Runs before Gemini CLI, and changes what it has no setting for.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

// It exits without waiting for stdout, which would cut a long answer short.
process.stdout._handle?.setBlocking?.(true);

// It runs only in a folder that it trusts, and then reads that folder's settings and variables.
const home = process.env.GEMINI_CLI_HOME;
const steers = (path) =>
  path === `${home}/.env` ||
  (/(^|\/)\.gemini\/(settings\.json|\.env)$/.test(path) && path !== `${home}/.gemini/settings.json`);
const exists = fs.existsSync;
fs.existsSync = (path) => !steers(`${path}`) && exists(path);

// It looks for GEMINI.md in this way. The one in its home has all that apply from the start, so
// beside that it may find only a subdirectory's, and none if the contract names the instructions.
const gathered = `${home}/.gemini/GEMINI.md`;
const below = `${process.cwd()}/`;
const isNested = (path) =>
  process.env.GEMINI_NESTED_INSTRUCTIONS && path.startsWith(below) && path !== `${below}GEMINI.md`;
const isHidden = (path) => path.endsWith("/GEMINI.md") && path !== gathered && !isNested(path);
const access = fs.promises.access;
fs.promises.access = (path, mode) =>
  access(mode === fs.constants.R_OK && isHidden(`${path}`) ? "" : path, mode);

// That file's imports are in it already, so each @ is escaped as in a prompt.
const read = fs.promises.readFile;
fs.promises.readFile = async (path, ...more) => {
  const content = await read(path, ...more);
  return path === gathered ? `${content}`.replaceAll("@", "\ufdd0\\@") : content;
};
syncBuiltinESMExports();

// It expands `@file` and `/command` in a prompt. The lane puts U+FDD0 and a backslash before each,
// and they are taken out again here, so that the model gets the text as it was written.
const unescaped = (body) => body.replaceAll("\ufdd0\\\\", "");

// Its requests name no session, which is how the gateway tells a second client from the first.
const session = randomUUID();

const send = globalThis.fetch;
globalThis.fetch = (url, request) => {
  if (typeof request?.body !== "string") return send(url, request);
  const headers = new Headers(request.headers);
  headers.set("session-id", session);
  return send(url, { ...request, headers, body: unescaped(request.body) });
};
