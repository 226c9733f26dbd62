// The points and the box of the open image, and the object that they pick.

const isPicking = () => state.tool !== "read" && Boolean(shown?.scene?.pyramid);
const isInBox = ({ x, y }, box) => !box || (x >= box[0] && x < box[2] && y >= box[1] && y < box[3]);

/** From the address. Whatever the command would refuse is left out. */
function readHints() {
  const [, height, width] = shown.scene.picture.shape, whole = [0, 0, width, height];
  let box = numbersIn(state.box);
  const isBox = box.length === 4 && box.every(Number.isInteger) && box[0] < box[2] && box[1] < box[3];
  const fits = isBox && box[0] >= 0 && box[1] >= 0 && box[2] <= width && box[3] <= height;
  if (!fits || String(box) === String(whole)) box = null;
  const points = new Map();
  for (const [, sign, x, y] of state.hints.matchAll(/([pn])(\d+)_(\d+)/g)) {
    const point = { x: Number(x), y: Number(y), side: sign === "p" ? PICKED : REST };
    const isAllowed = point.side === REST || (isInBox(point, box) && !isMasked(point));
    if (isInBox(point, whole) && isAllowed) points.set(point.y * width + point.x, point);
  }
  return { points: [...points.values()], box };
}

const isMasked = ({ x, y }) => !shown.picker.leaves.at(y * shown.picker.tree.width + x);

async function pickObject() {
  const opening = shown;
  if (isPicking()) {
    byId("picking").ariaBusy = true;
    try {
      opening.picker = await (opening.pickerLoading ??= Picker.load(opening.image.asset, opening.scene));
    } catch (error) {
      if (shown === opening) describeImage([error.message]);
      return;
    }
    if (shown !== opening) return;
    const { points, box } = (shown.hints = readHints());
    const isEnough = box || points.some(({ side }) => side === PICKED);
    shown.classes = isEnough ? shown.picker.pick(points, box) : null;
    shown.pickedArea = 0;
    for (let i = 0, { classes } = shown; classes && i < classes.length; i++) opening.pickedArea += classes[i] & 1;
    byId("save-mask").disabled = byId("save-cutout").disabled = !isEnough;
    byId("undo").disabled = byId("clear").disabled = !(box || points.length);
    byId("picking").ariaBusy = false;
  }
  redraw();
}

function changeHints(changes) {
  shown.earlierHints.push({ hints: state.hints, box: state.box });
  remember(changes);
  pickObject();
}

function addPoint(pixel, isAgainst) {
  if (!isAgainst && shown.picker) {
    const fault = isMasked(pixel) ? "masked" : !isInBox(pixel, shown.hints.box) && "outside the box";
    if (fault) return void (byId("region").textContent = `That pixel is ${fault}.`);
  }
  changeHints({ hints: `${state.hints}${isAgainst ? "n" : "p"}${pixel.x}_${pixel.y}` });
}

const boxBetween = (a, b) => [Math.min(a.x, b.x), Math.min(a.y, b.y), Math.max(a.x, b.x) + 1, Math.max(a.y, b.y) + 1];

function setBox(box) {
  shown.corner = null;
  changeHints({ box: box.join("_"), tool: "add" });
}

function undoHint() {
  // After a reload, the order of the points is all that is known.
  const withoutLast = state.hints ? { hints: state.hints.replace(/[pn][^pn]*$|^[^pn]*$/, "") } : { box: "" };
  remember(shown.earlierHints.pop() ?? withoutLast);
  pickObject();
}

function describePick() {
  if (state.tool === "box") return shown.corner ? "Now the opposite corner." : "Drag a box around the object.";
  if (!shown.classes) return "Click or tap the object.";
  const how = matchMedia("(hover: none)").matches ? "Tap to add to it." : "Click to add to it, and Shift-click to take away.";
  return `Object · ${sizeOf(shown.pickedArea)} · ${state.tool === "remove" ? "Mark what does not belong." : how}`;
}

function pickCommand() {
  if (!shown.classes) return "";
  const { points, box } = shown.hints;
  const options = points.map(({ x, y, side }) => `${side === PICKED ? "--point" : "--not"} ${x},${y}`);
  if (box) options.unshift(`--box ${box}`);
  return `multiseg pick ${batch.folder}${shown.scene.pyramid} ${options.join(" ")} -o ${batch.folder}picked`;
}

async function savePicked(kind, encode) {
  const opening = shown, { image, scene, classes } = shown;
  try {
    download(await encode(classes, image.asset, scene.picture), `${image.name.split("/").at(-1)}-${kind}.png`);
  } catch (error) {
    if (shown === opening) describeImage([error.message]);
  }
}
