// An image's cuts.

const FINE_STEP = 1.03; // The slider's counts grow by this factor, and by at least 1.

// The ground is a leaf, but it and whatever joins it are not counted.
const finestOf = (layer) => layer.areas.length - 1 - Boolean(layer.ground);
const coarsestOf = (layer) => finestOf(layer) - layer.merges.length / 2;

/** The region counts at which the slider stops, `wanted` among them if it can be had. */
function sliderStops(layers, wanted) {
  const stops = new Set();
  for (const layer of layers) {
    const finest = finestOf(layer);
    const fewest = Math.min(Math.max(coarsestOf(layer), 2), finest);
    for (let k = fewest; k < finest; k = Math.max(k + 1, Math.floor(k * FINE_STEP))) stops.add(k);
    if (wanted >= coarsestOf(layer) && wanted < finest) stops.add(wanted);
    stops.add(finest);
  }
  return [...stops].sort((a, b) => a - b);
}

/** The count once every merge up to a height is made. */
const countAt = (layer, height) => finestOf(layer) - layer.heights.filter((h) => h <= height).length;

/**
 * The cut nearest to `wanted` regions, numbered as `multiseg cut` numbers them. Of its `count`,
 * the run's limits leave `kept`.
 */
function cutAt(layers, wanted) {
  const reach = (layer) => Math.min(Math.max(wanted, coarsestOf(layer)), finestOf(layer));
  const miss = (layer) => Math.abs(reach(layer) - wanted);
  const layer = layers.reduce((best, other) => (miss(other) < miss(best) ? other : best));
  const count = reach(layer);
  const leafCount = layer.areas.length - 1;
  const made = finestOf(layer) - count;

  // A region takes the hue of its largest part, so that colours hold still as the slider moves.
  const nodeCount = leafCount + 1 + made;
  const top = Int32Array.from({ length: nodeCount }, (_, node) => node);
  const heir = top.slice();
  const area = new Float64Array(nodeCount);
  area.set(layer.areas);
  const isInner = new Uint8Array(nodeCount).fill(1);
  if (layer.is_inner) isInner.set(layer.is_inner);
  for (let i = 0; i < made; i++) {
    const a = layer.merges[2 * i], b = layer.merges[2 * i + 1];
    area[leafCount + 1 + i] = area[a] + area[b];
    isInner[leafCount + 1 + i] = isInner[a] & isInner[b];
    heir[leafCount + 1 + i] = heir[area[a] >= area[b] ? a : b];
  }
  for (let i = made - 1; i >= 0; i--) {
    top[layer.merges[2 * i]] = top[layer.merges[2 * i + 1]] = top[leafCount + 1 + i];
  }

  const labelOfTop = new Int32Array(nodeCount);
  const labelOfLeaf = new Int32Array(leafCount + 1);
  const isKept = (node) =>
    isInner[node] && area[node] >= (layer.least ?? 0) && area[node] <= (layer.most ?? Infinity);
  const areas = [0], heirs = [0];
  for (let leaf = 1; leaf <= leafCount; leaf++) {
    const node = top[leaf];
    if (!labelOfTop[node] && node !== top[layer.ground] && isKept(node)) {
      labelOfTop[node] = areas.length;
      areas.push(area[node]);
      heirs.push(heir[node]);
    }
    labelOfLeaf[leaf] = labelOfTop[node];
    if (!labelOfTop[node]) areas[0] += area[leaf];
  }
  const height = made ? layer.heights[made - 1] : 0;
  return { layer, count, kept: areas.length - 1, height, labelOfLeaf, areas, heirs };
}
