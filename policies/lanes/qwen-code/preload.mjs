// Runs before Qwen Code, and changes what it has no setting for.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

// Even with --bare it takes variables from the repository, and fails on broken settings there.
const exists = fs.existsSync;
fs.existsSync = (path) => !/(^|\/)(\.env|\.qwen\/settings\.json)$/.test(`${path}`) && exists(path);
syncBuiltinESMExports();

// It takes more of a system prompt only as an argument, and the kernel's may be too short for that.
const instructions = `${process.env.QWEN_HOME}/instructions.md`;
if (exists(instructions))
  process.argv.push("--append-system-prompt", fs.readFileSync(instructions, "utf8"));

// It expands `@file` in a prompt. The lane puts U+FDD0 and a backslash before each, and they are
// taken out again as a request is written, so that the model gets the text as it was.
const write = JSON.stringify;
JSON.stringify = (value, ...more) => {
  const text = write(value, ...more);
  return Array.isArray(value?.messages) ? text.replaceAll("\ufdd0\\\\", "") : text;
};
