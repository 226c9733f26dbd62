// An image's data, and its cuts.

const FINE_STEP = 1.03; // The slider's counts grow by this factor, and by at least 1.

/** Arrays come as base64 of deflated little-endian bytes. */
async function unpack(Type, text) {
  const bytes = await (await fetch(`data:application/octet-stream;base64,${text}`)).blob();
  const stream = bytes.stream().pipeThrough(new DecompressionStream("deflate"));
  return new Type(await new Response(stream).arrayBuffer());
}

/** A page on disk may run a script beside it, but may not fetch a file or read its pixels. */
function loadScene(asset) {
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = `${asset}.js`;
    script.onload = script.onerror = () => {
      script.remove();
      if (script.scene) resolve(unpackScene(script.scene));
      else reject(new Error(`${asset}.js is missing or damaged; run multiseg report again`));
    };
    document.head.append(script);
  });
}

async function unpackScene(scene) {
  const picture = new Image();
  picture.src = scene.picture;
  await picture.decode();
  const layers = scene.layers.map(async (layer) => ({
    ...layer,
    leaves: await unpack(Int32Array, layer.leaves),
    areas: await unpack(Int32Array, layer.areas),
    merges: await unpack(Int32Array, layer.merges),
  }));
  return { ...scene, picture, layers: await Promise.all(layers) };
}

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

/** The cut nearest to `wanted` regions, numbered as `multiseg cut` numbers them. */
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
  for (let i = 0; i < made; i++) {
    const a = layer.merges[2 * i], b = layer.merges[2 * i + 1];
    area[leafCount + 1 + i] = area[a] + area[b];
    heir[leafCount + 1 + i] = heir[area[a] >= area[b] ? a : b];
  }
  for (let i = made - 1; i >= 0; i--) {
    top[layer.merges[2 * i]] = top[layer.merges[2 * i + 1]] = top[leafCount + 1 + i];
  }

  const labelOfTop = new Int32Array(nodeCount);
  const labelOfLeaf = new Int32Array(leafCount + 1);
  const areas = [area[top[layer.ground]]], heirs = [0];
  for (let leaf = 1; leaf <= leafCount; leaf++) {
    const node = top[leaf];
    if (!labelOfTop[node] && node !== top[layer.ground]) {
      labelOfTop[node] = areas.length;
      areas.push(area[node]);
      heirs.push(heir[node]);
    }
    labelOfLeaf[leaf] = labelOfTop[node];
  }
  return { layer, count, labelOfLeaf, areas, heirs };
}
