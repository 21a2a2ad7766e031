/** @import { Car } from "../car/car.js" */
/** @import { Point, Track, Truth } from "../car/messages.js" */
/** @import { Pose, Shot, Size } from "./camera.js" */
import { aim, Camera, moveTo } from "./camera.js";
import { Motion } from "./motion.js";
import { COLOUR, drawCar, drawScan, stroke } from "./shapes.js";

const SMALLEST_CAR_PX = 22;
const IMPACT_MS = 600;
const TRAIL_PIECES = 10;
/** The small map's width: a share of the view's, in the pixels left beside the lap times. */
const INSET = { share: 0.2, beside: 280, least: 70 };

/** The simulated car on its track. */
export class TrackScene {
  #car;
  #camera;
  #motion = new Motion();
  #walls;
  #centre;
  #finish;
  /** @type {(Pose & {at: number}) | undefined} */
  #impact;

  /**
   * @param {Car} car
   * @param {Track} track
   */
  constructor(car, track) {
    this.track = track;
    this.#car = car;
    this.#camera = new Camera(track.walls.flat());
    this.#walls = outlines(track.walls);
    this.#centre = outlines([track.centre ?? []]);
    this.#finish = chequers(track.finish);
  }

  /** @param {Truth} truth */
  record(truth) {
    const before = this.#motion.samples.at(-1);
    if (before && truth.collisions > before.collisions) this.#impact = { ...truth, at: performance.now() };
    this.#motion.record(truth, this.#car.state.last?.tick ?? 0);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Size} size
   * @param {boolean} follow
   * @param {number} seconds Since the last frame.
   */
  draw(pen, size, follow, seconds) {
    const { truth, state } = this.#car;
    const pose = this.#motion.advance(seconds, truth.age / 1000);
    if (!pose) return;
    const shot = this.#camera.advance(size, pose, follow, seconds);
    const pixel = 1 / shot.scale;

    pen.save();
    aim(pen, size, shot);
    drawGround(pen, size, shot);
    this.#drawTrack(pen, pixel);
    this.#drawTrail(pen, pixel);
    this.#drawScan(pen, pixel);
    this.#drawImpact(pen, pixel);
    moveTo(pen, pose);
    const { car_length: length, car_width: width } = this.track;
    const zoom = Math.max(1, (SMALLEST_CAR_PX * pixel) / length);
    pen.scale(zoom, zoom);
    drawCar(pen, { length, width, wheelAngle: truth.last?.wheel_angle ?? 0 }, state.fresh);
    pen.restore();
    if (follow) this.#drawInset(pen, size, pose);
  }

  /**
   * A small map of the whole track in the top right corner, if there is room.
   * @param {CanvasRenderingContext2D} pen
   * @param {Size} size
   * @param {Pose} pose
   */
  #drawInset(pen, size, pose) {
    const width = Math.min(size.width - INSET.beside, size.width * INSET.share);
    if (width < INSET.least) return;
    const inset = { width, height: width * 0.7 };
    const shot = this.#camera.overview(inset);
    pen.save();
    pen.translate(size.width - width - 10, 10);
    pen.fillStyle = COLOUR.card;
    pen.beginPath();
    pen.roundRect?.(0, 0, inset.width, inset.height, 12);
    pen.fill();
    aim(pen, inset, shot);
    pen.fillStyle = COLOUR.marking;
    pen.fill(this.#walls, "evenodd");
    pen.fillStyle = COLOUR.car;
    pen.beginPath();
    pen.arc(pose.x, pose.y, 4 / shot.scale, 0, 2 * Math.PI);
    pen.fill();
    pen.restore();
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} pixel In metres, as in the methods below.
   */
  #drawTrack(pen, pixel) {
    pen.lineJoin = "bevel";
    pen.fillStyle = COLOUR.floor;
    pen.fill(this.#walls, "evenodd");
    stroke(pen, this.#centre, COLOUR.marking, Math.max(0.03, pixel), [0.3, 0.4]);
    pen.fillStyle = COLOUR.wall;
    pen.fill(this.#finish);
    stroke(pen, this.#walls, COLOUR.marking, Math.max(0.08, 2 * pixel));
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} pixel
   */
  #drawTrail(pen, pixel) {
    // The newest samples can be ahead of the car as it is drawn.
    const samples = this.#motion.samples.slice(0, -2);
    const step = Math.ceil(samples.length / TRAIL_PIECES);
    for (let start = 0; start < samples.length; start += step) {
      const piece = new Path2D();
      for (const { x, y } of samples.slice(start, start + step + 1)) piece.lineTo(x, y);
      pen.globalAlpha = (0.55 * (start + step)) / samples.length;
      stroke(pen, piece, COLOUR.car, Math.max(0.06, 2.5 * pixel));
    }
    pen.globalAlpha = 1;
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} pixel
   */
  #drawScan(pen, pixel) {
    const scan = this.#car.scan.fresh;
    const origin = scan && this.#motion.at(scan.tick);
    if (!scan || !origin) return;
    pen.save();
    moveTo(pen, origin);
    drawScan(pen, scan, Math.max(0.035, 2 * pixel));
    pen.restore();
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} pixel
   */
  #drawImpact(pen, pixel) {
    if (!this.#impact) return;
    const progress = (performance.now() - this.#impact.at) / IMPACT_MS;
    if (progress >= 1) return;
    const ring = new Path2D();
    ring.arc(this.#impact.x, this.#impact.y, this.track.car_length * (0.6 + progress), 0, 2 * Math.PI);
    pen.globalAlpha = 1 - progress;
    stroke(pen, ring, COLOUR.brake, 5 * pixel);
    pen.globalAlpha = 1;
  }
}

/**
 * Dots the ground every metre, so that speed shows. From far away there would be too many.
 * @param {CanvasRenderingContext2D} pen
 * @param {Size} size
 * @param {Shot} shot
 */
function drawGround(pen, size, shot) {
  const reach = Math.hypot(size.width, size.height) / 2 / shot.scale;
  if (reach > 20) return;
  const dot = 3 / shot.scale;
  pen.fillStyle = COLOUR.floor;
  for (let x = Math.ceil(shot.x - reach); x < shot.x + reach; x++) {
    for (let y = Math.ceil(shot.y - reach); y < shot.y + reach; y++) pen.fillRect(x, y, dot, dot);
  }
}

/** @param {Point[][]} loops */
function outlines(loops) {
  const all = new Path2D();
  for (const loop of loops) {
    const path = new Path2D();
    for (const [x, y] of loop) path.lineTo(x, y);
    path.closePath();
    all.addPath(path);
  }
  return all;
}

/**
 * The light squares of a start and finish line.
 * @param {[Point, Point]} ends
 */
function chequers([[x0, y0], [x1, y1]]) {
  const count = 14;
  const squares = new Path2D();
  for (let i = 0; i < count; i++) squares.rect(i, -(i % 2), 1, 1);
  const [dx, dy] = [(x1 - x0) / count, (y1 - y0) / count];
  const placed = new Path2D();
  placed.addPath(squares, new DOMMatrix([dx, dy, -dy, dx, x0, y0]));
  return placed;
}
