/** @import { Point } from "../../car/messages.js" */
/** @import { Picture } from "./atlas.js" */

const MAX_ZOOM = 16;

/** Which part of a map the canvas shows. The picture is always upright, whatever its origin's yaw. */
export class Viewport {
  width = 0;
  height = 0;
  #zoom = 1;
  /** From the picture's middle to the canvas's, in pictures. @type {Point} */
  #pan = [0, 0];

  reset() {
    this.#zoom = 1;
    this.#pan = [0, 0];
  }

  /** @param {number} factor */
  zoomBy(factor) {
    this.#zoom = Math.min(Math.max(this.#zoom * factor, 1), MAX_ZOOM);
    if (this.#zoom === 1) this.reset();
  }

  /**
   * @param {Picture} picture
   * @param {number} dx
   * @param {number} dy
   */
  panBy(picture, dx, dy) {
    if (this.#zoom === 1) return;
    const { width, height } = picture.image;
    const scale = this.#scale(picture);
    const within = (/** @type {number} */ share) => Math.min(Math.max(share, -0.5), 0.5);
    this.#pan = [within(this.#pan[0] - dx / scale / width), within(this.#pan[1] - dy / scale / height)];
  }

  /**
   * From the picture's pixels to the canvas's.
   * @param {Picture} picture
   */
  fromPicture(picture) {
    const { width, height } = picture.image;
    return new DOMMatrix()
      .translate(this.width / 2, this.height / 2)
      .scale(this.#scale(picture))
      .translate(-width * (0.5 + this.#pan[0]), -height * (0.5 + this.#pan[1]));
  }

  /**
   * From metres in the map's frame to the canvas's pixels.
   * @param {Picture} picture
   */
  fromWorld(picture) {
    const { image, origin, resolution } = picture;
    return this.fromPicture(picture)
      .translate(0, image.height)
      .scale(1 / resolution, -1 / resolution)
      .rotate((-origin.yaw * 180) / Math.PI)
      .translate(-origin.x, -origin.y);
  }

  /** @param {Picture} picture */
  #scale({ image }) {
    return 0.95 * this.#zoom * Math.min(this.width / image.width, this.height / image.height);
  }
}
