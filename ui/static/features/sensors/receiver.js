// A worker that takes the video off the thread that sends commands. It hands
// over each picture, or null once the socket has closed, and asks for the next
// picture at each message from the page.

const TICK_BYTES = 8;

const socket = new WebSocket(`${location.origin.replace("http", "ws")}/video`);
const ask = () => socket.readyState === WebSocket.OPEN && socket.send("");

socket.binaryType = "arraybuffer";
socket.onopen = self.onmessage = ask;
socket.onclose = () => postMessage(null);
socket.onmessage = async ({ data }) => {
  try {
    const bitmap = await createImageBitmap(new Blob([data.slice(TICK_BYTES)], { type: "image/jpeg" }));
    postMessage({ tick: new DataView(data).getFloat64(0, true), bitmap }, { transfer: [bitmap] });
  } catch {
    ask(); // A camera sends a broken picture now and then.
  }
};
