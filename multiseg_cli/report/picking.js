// Picker.pick of regions/picking, for points and a box. Its mask is the command's, to the pixel.

const [MASKED, PICKED, REST, UNREACHED] = [0, 1, 2, 3];

class Picker {
  static async load(asset, scene) {
    const [saved, layers] = await Promise.all([load(`${asset}/tree.js`), unpack([...batch.network])]);
    const leaves = saved.runs ? new Runs(saved.runs) : scene.layers[0].leaves;
    return Object.assign(new Picker(), { layers, leaves, tree: makeTree(saved, scene.picture.shape.slice(1)) });
  }

  /** The log odds that each leaf is of the object. */
  score(hints) {
    const { tree } = this, division = divide(tree, hints), parts = measureParts(tree, division);
    const features = describeParts(tree, hints, division, parts);
    const scores = scoreParts(features, planMessages(tree, division, parts), this.layers, batch.width);
    return doubles(tree.leafCount, (leaf) => scores[division.partOfLeaf[leaf]]);
  }

  /** The class of every pixel. A point is { x, y, side }, where the side is PICKED or REST. */
  pick(points, givenBox) {
    const { leaves, tree } = this, { width, height } = tree;
    const box = boxWithin(points, givenBox ?? [0, 0, width, height]), [x0, y0, x1, y1] = box;
    const hints = { wanted: new Uint8Array(tree.leafCount), unwanted: new Uint8Array(tree.leafCount), box };
    const seeds = points
      .filter(({ x, y }) => x >= x0 && x < x1 && y >= y0 && y < y1)
      .map(({ x, y, side }) => ({ side, index: y * width + x, leaf: leaves.at(y * width + x) }))
      .filter(({ leaf }) => leaf)
      .sort((a, b) => a.index - b.index);
    for (const { side, leaf } of seeds) (side === PICKED ? hints.wanted : hints.unwanted)[leaf] = 1;

    const chosen = Uint8Array.from(this.score(hints), (score) => (score > 0 ? PICKED : REST));
    for (const { side, leaf } of seeds) chosen[leaf] = side;
    chosen[0] = MASKED;
    const classes = new Uint8Array(width * height);
    leaves.forEach((leaf, start, end) => classes.fill(chosen[leaf], start, end));
    for (const leaf of new Set(seeds.map((seed) => seed.leaf))) {
      if (hints.wanted[leaf] && hints.unwanted[leaf]) {
        this.share(classes, leaf, seeds.filter((seed) => seed.leaf === leaf), chosen[leaf]);
      }
    }
    const giveUp = (start, end) => {
      for (let i = start; i < end; i++) if (classes[i]) classes[i] = REST;
    };
    giveUp(0, y0 * width + x0);
    for (let y = y0; y < y1; y++) giveUp(y * width + x1, y + 1 < y1 ? (y + 1) * width + x0 : classes.length);
    return classes;
  }

  /** Grow a torn leaf's seeds in step. What they cannot reach gets `fallback`. */
  share(classes, torn, seeds, fallback) {
    const { width } = this.tree, spans = [];
    this.leaves.forEach((leaf, start, end) => leaf === torn && spans.push([start, end]));
    for (const span of spans) classes.fill(UNREACHED, ...span);
    for (const { side, index } of seeds) classes[index] = side;
    for (let front = seeds.map((seed) => seed.index); front.length; ) {
      const next = [];
      for (const at of front) {
        const x = at % width;
        for (const near of [at - width, x ? at - 1 : at, x + 1 < width ? at + 1 : at, at + width]) {
          if (classes[near] !== UNREACHED) continue;
          classes[near] = classes[at];
          next.push(near);
        }
      }
      front = next;
    }
    for (const [start, end] of spans) {
      for (let i = start; i < end; i++) if (classes[i] === UNREACHED) classes[i] = fallback;
    }
  }
}

/** A box loses any outer row or column that points against the object fill. */
function boxWithin(points, [x0, y0, x1, y1]) {
  const nots = points.filter(({ x, y, side }) => side === REST && x >= x0 && x < x1 && y >= y0 && y < y1);
  const open = (start, end, axis, length) => {
    const isFull = (at) => nots.filter((point) => point[axis] === at).length === length;
    while (start < end && isFull(start)) start++;
    while (start < end && isFull(end - 1)) end--;
    return [start, end];
  };
  const [left, right] = open(x0, x1, "x", y1 - y0), [top, bottom] = open(y0, y1, "y", x1 - x0);
  return [left, top, right, bottom];
}
