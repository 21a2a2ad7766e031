/** @import { Point, Scan } from "../../car/messages.js" */
/** @import { Line, Picture, Pose } from "./atlas.js" */
/** @import { Viewport } from "./viewport.js" */
import { COLOUR, drawScan, stroke } from "../../view/shapes.js";

// Drawn one unit long, pointing along x.
const ARROW = new Path2D("M.6 0L-.4 .4L-.2 0L-.4-.4z");
const ARROW_PIXELS = 22;

/** @param {Point[]} points */
function polyline(points) {
  const path = new Path2D();
  for (const [x, y] of points) path.lineTo(x, y);
  return path;
}

/**
 * @param {CanvasRenderingContext2D} pen In the canvas's pixels.
 * @param {Viewport} viewport
 * @param {{picture: Picture, line?: Line, pose?: Pose, scan?: Scan}} scene
 */
export function drawMap(pen, viewport, { picture, line, pose, scan }) {
  const canvas = pen.getTransform();
  pen.setTransform(canvas.multiply(viewport.fromPicture(picture)));
  pen.drawImage(picture.image, 0, 0);

  const world = viewport.fromWorld(picture);
  const pixel = 1 / Math.hypot(world.a, world.b);
  pen.setTransform(canvas.multiply(world));
  pen.lineJoin = "round";
  stroke(pen, polyline(picture.path), COLOUR.reverse, 2 * pixel);
  if (line?.points) stroke(pen, polyline([...line.points, line.points[0]]), COLOUR.car, 2 * pixel);
  if (!pose) return;

  pen.translate(pose.x, pose.y);
  pen.rotate(pose.yaw);
  // Where the dots lie on the walls, the pose is right.
  if (scan) drawScan(pen, scan, 2 * pixel);
  pen.scale(ARROW_PIXELS * pixel, ARROW_PIXELS * pixel);
  stroke(pen, ARROW, COLOUR.dark, 0.2);
  pen.fillStyle = COLOUR.parked;
  pen.fill(ARROW);
}
