// One image: its cut, the part in view, the region that is read, and the command.

let shown = null; // The open image, with its scene, painter and cut once they are loaded.
let pointer = null; // The pixel under the mouse.
let galleryScroll = 0;

async function route() {
  const { k, on, height, view } = state, before = shown;
  readAddress();
  const image = batch.images.find((candidate) => keyOf(candidate) === state.image);
  if (before && !image) remember({ k, on, height, view }); // Going back is no reason to lose the cut.
  if (!before) galleryScroll = scrollY;
  const opening = (shown = image ? { image, earlierHints: [] } : null);
  pointer = null;
  listImages();
  byId("gallery").hidden = Boolean(image);
  byId("viewer").hidden = !image;
  document.title = `${image ? image.name : batch.title} · multiseg`;
  if (!image) {
    if (!before) return;
    scrollTo(0, galleryScroll);
    return (listed.includes(before.image) ? before.image.card : byId("filter")).focus();
  }

  describeImage([]);
  byId("viewer").ariaBusy = true;
  if (!before) byId("stage").focus({ preventScroll: true });
  try {
    const scene = await loadScene(image.asset);
    const onTile = (error) => shown === opening && (error ? describeImage([error.message]) : aim());
    if (shown !== opening) return;
    Object.assign(shown, { scene, painter: new Painter(byId("canvas"), image.asset, scene.picture, onTile) });
    present();
  } catch (error) {
    if (shown === opening) describeImage([error.message]);
  }
}

const neighbour = (step) => (listed.includes(shown?.image) ? listed[listed.indexOf(shown.image) + step] : undefined);

function describeImage(errors) {
  const { image, scene } = shown, size = [...image.sides].reverse().join("×");
  const stages = Object.entries(image.timings).map(([stage, time]) => `${stage} ${duration(time)}`);
  const typical = image.sizes?.median ? [`median size ${number(image.sizes.median)}`] : [];
  byId("name").replaceChildren(...nameParts(image.name));
  byId("name").title = image.name;
  byId("facts").textContent = [size, image.preset, ...typical, stages.join(", ")].join(" · ");
  const odd = image.oddities.length ? [`Odd for this batch: ${image.oddities.join(", ")}`] : [];
  byId("notes").textContent = [...odd, ...image.notes, ...(scene?.notes ?? []), ...errors].join("\n");
  for (const [id, step] of [["previous", -1], ["next", 1]]) byId(id).ariaDisabled = !neighbour(step);
}

function present() {
  const { scene } = shown, [depth] = scene.picture.shape;
  describeImage([]);
  if (!document.querySelector(`[name=view][value="${CSS.escape(state.view)}"]`)) state.view = DEFAULTS.view;
  if (!document.querySelector(`[name=tool][value="${CSS.escape(state.tool)}"]`)) state.tool = DEFAULTS.tool;
  byId("slices").hidden = depth < 2;
  byId("slice").max = depth;
  byId("tools").hidden = !scene.pyramid;
  if (scene.layers.length) {
    const stops = (shown.stops = sliderStops(scene.layers, scene.opening));
    Object.assign(byId("slider"), { max: stops.length - 1, disabled: stops.length < 2 });
    Object.assign(byId("count"), { min: coarsestOf(scene.layers[0]), max: stops.at(-1) });
    byId("noun").textContent = `${nounOf(shown.image)}s`;
    showCut();
  }
  redraw();
  aim();
  pickObject();
}

/** Another image has another number of objects, so theirs is the same height and not the same count. */
function wantedCount() {
  const { image, scene: { layers: [layer], opening } } = shown, count = Math.round(Number(state.k));
  if (!state.k || !(count >= 0)) return opening;
  if (!image.is_counted) return state.on ? opening : count;
  if (state.on === keyOf(image)) return count;
  return state.on && layer.is_pyramid ? countAt(layer, Number(state.height)) : opening;
}

function chooseCount(wanted, options = {}) {
  const cut = cutAt(shown.scene.layers, wanted), { is_counted } = shown.image;
  remember({ k: cut.count, on: is_counted ? keyOf(shown.image) : "", height: is_counted ? cut.height : "" }, options);
  showCut(cut, options);
  redraw();
}

function showCut(cut = cutAt(shown.scene.layers, wantedCount()), { typing = false } = {}) {
  const box = byId("count"), { count, kept, layer } = (shown.cut = cut);
  // Too small a number may be the start of a longer one.
  if (!typing || box.valueAsNumber > shown.stops.at(-1)) box.value = count;
  box.ariaInvalid = box.valueAsNumber !== count;
  byId("slider").value = shown.stops.findIndex((stop) => stop >= count);
  byId("slider").ariaValueText = counted(count, nounOf(shown.image));
  byId("finest").textContent = [
    ...(box.valueAsNumber === count ? [] : [`showing ${number(count)}`]),
    ...(kept === count ? [] : [`${number(kept)} left by ${layer.limits}`]),
    `up to ${number(shown.stops.at(-1))}`,
  ].join(" · ");
  byId("saved").ariaDisabled = !state.k;
}

