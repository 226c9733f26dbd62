// Draws a cut at the screen's own resolution, so that outlines stay thin at any size.

const TINT = 0.4; // The share of a region's hue in the overlay.
const HIGHLIGHT = 0.3; // The share of white in the region under the pointer.
const OUTLINES = { outline: [255, 235, 0], overlay: [255, 255, 255] };

/** Golden-ratio steps round the colour wheel keep nearby numbers far apart. */
function hueOf(number) {
  const turn = 2 * Math.PI * ((number * 0.6180339887) % 1);
  return [0, 1, 2].map((channel) => 135 + 120 * Math.cos(turn + (channel * 2 * Math.PI) / 3));
}

class Painter {
  constructor(canvas, picture, width, height) {
    Object.assign(canvas, { width, height });
    Object.assign(this, { width, height, source: picture });
    this.context = canvas.getContext("2d", { willReadFrequently: true });
    this.context.imageSmoothingEnabled = width < 4 * picture.width;
    this.context.imageSmoothingQuality = "high";
    this.context.drawImage(picture, 0, 0, width, height);
    this.frame = this.context.getImageData(0, 0, width, height);
    this.picture = this.frame.data.slice();
  }

  /** Resample a layer's leaves to the canvas, and sum the picture over each. */
  use(layer) {
    if (layer === this.layer) return;
    const { width, height, picture, source } = this;
    const nearest = (to, from) =>
      Int32Array.from({ length: to }, (_, i) => Math.floor(((i + 0.5) * from) / to));
    const rows = nearest(height, source.height), columns = nearest(width, source.width);
    const leaves = new Int32Array(width * height);
    const sums = new Float64Array(4 * layer.areas.length);
    for (let y = 0, i = 0; y < height; y++) {
      const row = rows[y] * source.width;
      for (let x = 0; x < width; x++, i++) {
        const leaf = (leaves[i] = layer.leaves[row + columns[x]]);
        for (let channel = 0; channel < 3; channel++) {
          sums[4 * leaf + channel] += picture[4 * i + channel];
        }
        sums[4 * leaf + 3]++;
      }
    }
    Object.assign(this, { layer, leaves, sums });
  }

  leafAt(x, y) {
    return this.leaves[Math.floor(y * this.height) * this.width + Math.floor(x * this.width)];
  }

  /** Per region: the colour to add, then the share of the picture to keep. */
  blends(cut, view, lit) {
    const blends = new Float32Array(4 * cut.areas.length);
    if (view === "mean") {
      this.sums.forEach((sum, i) => (blends[4 * cut.labelOfLeaf[i >> 2] + (i & 3)] += sum));
    }
    blends.set([0, 0, 0, view === "mean" ? 0 : 1]);
    for (let label = 1; label <= cut.count; label++) {
      const at = 4 * label;
      let colour = [0, 0, 0], share = 0;
      if (view === "mean") [colour, share] = [[0, 1, 2].map((c) => blends[at + c] / blends[at + 3]), 1];
      if (view === "overlay") [colour, share] = [hueOf(cut.heirs[label]), TINT];
      const white = label === lit ? HIGHLIGHT : 0;
      for (let c = 0; c < 3; c++) blends[at + c] = (1 - white) * share * colour[c] + 255 * white;
      blends[at + 3] = (1 - white) * (1 - share);
    }
    return blends;
  }

  paint(cut, view, lit) {
    const { width, height, leaves, picture } = this;
    const { labelOfLeaf } = cut;
    const blends = this.blends(cut, view, lit);
    const outline = OUTLINES[view];
    const out = this.frame.data;
    for (let y = 0, i = 0; y < height; y++) {
      const down = y + 1 < height ? width : 0;
      for (let x = 0; x < width; x++, i++) {
        const label = labelOfLeaf[leaves[i]], at = 4 * i;
        const right = x + 1 < width ? 1 : 0;
        if (
          outline &&
          (labelOfLeaf[leaves[i + right]] !== label || labelOfLeaf[leaves[i + down]] !== label)
        ) {
          out[at] = outline[0];
          out[at + 1] = outline[1];
          out[at + 2] = outline[2];
        } else {
          const keep = blends[4 * label + 3];
          out[at] = keep * picture[at] + blends[4 * label];
          out[at + 1] = keep * picture[at + 1] + blends[4 * label + 1];
          out[at + 2] = keep * picture[at + 2] + blends[4 * label + 2];
        }
        out[at + 3] = leaves[i] || !cut.layer.is_pyramid ? 255 : 0;
      }
    }
    this.context.putImageData(this.frame, 0, 0);
  }
}
