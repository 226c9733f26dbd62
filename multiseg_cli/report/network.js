// regions/picking/network.py, with the same arithmetic in the same order.

const [OWN, COUPLED, ALIKE, REGION, COLOUR, OBJECT, SLOTS] = [0, 1, 2, 3, 4, 5, 6];
const COLOUR_STEP = 16;

function planMessages(tree, division, parts) {
  const count = division.parts.length, steps = [], { parents, heights } = tree;
  const step = (target, source, share) => steps.push(target, source, share);
  let rows = SLOTS * count;

  const weak = parts.heights.map((height) => 1 - height);
  for (const [slot, tieAt] of [
    [COUPLED, (i) => weak[i] * weak[i] * weak[i] * parts.lengths[i]],
    [ALIKE, (i) => (900 / (900 + parts.contrasts[i] * parts.contrasts[i])) * parts.lengths[i]],
  ]) {
    const totals = totalsBy(parts.targets, count, tieAt).map((total, i) => total + 0.1 * parts.perimeters[i]);
    parts.targets.forEach((to, i) => step(SLOTS * to + slot, SLOTS * parts.sources[i], tieAt(i) / totals[to]));
  }

  const nodes = [...division.parts, ...division.splits], areas = tree.sums[AREA];
  const rowOf = new Map(nodes.map((node, i) => [node, i < count ? SLOTS * i + REGION : rows++]));
  for (let i = 0; i < count; i++) step(SLOTS * i + REGION, SLOTS * i, 1);
  const children = nodes.filter((node) => parents[node]).sort((a, b) => a - b);
  for (const node of children) step(rowOf.get(parents[node]), rowOf.get(node), areas[node] / areas[parents[node]]);
  nodes.forEach((node, i) => {
    step(rowOf.get(node), rowOf.get(node), heights[parents[node]] - (i < count ? 0 : heights[node]) - 1);
  });
  for (const node of children.reverse()) step(rowOf.get(node), rowOf.get(parents[node]), 1);

  const pools = [[OBJECT, new Int32Array(count), division.salientAreas.map((area) => area + 1e-3), 1]];
  for (const shift of [0, 0.5]) {
    const numbers = new Map();
    const groups = division.parts.map((_, i) => {
      const cell = parts.colours.reduce((key, axis) => 64 * key + Math.floor(axis[i] / COLOUR_STEP + shift), 0);
      if (!numbers.has(cell)) numbers.set(cell, numbers.size);
      return numbers.get(cell);
    });
    pools.push([COLOUR, groups, parts.areas.map(Math.sqrt), 0.5]);
  }
  for (const [slot, groups, weights, share] of pools) {
    const totals = totalsBy(groups, count, (i) => weights[i]);
    groups.forEach((group, i) => step(rows + group, SLOTS * i, weights[i] / totals[group]));
    groups.forEach((group, i) => step(SLOTS * i + slot, rows + group, share));
    rows += count;
  }
  return { steps, rows };
}

/** `inputs` holds `count` rows, and `layer` has `width` outputs. */
function applyLayer(inputs, count, layer, width) {
  const depth = layer.length / width - 1, outputs = new Float64Array(count * width);
  for (let i = 0; i < count; i++) {
    for (let channel = 0; channel < width; channel++) {
      let total = layer[depth * width + channel];
      for (let j = 0; j < depth; j++) total += inputs[i * depth + j] * layer[j * width + channel];
      outputs[i * width + channel] = total;
    }
  }
  return outputs;
}

function scoreParts(features, { steps, rows }, layers, width) {
  const count = features.length;
  const states = applyLayer(Float64Array.from(features.flat()), count, layers[0], width).map((v) => Math.max(v, 0));
  for (const layer of layers.slice(1, -1)) {
    const heard = new Float64Array(rows * width);
    for (let i = 0; i < count; i++) heard.set(states.subarray(i * width, (i + 1) * width), SLOTS * i * width);
    for (let at = 0; at < steps.length; at += 3) {
      const target = steps[at] * width, source = steps[at + 1] * width, share = steps[at + 2];
      for (let channel = 0; channel < width; channel++) heard[target + channel] += share * heard[source + channel];
    }
    applyLayer(heard, count, layer, width).forEach((value, i) => (states[i] += Math.max(value, 0)));
  }
  return applyLayer(states, count, layers.at(-1), 1);
}
