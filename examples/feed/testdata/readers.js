// Two users of the official client, one on each of the bridges whose URLs are the arguments.

import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import EventBus from "@vertx/eventbus-bridge-client.js";

async function reader(url) {
  const bus = new EventBus(url, { timeout: 30_000 });
  await new Promise((resolve, reject) => {
    bus.onopen = resolve;
    bus.onclose = () => reject(new Error(`${url} closed`));
  });
  const heard = [];
  bus.registerHandler("feed.posts", (_, message) => heard.push(message.body));
  const send = (address, text) =>
    new Promise((resolve) => bus.send(address, text, (error, reply) => resolve(error?.message ?? reply.body)));
  return { bus, heard, send, post: (text) => send("feed.submit", text) };
}

const readers = await Promise.all(process.argv.slice(2).map(reader));
const [ada, bob] = readers;
const allHeard = (text) => readers.every(({ heard }) => heard.includes(text));

// A registration takes a moment to reach the other node.
while (!allHeard("is Ada heard?") || !allHeard("is Bob heard?")) {
  await Promise.all([ada.post("is Ada heard?"), bob.post("is Bob heard?"), pause(100)]);
}

assert.equal(await ada.send("feed.posts", "past the editor"), "access_denied");
assert.equal(await ada.post(" "), "a post has 1 to 280 characters");
assert.equal(await bob.post("x".repeat(281)), "a post has 1 to 280 characters");
for (const [author, text] of [
  [ada, "<b>first</b> 🚗"],
  [bob, "second"],
]) {
  assert.equal(await author.post(text), "posted");
  while (!allHeard(text)) await pause(5);
}
for (const { heard } of readers) {
  assert.deepEqual(
    heard.filter((text) => !text.endsWith("heard?")),
    ["<b>first</b> 🚗", "second"],
  );
}

const burst = await Promise.all(Array.from({ length: 500 }, () => ada.post("")));
assert(burst.includes("too many posts at once; wait a moment"));
for (const { bus } of readers) bus.close();
