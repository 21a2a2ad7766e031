const [form, button, status, list] = ["form", "button", "p", "ul"].map((tag) => document.querySelector(tag));

// The link that the node prints ends in #token=SECRET.
const bus = new globalThis.EventBus(`/eventbus?${location.hash.slice(1)}`);
bus.enableReconnect(true);

bus.onopen = () => {
  bus.registerHandler("feed.posts", (_, message) => {
    const item = document.createElement("li");
    item.textContent = message.body;
    list.prepend(item);
  });
  button.disabled = false;
  status.textContent = "Connected";
};

bus.onclose = () => {
  button.disabled = true;
  status.textContent = "Not connected. Open the link that the node printed.";
};

form.addEventListener("submit", (event) => {
  event.preventDefault();
  bus.send("feed.submit", form.elements.text.value, (error) => {
    status.textContent = error ? error.message : "Posted";
    if (!error) form.reset();
  });
});
