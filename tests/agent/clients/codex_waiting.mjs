import { existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

// Waits for a command to make the file `ready`. The bound only keeps a failure from hanging.
export async function commandHasBegun() {
  const signal = AbortSignal.timeout(30_000);
  while (!existsSync("ready")) await setTimeout(10, null, { signal });
}
