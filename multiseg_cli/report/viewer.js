// One image: the slider, the views, the region under the pointer and the command.

const MOST_CANVAS_PIXELS = 3e6; // Keeps a redraw within a frame or two on a dense screen.

let shown = null; // The open image, with its scene, painter and cut once they are loaded.
let pointer = null; // Where the pointer is on the picture, from 0 to 1.
let galleryScroll = 0;

async function route() {
  const image = batch.images.find((candidate) => linkTo(candidate) === location.hash);
  if (!shown) galleryScroll = scrollY;
  const opening = (shown = image ? { image } : null);
  byId("gallery").hidden = Boolean(image);
  byId("viewer").hidden = !image;
  document.title = `${image ? image.name : batch.title} · multiseg`;
  if (!image) return scrollTo(0, galleryScroll);

  describeImage(image, []);
  for (const id of ["canvas", "controls", "region", "recipe"]) byId(id).hidden = true;
  try {
    const scene = await loadScene(image.asset);
    if (shown === opening) present(scene);
  } catch (error) {
    if (shown === opening) describeImage(image, [error.message]);
  }
}

function describeImage(image, notes) {
  const size = [...image.sides].reverse().join("×");
  const stages = Object.entries(image.timings).map(([stage, time]) => `${stage} ${duration(time)}`);
  byId("name").textContent = image.name;
  byId("facts").textContent = [size, image.preset, stages.join(", ")].join(" · ");
  byId("notes").textContent = [...image.notes, ...notes].join("\n");
  for (const [id, step] of [["previous", -1], ["next", 1]]) {
    const neighbour = listed[listed.indexOf(image) + step];
    if (neighbour) byId(id).href = linkTo(neighbour);
    else byId(id).removeAttribute("href");
  }
}

function present(scene) {
  shown.scene = scene;
  byId("canvas").hidden = false;
  if (scene.layers.length) {
    const opening = scene.opening ?? shown.image.regions;
    const stops = (shown.stops = sliderStops(scene.layers, opening));
    for (const id of ["controls", "region", "recipe"]) byId(id).hidden = false;
    Object.assign(byId("slider"), { max: stops.length - 1, disabled: stops.length < 2 });
    Object.assign(byId("count"), { min: stops[0], max: stops.at(-1) });
    byId("finest").textContent = `up to ${number(stops.at(-1))}`;
    setCount(opening);
    byId("slider").focus();
  }
  fitCanvas();
}

function fitCanvas() {
  if (!shown?.scene) return;
  const [height, width] = shown.image.shape;
  const stage = byId("stage"), canvas = byId("canvas");
  const zoom = Math.min(stage.clientWidth / width, stage.clientHeight / height);
  const dense = Math.min(zoom * devicePixelRatio, Math.sqrt(MOST_CANVAS_PIXELS / (width * height)));
  const scaled = (factor) => [width, height].map((side) => Math.max(1, Math.floor(side * factor)));
  [canvas.style.width, canvas.style.height] = scaled(zoom).map((side) => `${side}px`);
  shown.painter = new Painter(canvas, shown.scene.picture, ...scaled(dense));
  redraw();
}

function setCount(wanted, { typing = false } = {}) {
  const cut = (shown.cut = cutAt(shown.scene.layers, wanted));
  if (!typing) byId("count").value = cut.count;
  byId("slider").value = shown.stops.findIndex((stop) => stop >= cut.count);
  byId("slider").ariaValueText = counted(cut.count, "region");
  const { file } = cut.layer;
  byId("command").textContent = cut.layer.is_pyramid
    ? `multiseg cut ${batch.folder}${file} -k ${Math.max(cut.count, 1)}`
    : `${batch.folder}${file}`;
  byId("copy").textContent = cut.layer.is_pyramid ? "Copy" : "Copy path";
  redraw();
}

function redraw({ onlyForNewRegion = false } = {}) {
  const { cut, painter } = shown ?? {};
  if (!cut || !painter) return;
  painter.use(cut.layer);
  const leaf = pointer && painter.leafAt(pointer.x, pointer.y);
  const lit = pointer ? cut.labelOfLeaf[leaf] : null;
  byId("region").textContent = describeRegion(lit, leaf);
  if (onlyForNewRegion && lit === shown.lit) return;
  shown.lit = lit;
  painter.paint(cut, document.querySelector("[name=view]:checked").value, lit);
}

function describeRegion(label, leaf) {
  if (label === null) return "Point at a region to see its label and size.";
  const [height, width] = shown.image.shape;
  const { layer, areas } = shown.cut;
  const area = leaf ? areas[label] : layer.areas[0];
  const name = label ? `Region ${label}` : leaf ? "Background" : layer.is_pyramid ? "Masked" : "No region";
  const { sides } = shown.image;
  const share = Number(((100 * area) / sides.reduce((a, b) => a * b)).toPrecision(3));
  if (sides.length === 3) return `${name} · ${counted(area, "voxel")} (${share}%)`;
  const place = `x ${Math.floor(pointer.x * width)}, y ${Math.floor(pointer.y * height)}`;
  return `${name} · ${counted(area, "pixel")} (${share}%) · ${place}`;
}

byId("slider").oninput = (event) => setCount(shown.stops[event.target.value]);
byId("count").oninput = (event) => {
  const wanted = Math.round(event.target.valueAsNumber);
  if (wanted >= 1) setCount(wanted, { typing: true });
};
byId("count").onblur = () => shown?.cut && setCount(shown.cut.count);
byId("views").onchange = () => redraw();
byId("canvas").onpointermove = byId("canvas").onpointerdown = (event) => {
  const box = event.target.getBoundingClientRect();
  const within = (offset, side) => Math.min(Math.max(offset / side, 0), 1 - 1e-9);
  pointer = {
    x: within(event.clientX - box.left, box.width),
    y: within(event.clientY - box.top, box.height),
  };
  redraw({ onlyForNewRegion: true });
};
byId("canvas").onpointerleave = () => {
  pointer = null;
  redraw();
};
byId("copy").onclick = async (event) => {
  await navigator.clipboard.writeText(byId("command").textContent);
  event.target.textContent = "Copied";
};
addEventListener("keydown", (event) => {
  const link = { PageUp: byId("previous").hash, PageDown: byId("next").hash, Escape: "#" }[event.key];
  if (!shown || link === undefined || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (link) location.hash = link;
});
addEventListener("hashchange", route);
new ResizeObserver(fitCanvas).observe(byId("stage"));
route();
