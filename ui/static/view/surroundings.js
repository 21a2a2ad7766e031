/** @import { Car } from "../car/car.js" */
/** @import { Range, State } from "../car/messages.js" */
/** @import { Size } from "./camera.js" */
import { aim } from "./camera.js";
import { COLOUR, drawCar, drawScan, stroke } from "./shapes.js";

/** A typical 1:10 car, in metres and radians. The picture shows commands, and measures nothing. */
const BODY = { length: 0.5, width: 0.29, wheelbase: 0.3, lock: 0.42 };
/** Metres across the view's shorter side. */
const SPAN = { ranging: 6.5, alone: 1.7 };
/** Metres of path drawn at full throttle. */
const REACH = 0.5;
const ECHO = "#ff9df0";

/**
 * Draws a car that has no map: its steering and throttle, and what its lidar and sonar see.
 * @param {CanvasRenderingContext2D} pen
 * @param {Size} size
 * @param {Car} car
 */
export function drawSurroundings(pen, size, car) {
  const state = car.state.fresh;
  const scan = car.scan.fresh;
  const ranging = car.scan.last ?? car.sonar.last;
  const scale = Math.min(size.width, size.height) / (ranging ? SPAN.ranging : SPAN.alone);
  const wheelAngle = -(state?.steer ?? 0) * BODY.lock;

  pen.save();
  aim(pen, size, { x: 0, y: 0, yaw: 0, scale });
  const spacing = ranging ? 1 : 0.4;
  const rings = [1, 2, 3, 4, 5].map((ring) => ring * spacing);
  for (const radius of rings) {
    const ring = new Path2D();
    ring.arc(0, 0, radius, 0, 2 * Math.PI);
    stroke(pen, ring, COLOUR.guide, 1.5 / scale);
  }
  if (state) drawIntent(pen, state, Math.tan(wheelAngle) / BODY.wheelbase);
  if (car.sonar.fresh) drawEcho(pen, car.sonar.fresh, 3 / scale);
  if (scan) {
    pen.translate(scan.x, scan.y);
    drawScan(pen, scan, 3 / scale);
    pen.translate(-scan.x, -scan.y);
  }
  drawCar(pen, { ...BODY, wheelAngle }, state);
  pen.restore();

  if (!ranging) return;
  pen.fillStyle = COLOUR.label;
  pen.font = "12px system-ui, sans-serif";
  for (const radius of rings) pen.fillText(`${radius} m`, size.width / 2 + radius * scale + 4, size.height / 2);
}

/**
 * Draws the sonar's cone as far as it is clear, and the echo across its end.
 * @param {CanvasRenderingContext2D} pen
 * @param {Range} sonar
 * @param {number} width
 */
function drawEcho(pen, { x, y, yaw, spread, range, max_range }, width) {
  const end = new Path2D();
  end.arc(x, y, range || max_range, yaw - spread / 2, yaw + spread / 2);
  const cone = new Path2D(end);
  cone.lineTo(x, y);
  pen.fillStyle = `${ECHO}20`;
  pen.fill(cone);
  if (range) stroke(pen, end, ECHO, width);
}

/**
 * Draws where the steering points, filled as far as the throttle is open.
 * @param {CanvasRenderingContext2D} pen
 * @param {State} state
 * @param {number} curvature 1/m, positive to the left.
 */
function drawIntent(pen, { throttle, limit }, curvature) {
  const direction = throttle < 0 ? -1 : 1;
  /** @param {number} metres */
  const path = (metres) => {
    const pieces = 16;
    const step = (direction * metres) / pieces;
    const line = new Path2D();
    let [x, y] = [direction * BODY.length * 0.6, 0];
    for (let i = 0; i <= pieces; i++) {
      line.lineTo(x, y);
      const heading = curvature * (step * i + (direction * BODY.wheelbase) / 2);
      x += step * Math.cos(heading);
      y += step * Math.sin(heading);
    }
    return line;
  };
  pen.lineCap = pen.lineJoin = "round";
  stroke(pen, path(REACH), COLOUR.floor, 0.07);
  if (throttle === 0 || limit === 0) return;
  stroke(pen, path(REACH * Math.min(1, Math.abs(throttle) / limit)), throttle < 0 ? COLOUR.reverse : COLOUR.car, 0.07);
}
