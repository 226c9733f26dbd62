// All that the user has chosen is in the address, so that Back, reload and a copied link keep it.

const DEFAULTS = {
  image: "", filter: "", order: "name", view: "overlay",
  k: "", // The chosen count, if any,
  on: "", // the image of objects on which it was chosen,
  height: "", // and its height there, at which other images' objects are counted.
  tool: "read", z: "", look: "", held: "", hints: "", box: "",
};
const OF_ONE_IMAGE = { z: "", look: "", held: "", hints: "", box: "" };
const SETTLING_MS = 200; // Browsers limit how often the address may change.

const state = { ...DEFAULTS };
let addressTimer;

// A name that is not UTF-8 cannot go in a URL until JSON has escaped it.
const keyOf = (image) => JSON.stringify(image.name).slice(1, -1);
const numbersIn = (text) => (text ? text.split("_").map(Number) : []);

function addressWith(changes) {
  const chosen = Object.entries({ ...state, ...changes }).filter(([key, value]) => value !== DEFAULTS[key]);
  return `#${new URLSearchParams(chosen)}`;
}

const linkTo = (image) => addressWith({ ...OF_ONE_IMAGE, image: image ? keyOf(image) : "" });

function readAddress() {
  clearTimeout(addressTimer);
  const given = new URLSearchParams(location.hash.slice(1));
  for (const key in DEFAULTS) state[key] = given.get(key) ?? DEFAULTS[key];
}

/** With `soon`, more changes are expected, as during a drag. */
function remember(changes = {}, { soon = false } = {}) {
  for (const key in changes) state[key] = String(changes[key]);
  clearTimeout(addressTimer);
  const write = () => history.replaceState(null, "", addressWith({}));
  if (soon) addressTimer = setTimeout(write, SETTLING_MS);
  else write();
}

function go(image) {
  remember();
  location.hash = linkTo(image);
}

/** Make a link lead to an image, or to the gallery, with whatever is chosen by then. */
function lead(link, imageOf) {
  link.onpointerdown = link.onfocus = () => imageOf() !== undefined && (link.href = linkTo(imageOf()));
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (imageOf() !== undefined) go(imageOf());
  };
}
