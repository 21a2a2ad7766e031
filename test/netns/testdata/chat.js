const { bus, config, shared } = require("carctl");

bus.consumer("chat", ({ body }) => console.log(`heard ${body.from}`));
setInterval(async () => {
  bus.publish("chat", { from: config.me });
  const present = shared.cluster.set("present", { ttl: 2000 });
  try {
    await present.add(config.me);
    console.log(`present: ${(await present.members()).join(" and ")}.`);
  } catch (error) {
    console.log(error.message);
  }
}, 100);
