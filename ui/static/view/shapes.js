// Things that every view draws, in the car's own frame: x forward, y left.

/** @import { Scan, State } from "../car/messages.js" */

export const COLOUR = {
  floor: "#272d38",
  wall: "#93a0b4",
  marking: "#4b5565",
  guide: "#232a35",
  label: "#9aa5b5",
  card: "#0c0f14e0",
  dark: "#0c0f14",
  car: "#c6f24e",
  parked: "#d5dbe5",
  brake: "#ff5252",
  reverse: "#ffc24b",
  lidar: "#55d6ff",
};

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Path2D} path
 * @param {string} colour
 * @param {number} width
 * @param {number[]} dash
 */
export function stroke(pen, path, colour, width, dash = []) {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.setLineDash(dash);
  pen.stroke(path);
}

// Drawn one unit long and one wide.
const TYRE = new Path2D("M-.08-.1h.16q.03 0 .03.04v.12q0 .04-.03.04h-.16q-.03 0-.03-.04v-.12q0-.04.03-.04z");
const AXLES = new Path2D("M.27-.4h.04v.8h-.04zM-.3-.4h.04v.8h-.04z");
const BODY = new Path2D(
  "M.5 0C.5 .14.46 .2.38 .22L.16 .25C.1 .38 0 .38-.12 .36L-.2 .26-.42 .23" +
    "V-.23L-.2-.26-.12-.36C0-.38.1-.38.16-.25L.38-.22C.46-.2.5-.14.5 0z",
);
const CANOPY = new Path2D("M.2 0C.2 .13.12 .18.04 .18L-.15 .14V-.14L.04-.18C.12-.18.2-.13.2 0z");
const WING = new Path2D("M-.5-.4h.08v.8h-.08z");

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {{length: number, width: number, wheelAngle: number}} body
 * @param {State | undefined} state
 */
export function drawCar(pen, { length, width, wheelAngle }, state) {
  /** @type {(path: Path2D, colour: string, x?: number, y?: number, angle?: number) => void} */
  const part = (path, colour, x = 0, y = 0, angle = 0) => {
    pen.save();
    pen.translate(x * length, y * width);
    pen.rotate(angle);
    pen.scale(length, width);
    pen.fillStyle = colour;
    pen.fill(path);
    pen.restore();
  };
  const paint = state && state.status !== "disarmed" ? COLOUR.car : COLOUR.parked;
  part(AXLES, COLOUR.marking);
  for (const side of [-0.4, 0.4]) {
    part(TYRE, COLOUR.wall, 0.29, side, wheelAngle);
    part(TYRE, COLOUR.wall, -0.28, side);
  }
  part(BODY, paint);
  part(CANOPY, COLOUR.dark);
  part(WING, state?.brake ? COLOUR.brake : paint);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Scan} scan
 * @param {number} dot The width of a point, in metres.
 */
export function drawScan(pen, scan, dot) {
  pen.fillStyle = COLOUR.lidar;
  for (const [index, range] of scan.ranges.entries()) {
    const angle = scan.angle_min + index * scan.angle_step;
    if (range > 0) pen.fillRect(range * Math.cos(angle) - dot / 2, range * Math.sin(angle) - dot / 2, dot, dot);
  }
}
