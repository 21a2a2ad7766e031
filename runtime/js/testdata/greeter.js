const { bus, config } = require("carctl");
bus.consumer("greet", (message) => message.reply(`${config.greeting}, ${message.body}`));
