// Draws what is in view at the screen's own resolution, so that outlines stay thin at any zoom.

const TINT = 0.4; // The share of a region's hue in the overlay.
const HIGHLIGHT = 0.3; // The share of white in the region that is read.
const DIMMED = 0.5; // What is left of the picture around a picked object.
const YELLOW = [255, 235, 0];
const OUTLINES = { outline: YELLOW, overlay: [255, 255, 255] };
const MOST_TILES = 24; // Kept in memory

/** Golden-ratio steps round the colour wheel keep nearby numbers far apart. */
function hueOf(number) {
  const turn = 2 * Math.PI * ((number * 0.6180339887) % 1);
  return [0, 1, 2].map((channel) => 135 + 120 * Math.cos(turn + (channel * 2 * Math.PI) / 3));
}

/** Per region: the colour to add, then the share of the picture to keep. */
function blendsOf({ layer, kept, labelOfLeaf, areas, heirs }, view, lit) {
  const blends = new Float32Array(4 * areas.length);
  for (let leaf = 1; view === "mean" && leaf < labelOfLeaf.length; leaf++) {
    const label = labelOfLeaf[leaf], share = layer.areas[leaf] / (areas[label] || 1);
    for (let c = 0; c < 3; c++) blends[4 * label + c] += share * layer.colours[3 * leaf + c];
  }
  blends.set([0, 0, 0, view === "mean" ? 0 : 1]);
  for (let label = 1; label <= kept; label++) {
    const at = 4 * label;
    let colour = [0, 0, 0], share = 0;
    if (view === "mean") [colour, share] = [blends.slice(at, at + 3), 1];
    if (view === "overlay") [colour, share] = [hueOf(heirs[label]), TINT];
    const white = label === lit ? HIGHLIGHT : 0;
    for (let c = 0; c < 3; c++) blends[at + c] = (1 - white) * share * colour[c] + 255 * white;
    blends[at + 3] = (1 - white) * (1 - share);
  }
  return blends;
}

class Painter {
  /** `onTile` is called with nothing when a sharper picture is at hand, or with an error. */
  constructor(canvas, asset, picture, onTile) {
    Object.assign(this, { canvas, asset, picture, onTile, tiles: new Map() });
    this.context = canvas.getContext("2d", { willReadFrequently: true });
  }

  tile(...place) {
    const key = place.join(), entry = this.tiles.get(key) ?? {};
    entry.loading ??= loadTile(this.asset, ...place).then((image) => {
      entry.image = image;
      if (this.wanted?.has(entry)) this.onTile();
    }, this.onTile);
    this.tiles.delete(key);
    this.tiles.set(key, entry);
    if (this.tiles.size > MOST_TILES) this.tiles.delete(this.tiles.keys().next().value);
    return entry;
  }

  /** Draw slice `z` as the camera sees it: from the smallest copy, then from any sharper tiles. */
  aim(camera, z) {
    const { canvas, context } = this, { left, top, density, across, down } = camera;
    const { tile: side, top: smallest, tones } = this.picture;
    const [width, height] = [across, down].map((length) => Math.max(Math.round(length * density), 1));
    const scale = camera.scale * density;
    const sharpest = Math.min(Math.max(Math.floor(-Math.log2(scale)), 0), smallest), tiles = [];
    for (const level of new Set([smallest, sharpest])) {
      const span = side * 2 ** level;
      const right = Math.min(left + width / scale, camera.width), bottom = Math.min(top + height / scale, camera.height);
      for (let row = Math.floor(top / span); row * span < bottom; row++) {
        for (let column = Math.floor(left / span); column * span < right; column++) {
          tiles.push({ entry: this.tile(z, level, row, column), x: column * span, y: row * span, step: 2 ** level });
        }
      }
    }
    this.wanted = new Set(tiles.map(({ entry }) => entry));
    canvas.ariaBusy = tiles.some(({ entry }) => !entry.image);
    this.isReady = Boolean(tiles[0].entry.image);
    if (!this.isReady) return;

    Object.assign(canvas, { width, height });
    Object.assign(canvas.style, { width: `${across}px`, height: `${down}px` });
    context.imageSmoothingQuality = "high";
    for (const { entry: { image }, x, y, step } of tiles.filter(({ entry }) => entry.image)) {
      context.imageSmoothingEnabled = step > 1 || scale < 1 || (camera.scale <= camera.fit && scale < 4);
      const [x0, y0] = [(x - left) * scale, (y - top) * scale];
      context.drawImage(image, x0, y0, image.width * step * scale, image.height * step * scale);
    }
    this.frame = context.getImageData(0, 0, width, height);
    const plain = (this.plain = this.frame.data.slice());
    for (let c = 0; tones && c < 3; c++) {
      const tone = tones[c] ?? tones[0];
      for (let at = c; at < plain.length; at += 4) plain[at] = tone[plain[at]];
    }
    const under = (count, start, limit) =>
      Int32Array.from({ length: count }, (_, i) => Math.min(start + (i + 0.5) / scale, limit - 1));
    this.columns = under(width, left, camera.width);
    this.starts = under(height, top, camera.height).map((y) => (z * camera.height + y) * camera.width);
    Object.assign(this, { camera, width, height, sampled: null, keys: new Int32Array(width * height) });
  }