function cutCommand() {
  const { count, layer } = shown.cut, path = `${batch.folder}${layer.file}`;
  if (!layer.is_pyramid) return path;
  const options = [count ? `-k ${count}` : "--threshold 1", layer.limits].filter(Boolean).join(" ");
  return `multiseg cut ${path} ${options} -o ${batch.folder}cut-k${count}`;
}

/** From 0, where the address and the slider count from 1. */
function sliceShown() {
  const [depth] = shown.scene.picture.shape;
  return Math.min(Math.max(Math.round(Number(state.z)) || Math.ceil(depth / 2), 1), depth) - 1;
}

function aim() {
  if (!shown?.scene) return;
  const [depth, height, width] = shown.scene.picture.shape, z = sliceShown();
  shown.camera = new Camera(width, height, byId("stage"), numbersIn(state.look));
  shown.painter.aim(shown.camera, z);
  byId("zoom").textContent = `${number(Math.round(100 * shown.camera.scale * devicePixelRatio))}%`;
  byId("slice").value = z + 1;
  byId("slice-name").textContent = `Slice ${z + 1} of ${depth}`;
  redraw();
}

function lookAt(look, options) {
  remember({ look: look.map((value) => Number(value.toPrecision(8))).join("_") }, options);
  aim();
}

function heldPixel() {
  const [x, y] = numbersIn(state.held), [, height, width] = shown.scene.picture.shape;
  return Number.isInteger(x) && Number.isInteger(y) && isInBox({ x, y }, [0, 0, width, height]) ? { x, y } : null;
}

function hold(pixel, options) {
  remember({ held: pixel ? `${pixel.x}_${pixel.y}` : "" }, options);
  const look = pixel && shown.camera.showing(pixel);
  if (look) lookAt(look, options);
  else redraw();
}

function leafAt({ x, y }) {
  const [, height, width] = shown.scene.picture.shape;
  return shown.cut.layer.leaves.at((sliceShown() * height + y) * width + x);
}

/** Hold the next region by label, or the one before, at the middle of its longest run. */
function holdNextRegion(step, options) {
  const { layer, labelOfLeaf, kept } = shown.cut, held = heldPixel(), [depth, height, width] = shown.scene.picture.shape;
  if (!kept) return;
  const from = held ? labelOfLeaf[leafAt(held)] : 0;
  const label = ((from || (step > 0 ? 0 : 1)) + step + kept - 1) % kept + 1;
  let longest = 0, middle = null;
  layer.leaves.forEach((leaf, start, end) => {
    if (labelOfLeaf[leaf] === label && end - start > longest) [longest, middle] = [end - start, start + ((end - start) >> 1)];
  });
  if (middle === null) return;
  if (depth > 1) state.z = String(Math.floor(middle / (height * width)) + 1);
  hold({ x: middle % width, y: Math.floor(middle / width) % height }, options);
  if (depth > 1) aim();
}

function redraw({ onlyForNewRegion = false } = {}) {
  if (!shown?.scene) return;
  const { cut, painter } = shown, picking = isPicking(), held = heldPixel(), read = held ?? pointer;
  const leaf = cut && read && leafAt(read), lit = cut && read ? cut.labelOfLeaf[leaf] : null;
  byId("region").textContent = picking ? describePick() : cut ? describeRegion(lit, leaf, read) : "";
  if (onlyForNewRegion && (picking ? !shown.corner : lit === shown.lit)) return;
  shown.lit = lit;

  const command = picking ? pickCommand() : cut ? cutCommand() : "";
  if (byId("command").textContent !== command) {
    byId("command").textContent = command;
    byId("copy").textContent = command.startsWith("multiseg ") || !command ? "Copy" : "Copy path";
  }
  byId("copy").disabled = !command;
  byId("controls").hidden = picking || !cut;
  byId("picking").hidden = !picking;
  byId("recipe").hidden = !cut;
  for (const input of document.querySelectorAll("[type=radio]")) input.checked = input.value === state[input.name];
  if (!painter.isReady) return;

  if (picking && shown.classes) painter.paintPicked(shown.classes);
  else if (cut && !picking) painter.paintCut(cut, state.view, lit);
  else painter.paintPlain();
  if (picking) {
    const box = shown.corner ? boxBetween(shown.corner, pointer ?? held ?? shown.corner) : shown.hints?.box;
    if (box) painter.markBox(box);
    for (const point of shown.hints?.points ?? []) painter.markPoint(point);
  }
  if (held) painter.markPoint(held);
  byId("viewer").ariaBusy = false;
}

function sizeOf(area) {
  const { sides } = shown.image, share = Number(((100 * area) / sides.reduce((a, b) => a * b)).toPrecision(3));
  return `${counted(area, sides.length === 3 ? "voxel" : "pixel")} (${share}%)`;
}

function describeRegion(label, leaf, pixel) {
  if (label === null) return "Point at a region to read it, and click or tap to hold it.";
  const { layer, areas } = shown.cut, noun = shown.image.is_counted ? "Object" : "Region";
  const none = shown.image.is_counted && (leaf || !layer.is_pyramid) ? "Background" : "No region";
  const name = label ? `${noun} ${label}` : !leaf && layer.is_pyramid ? "Masked" : none;
  return `${name} · ${sizeOf(leaf ? areas[label] : layer.areas[0])} · x ${pixel.x}, y ${pixel.y}`;
}
