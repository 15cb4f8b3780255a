import assert from "node:assert";
import { once } from "node:events";
import { createServer } from "node:http";
import test from "node:test";
import { double } from "double";

test(`a dependency runs on ${process.execPath}`, () => assert.equal(double(2), 4));

test("a local server answers", async () => {
  const server = createServer((_, response) => response.end("4")).listen(0, "127.0.0.1");
  await once(server, "listening");
  const response = await fetch(`http://127.0.0.1:${server.address().port}`);
  assert.equal(await response.text(), "4");
  server.close();
});
