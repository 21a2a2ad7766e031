/** @import { Invitation } from "../car/pairing.js" */
/** @import { Context, Panel } from "../main.js" */
import { context2D, find, html, onTap, setText } from "../dom.js";

/** The light margin that scanners need, in modules. */
const QUIET_ZONE = 4;

/**
 * The link and QR code that pair another phone. They hold the secret, so they show only on request.
 * @param {Context} context
 * @returns {Panel}
 */
export function share({ car }) {
  const element = html`
    <div class="setting">
      <h2>Pair another phone</h2>
      <p>Anyone with the code can drive this car.</p>
      <p id="local-only" hidden>
        Only this computer can reach the car now. For a phone, start it again with <code>--listen :8080</code>.
      </p>
      <button type="button" aria-controls="invitation" aria-expanded="false">Show pairing code</button>
      <div id="invitation" hidden>
        <canvas id="qr" role="img" aria-label="QR code of the pairing link"></canvas>
        <code id="pairing-link"></code>
      </div>
    </div>`;
  const button = find(element, "button");
  const box = find(element, "#invitation");
  /** @type {Invitation | undefined} */
  let drawn;

  function update() {
    const { invitation } = car.pairing;
    if (!invitation) return;
    find(element, "#local-only").hidden = !invitation.local;
    if (box.hidden || invitation === drawn) return;
    drawn = invitation;
    setText(find(element, "#pairing-link"), invitation.link);
    drawQR(/** @type {HTMLCanvasElement} */ (find(element, "#qr")), invitation.qr);
  }

  onTap(button, () => {
    box.hidden = !box.hidden;
    button.setAttribute("aria-expanded", String(!box.hidden));
    setText(button, box.hidden ? "Show pairing code" : "Hide pairing code");
    update();
    box.scrollIntoView({ block: "nearest" });
  });
  return { element, update };
}

/**
 * Draws one pixel for each module, and leaves the scaling to CSS.
 * @param {HTMLCanvasElement} canvas
 * @param {string[]} rows
 */
function drawQR(canvas, rows) {
  canvas.width = canvas.height = rows.length + 2 * QUIET_ZONE;
  const pen = context2D(canvas);
  pen.fillStyle = "white";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.fillStyle = "black";
  for (const [y, row] of rows.entries()) {
    for (const [x, module] of [...row].entries()) {
      if (module === "1") pen.fillRect(x + QUIET_ZONE, y + QUIET_ZONE, 1, 1);
    }
  }
}
