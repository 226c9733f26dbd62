// The batch, and the files beside the page.

const byId = (id) => document.getElementById(id);
const batch = JSON.parse(byId("batch").textContent);
const PACKED = { uint8: Uint8Array, int32: Int32Array, float32: Float32Array, float64: Float64Array };

/** Turn each array within `value` from base64 of deflated bytes into a typed array. */
async function unpack(value) {
  if (value?.packed) {
    const { body } = await fetch(`data:application/octet-stream;base64,${value.bytes}`);
    const stream = body.pipeThrough(new DecompressionStream("deflate"));
    return new PACKED[value.packed](await new Response(stream).arrayBuffer());
  }
  if (value && typeof value === "object" && typeof value[0] !== "number") {
    await Promise.all(Object.keys(value).map(async (key) => (value[key] = await unpack(value[key]))));
  }
  return value;
}

/** A page on disk may run a script beside it, but may not fetch a file or read its pixels. */
function load(path) {
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = path;
    script.onload = script.onerror = () => {
      script.remove();
      if (script.content) resolve(unpack(script.content));
      else reject(new Error(`${path} is missing or damaged; delete report/ and run multiseg report again`));
    };
    document.head.append(script);
  });
}

async function loadTile(asset, z, level, row, column) {
  const tile = new Image();
  tile.src = await load(`${asset}/${z}-${level}-${row}-${column}.js`);
  await tile.decode();
  return tile;
}

/** A label map of any size, kept as runs along its flattened pixels. */
class Runs {
  constructor({ labels, lengths }) {
    let end = 0;
    Object.assign(this, { labels, ends: lengths.map((length) => (end += length)) });
  }

  /** The run that holds a pixel. */
  find(index) {
    let low = 0, high = this.ends.length - 1;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.ends[middle] > index) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  at(index) {
    return this.labels[this.find(index)];
  }

  /** Copy the labels at `start` plus each of the rising `columns` to `out`, from `offset` on. */
  sample(start, columns, out, offset) {
    const { labels, ends } = this;
    for (let i = 0, run = this.find(start + columns[0]); i < columns.length; i++) {
      while (ends[run] <= start + columns[i]) run++;
      out[offset + i] = labels[run];
    }
  }

  forEach(visit) {
    const { labels, ends } = this;
    for (let run = 0; run < labels.length; run++) visit(labels[run], run ? ends[run - 1] : 0, ends[run]);
  }
}

async function loadScene(asset) {
  const scene = await load(`${asset}/scene.js`);
  for (const layer of scene.layers) {
    layer.leaves = new Runs(layer.leaves);
    layer.areas = new Float64Array(layer.colours.length / 3);
    layer.leaves.forEach((leaf, start, end) => (layer.areas[leaf] += end - start));
  }
  return scene;
}
