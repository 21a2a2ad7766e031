// Answers HTTP with a greeting that it asks the event bus for.
//
//   carctl run examples/hello/js/hello.js
//   curl localhost:8080/Ada

const { bus, config, http } = require("carctl");

bus.consumer("hello.greet", (message) => message.reply(`Hello, ${message.body}!\n`));

const server = http.listen(config.listen ?? 8080, {
  "GET /{name...}": async (request) => {
    const greeting = await bus.request("hello.greet", request.params.name || "world");
    return greeting.body;
  },
});

console.log(`listening on http://${server.address}/`);
