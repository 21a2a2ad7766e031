// The unmodified Vert.x client, against `carctl run`.

import assert from "node:assert/strict";
import { test } from "node:test";
import EventBus from "@vertx/eventbus-bridge-client.js";
import { SECRET, startBus } from "../browser/support/car.js";

async function connect(t, node, token = SECRET) {
  const bus = new EventBus(`${node.url}eventbus?token=${token}`);
  await new Promise((resolve, reject) => {
    bus.onopen = resolve;
    bus.onclose = () => reject(new Error("closed"));
  });
  t.after(() => bus.close());
  return bus;
}

const answerTo = (ask) => new Promise((resolve) => ask((error, message) => resolve(error ?? message)));
const request = (bus, address, body, headers = {}) => answerTo((done) => bus.send(address, body, headers, done));

// A registration has no acknowledgement, but is in effect once a later request has been answered.
async function listen(bus, address, handler) {
  bus.registerHandler(address, (_, message) => handler(message));
  assert.equal((await request(bus, "demo.nobody", null)).failureType, "NO_HANDLERS");
}

test("two clients publish, request and reply", { timeout: 30_000 }, async (t) => {
  const node = await startBus(t, "demo\\..*");
  const [asker, server] = [await connect(t, node), await connect(t, node)];

  const heard = [];
  const bodies = [0, false, "", null, 'é "🚗" \u2028', { a: [1] }];
  await listen(server, "demo.news", (message) => heard.push(message.body));
  await listen(server, "demo.echo", (message) =>
    message.reply(message.headers, (_, again) => again.reply(again.body + 1)),
  );
  for (const body of bodies) asker.publish("demo.news", body);
  const echoed = await request(asker, "demo.echo", null, { "x-Count": 7 });

  assert.deepEqual(heard, bodies);
  assert.deepEqual(echoed.body, { "x-Count": "7" });
  assert.equal((await answerTo((done) => echoed.reply(41, done))).body, 42);
});

test("an address or a client without permission is refused", { timeout: 30_000 }, async (t) => {
  const node = await startBus(t, "demo\\..*");
  assert.equal((await request(await connect(t, node), "not.demo.a", {})).message, "access_denied");
  await assert.rejects(connect(t, node, "wrong"), /closed/);
});
