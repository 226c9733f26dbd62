// What the mouse, fingers and keys do in the viewer.

const ZOOM_STEP = 1.5;
const DRAG_SLOP = 6; // A press that moves less, in CSS pixels, is a click.
const CURSOR_STEP = 8;

const stage = byId("stage");
const presses = new Map(); // Where each pressed pointer is on the canvas.
let gesture = null; // Since the first of them came down

const whenLoaded = (act) => (event) => void (shown?.camera && act(event));
const isModified = (event) => event.shiftKey || event.altKey || event.ctrlKey || event.metaKey || event.button === 2;
const isBoxing = () => isPicking() && state.tool === "box";

function placeOf(event) {
  const box = byId("canvas").getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

function choose(pixel, isOpposite) {
  if (isBoxing()) {
    if (shown.corner) return setBox(boxBetween(shown.corner, pixel));
    shown.corner = pixel;
    redraw();
  } else if (isPicking()) {
    addPoint(pixel, isOpposite || state.tool === "remove");
  } else if (shown.cut) {
    const held = heldPixel(), labelAt = (place) => shown.cut.labelOfLeaf[leafAt(place)];
    hold(held && labelAt(held) === labelAt(pixel) ? null : pixel);
  }
}

/** The middle of the pressed pointers, and how far apart they are. */
function grip() {
  const [first, second = first] = presses.values();
  const middle = first.map((value, axis) => (value + second[axis]) / 2);
  return { middle, span: Math.hypot(first[0] - second[0], first[1] - second[1]) || 1 };
}

stage.onpointerdown = whenLoaded((event) => {
  if (event.isPrimary) presses.clear();
  stage.setPointerCapture(event.pointerId);
  presses.set(event.pointerId, placeOf(event));
  gesture = { start: placeOf(event), isClick: presses.size === 1 && event.target === byId("canvas") };
  if (presses.size > 1) shown.corner = null;
  gesture.drawsBox = gesture.isClick && isBoxing();
});

stage.onpointermove = whenLoaded((event) => {
  const place = placeOf(event), isPressed = presses.has(event.pointerId);
  pointer = isPressed || event.target === byId("canvas") ? shown.camera.pixelAt(...place) : null;
  const isStill = isPressed && gesture.isClick && Math.hypot(...place.map((v, axis) => v - gesture.start[axis])) < DRAG_SLOP;
  if (!isPressed || isStill) return redraw({ onlyForNewRegion: true });
  gesture.isClick = false;
  if (gesture.drawsBox) {
    shown.corner = shown.camera.pixelAt(...gesture.start);
    return redraw();
  }
  const before = grip();
  presses.set(event.pointerId, place);
  const { middle, span } = grip(), shift = middle.map((value, axis) => value - before.middle[axis]);
  if (state.look || presses.size > 1) lookAt(shown.camera.moved(span / before.span, before.middle, shift), { soon: true });
});

stage.onpointerup = stage.onpointercancel = whenLoaded((event) => {
  if (!presses.delete(event.pointerId)) return;
  if (event.pointerType !== "mouse") pointer = null;
  if (event.type === "pointerup" && (gesture.isClick || gesture.drawsBox)) {
    choose(shown.camera.pixelAt(...(gesture.isClick ? gesture.start : placeOf(event))), isModified(event));
  } else {
    remember();
  }
});

stage.onpointerleave = () => {
  pointer = null;
  redraw({ onlyForNewRegion: true });
};
stage.oncontextmenu = (event) => void (isPicking() && event.preventDefault());
stage.onwheel = whenLoaded((event) => {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  lookAt(shown.camera.moved(ZOOM_STEP ** Math.min(Math.max(-pixels / 100, -1), 1), placeOf(event)), { soon: true });
});

const zoomBy = (factor) => lookAt(shown.camera.moved(factor));
const showPixels = () => lookAt([...shown.camera.moved(1).slice(0, 2), 1 / devicePixelRatio]);

function stepCount(step, options) {
  const { stops, cut: { count } } = shown;
  const next = step > 0 ? stops.find((stop) => stop > count) : stops.findLast((stop) => stop < count);
  if (next !== undefined) chooseCount(next, options);
}

function showSlice(number, options) {
  remember({ z: Math.min(Math.max(number, 1), shown.scene.picture.shape[0]) }, options);
  aim();
}

function moveCursor([right, down], options) {
  const { camera } = shown, step = Math.max(Math.round(CURSOR_STEP / camera.scale), 1);
  const from = heldPixel() ?? camera.pixelAt(camera.across / 2 + 1, camera.down / 2 + 1);
  const within = (value, side) => Math.min(Math.max(value, 0), side - 1);
  hold({ x: within(from.x + right * step, camera.width), y: within(from.y + down * step, camera.height) }, options);
}

/** What a key does to the open picture, if anything. */
function actionOf({ key, shiftKey, target, repeat }) {
  const options = { soon: repeat };
  const arrow = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[key];
  if (target === byId("count") || (arrow && target.type === "range")) return null;
  if (arrow?.[1] && target.type === "radio") return null;
  if (arrow && (shiftKey || isPicking())) return () => moveCursor(arrow, options);
  if (arrow) return shown.cut && (() => (arrow[0] ? stepCount(arrow[0], options) : holdNextRegion(arrow[1], options)));
  if (key === "Enter" && target === stage && isPicking()) {
    return () => (heldPixel() ? choose(heldPixel(), shiftKey) : moveCursor([0, 0]));
  }
  return {
    "+": () => zoomBy(ZOOM_STEP),
    "=": () => zoomBy(ZOOM_STEP),
    "-": () => zoomBy(1 / ZOOM_STEP),
    0: () => lookAt([]),
    1: showPixels,
    ",": () => showSlice(sliceShown(), options),
    ".": () => showSlice(sliceShown() + 2, options),
  }[key];
}

addEventListener("keydown", (event) => {
  if (!shown || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { PageUp: -1, PageDown: 1 }[event.key];
  let action = shown.camera && actionOf(event);
  if (step) action = () => neighbour(step) && go(neighbour(step));
  if (event.key === "Escape") action = () => go(null);
  if (!action) return;
  event.preventDefault();
  action();
});

const actions = {
  "zoom-in": () => zoomBy(ZOOM_STEP),
  "zoom-out": () => zoomBy(1 / ZOOM_STEP),
  fit: () => lookAt([]),
  pixels: showPixels,
  undo: undoHint,
  clear: () => changeHints({ hints: "", box: "" }),
  "save-mask": () => savePicked("mask", maskPng),
  "save-cutout": () => savePicked("cutout", cutoutPng),
  saved() {
    remember({ k: "", on: "", height: "" });
    showCut();
    redraw();
  },
  async copy({ target }) {
    getSelection().selectAllChildren(byId("command"));
    await navigator.clipboard.writeText(byId("command").textContent);
    target.textContent = "Copied";
  },
};
for (const id in actions) byId(id).onclick = whenLoaded(actions[id]);

byId("slider").oninput = whenLoaded(({ target }) => chooseCount(shown.stops[target.value], { soon: true }));
byId("slice").oninput = whenLoaded(({ target }) => showSlice(target.valueAsNumber, { soon: true }));
byId("slider").onchange = byId("slice").onchange = () => remember();
byId("count").oninput = whenLoaded(({ target }) => {
  const wanted = Math.round(target.valueAsNumber);
  if (wanted >= 0) chooseCount(wanted, { typing: true });
  else showCut(shown.cut, { typing: true });
});
byId("count").onchange = byId("count").onblur = whenLoaded(() => shown.cut && showCut(shown.cut));
byId("views").onchange = byId("tools").onchange = whenLoaded(({ target }) => {
  remember({ [target.name]: target.value, ...(target.name === "tool" && { held: "" }) });
  shown.corner = null;
  redraw();
  if (target.name === "tool") pickObject();
});

lead(byId("back"), () => null);
lead(byId("previous"), () => neighbour(-1));
lead(byId("next"), () => neighbour(1));
addEventListener("hashchange", route);
addEventListener("pageshow", listImages); // A browser may have put back other values in the boxes.
new ResizeObserver(aim).observe(stage);
route();
