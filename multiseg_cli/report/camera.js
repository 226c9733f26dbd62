// Which part of the picture is in view. Places are in the picture's pixels, and sizes in CSS pixels.

const MOST_CANVAS_PIXELS = 3e6; // Keeps a redraw within a frame or two on a dense screen.
const MOST_SCALE = 64;

class Camera {
  /** `look` is the middle of the view and its scale, or nothing for the whole picture. */
  constructor(width, height, stage, look) {
    const fit = Math.min(stage.clientWidth / width, stage.clientHeight / height);
    const isGiven = look.length === 3 && look.every(Number.isFinite);
    const [x, y, wanted] = isGiven ? look : [0, 0, fit];
    const scale = Math.min(Math.max(wanted, Math.min(fit, 1 / devicePixelRatio)), Math.max(fit, MOST_SCALE));
    const across = Math.max(Math.floor(Math.min(stage.clientWidth, width * scale) + 1e-6), 1);
    const down = Math.max(Math.floor(Math.min(stage.clientHeight, height * scale) + 1e-6), 1);
    const start = (middle, span, side) => Math.max(Math.min(middle - span / 2, side - span), 0);
    const left = start(x, across / scale, width), top = start(y, down / scale, height);
    const density = Math.min(devicePixelRatio, Math.sqrt(MOST_CANVAS_PIXELS / (across * down)));
    Object.assign(this, { width, height, fit, scale, across, down, left, top, density, stageHeight: stage.clientHeight });
  }

  /** The pixel under a point of the canvas. */
  pixelAt(x, y) {
    const within = (value, side) => Math.min(Math.max(Math.floor(value), 0), side - 1);
    return { x: within(this.left + x / this.scale, this.width), y: within(this.top + y / this.scale, this.height) };
  }

  /** The look that zooms by `factor` about a point of the canvas, and then moves it. */
  moved(factor, [x, y] = [this.across / 2, this.down / 2], [right, down] = [0, 0]) {
    const scale = Math.min(this.scale * factor, Math.max(this.fit, MOST_SCALE));
    if (factor < 1 && scale <= this.fit) return [];
    return [
      this.left + x / this.scale + (this.across / 2 - x - right) / scale,
      this.top + y / this.scale + (this.down / 2 - y - down) / scale,
      scale,
    ];
  }

  /** The look that brings a pixel into view. */
  showing({ x, y }) {
    const { left, top, scale } = this;
    const isSeen = x >= left && y >= top && x < left + this.across / scale && y < top + this.down / scale;
    return isSeen ? null : [x + 0.5, y + 0.5, scale];
  }
}