  /** Bring runs of leaves, or an array of classes, to the canvas. */
  sample(source) {
    if (source === this.sampled) return;
    const { starts, columns, keys, width } = this;
    starts.forEach((start, y) => {
      if (source instanceof Runs) source.sample(start, columns, keys, y * width);
      else for (let x = 0; x < width; x++) keys[y * width + x] = source[start + columns[x]];
    });
    this.sampled = source;
  }

  paintPlain() {
    this.frame.data.set(this.plain);
    this.context.putImageData(this.frame, 0, 0);
  }

  paintCut(cut, view, lit) {
    this.sample(cut.layer.leaves);
    this.paint(cut.labelOfLeaf, blendsOf(cut, view, lit), OUTLINES[view], cut.layer.is_pyramid);
  }

  paintPicked(classes) {
    this.sample(classes);
    this.paint(Int32Array.of(0, 1, 0), Float32Array.of(0, 0, 0, DIMMED, 0, 0, 0, 1), YELLOW, true);
  }

  paint(labelOfKey, blends, outline, hasMask) {
    const { width, height, keys, plain } = this, out = this.frame.data;
    for (let y = 0, i = 0; y < height; y++) {
      const down = y + 1 < height ? width : 0;
      for (let x = 0; x < width; x++, i++) {
        const label = labelOfKey[keys[i]], at = 4 * i;
        const right = x + 1 < width ? 1 : 0;
        if (outline && (labelOfKey[keys[i + right]] !== label || labelOfKey[keys[i + down]] !== label)) {
          out[at] = outline[0];
          out[at + 1] = outline[1];
          out[at + 2] = outline[2];
        } else {
          const keep = blends[4 * label + 3];
          out[at] = keep * plain[at] + blends[4 * label];
          out[at + 1] = keep * plain[at + 1] + blends[4 * label + 1];
          out[at + 2] = keep * plain[at + 2] + blends[4 * label + 2];
        }
        out[at + 3] = keys[i] || !hasMask ? 255 : 0;
      }
    }
    this.context.putImageData(this.frame, 0, 0);
  }

  /** Stroke a path, whose `trace` is given a map from pixels to the canvas, in white on black. */
  mark(trace, fill) {
    const { context, camera: { left, top, scale, density } } = this;
    context.setTransform(density, 0, 0, density, 0, 0);
    context.beginPath();
    trace(context, (x, y) => [(x - left) * scale, (y - top) * scale]);
    if (fill) Object.assign(context, { fillStyle: fill }).fill();
    Object.assign(context, { strokeStyle: "#000", lineWidth: 3.5 }).stroke();
    Object.assign(context, { strokeStyle: "#fff", lineWidth: 1.5 }).stroke();
  }

  markPoint({ x, y, side }) {
    this.mark((path, place) => {
      const [u, v] = place(x + 0.5, y + 0.5);
      path.arc(u, v, 8, 0, 2 * Math.PI);
      if (!side) return;
      path.moveTo(u - 4, v);
      path.lineTo(u + 4, v);
      if (side !== PICKED) return;
      path.moveTo(u, v - 4);
      path.lineTo(u, v + 4);
    }, { [PICKED]: "#1a9e4b", [REST]: "#d93025" }[side]);
  }

  markBox([x0, y0, x1, y1]) {
    const { scale } = this.camera;
    this.mark((path, place) => path.rect(...place(x0, y0), (x1 - x0) * scale, (y1 - y0) * scale));
  }
}
