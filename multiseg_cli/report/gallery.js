// The batch: its totals, failures and cards. Names only ever enter the page as text.

const NAME_ENDING = 14; // Characters that stay in view when a name is cut short.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const number = new Intl.NumberFormat("en").format;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const secondsOf = (image) => sum(Object.values(image.timings));
const nounOf = (image) => (image.is_counted ? "object" : "region");

function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  return seconds < 120 ? `${seconds.toFixed(1)} s` : `${number(Math.round(seconds / 60))} min`;
}

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

const byName = new Intl.Collator("en", { numeric: true }).compare;
const ORDERS = {
  name: (a, b) => byName(a.name, b.name),
  slowest: (a, b) => secondsOf(b) - secondsOf(a),
  most: (a, b) => b.regions - a.regions,
  fewest: (a, b) => a.regions - b.regions,
  odd: (a, b) => b.oddities.length - a.oddities.length,
};

/** Without case or accents, however those are encoded. */
const folded = (text) => text.normalize("NFKD").replace(/\p{Mn}/gu, "").toLowerCase();

/** Where there is no room for a name, its middle goes. */
function nameParts(name) {
  const letters = [...new Intl.Segmenter().segment(name)].map((letter) => letter.segment);
  if (letters.length <= NAME_ENDING + 4) return [name];
  const ending = element("bdi", {}, letters.splice(-NAME_ENDING).join(""));
  return [element("span", { className: "start" }, letters.join("")), element("span", { className: "end" }, ending)];
}

let listed = []; // The images that pass the filter, in order.
let listedFor = null;

function listImages() {
  if (!Object.hasOwn(ORDERS, state.order)) state.order = DEFAULTS.order;
  if (byId("filter").value !== state.filter) byId("filter").value = state.filter;
  byId("order").value = state.order;
  if (listedFor === `${state.order} ${state.filter}`) return;
  listedFor = `${state.order} ${state.filter}`;
  const wanted = folded(state.filter).trim();
  listed = batch.images.filter((image) => {
    const suffix = image.file.match(/\.[^.]*$/)?.[0] ?? "";
    return (image.words ??= folded(`${image.name}${suffix}\n${image.file}`)).includes(wanted);
  });
  listed.sort((a, b) => ORDERS[state.order](a, b) || ORDERS.name(a, b));
  const cards = new DocumentFragment();
  for (const image of listed) cards.append((image.card ??= makeCard(image)));
  byId("cards").replaceChildren(cards);
  byId("shown").textContent = wanted && `${number(listed.length)} of ${number(batch.images.length)}`;
}

function makeCard(image) {
  const found = image.is_picked ? "picked" : counted(image.regions, nounOf(image));
  const card = element(
    "a",
    { className: "card", href: linkTo(image), title: image.name },
    element("img", { loading: "lazy", alt: "", src: `${image.asset}/card.jpg` }),
    element("p", { className: "name" }, ...nameParts(image.name)),
    element("p", { className: "quiet" }, `${found} · ${duration(secondsOf(image))}`),
  );
  if (image.oddities.length) card.append(element("strong", { className: "odd" }, image.oddities.join(", ")));
  lead(card, () => image);
  return card;
}

function describeCensus({ unit, counts, bins }) {
  const sorted = counts.toSorted((a, b) => a - b), tallest = Math.max(...bins.map((bin) => bin[2]));
  const spread = `median ${number(median(counts))} an image, from ${number(sorted[0])} to ${number(sorted.at(-1))}`;
  const caption = [counted(sum(counts), "object"), ...(counts.length > 1 ? [spread] : [])].join(" · ");
  const figure = element("figure", {}, element("figcaption", {}, caption));
  if (!bins.length) return figure;
  const axis = `Size in ${unit}s, on a logarithmic scale`, reading = element("p", { className: "quiet" }, axis);
  const bars = bins.map(([least, most, count], i) => {
    const text = `${counted(count, "object")} of ${number(least)} to ${number(most)} ${unit}s`;
    const bar = element("div", { className: "bar", role: "img", ariaLabel: text }, element("i"));
    bar.firstChild.style.height = count ? `max(${(100 * count) / tallest}%, 2px)` : 0;
    if (i % Math.ceil(bins.length / 5) === 0) bar.append(element("small", {}, number(least)));
    bar.onpointerenter = () => (reading.textContent = text);
    bar.onpointerleave = (event) => event.pointerType === "mouse" && (reading.textContent = axis);
    return bar;
  });
  figure.append(element("div", { className: "histogram" }, ...bars), reading);
  return figure;
}

function describeBatch() {
  const { images, failures } = batch;
  byId("title").textContent = batch.title;
  byId("overview").textContent = [
    counted(images.length, "image"),
    `${number(failures.length)} failed`,
    ...new Set(images.map((image) => `preset ${image.preset}`)),
  ].join(" · ");
  if (images.length) {
    const stages = Object.keys(images[0].timings).map(
      (stage) => `${stage} ${duration(median(images.map((image) => image.timings[stage] ?? 0)))}`,
    );
    const total = duration(sum(images.map(secondsOf)));
    byId("timings").textContent = `Median per image: ${stages.join(", ")} · ${total} of work in all`;
  }
  byId("census").append(...batch.census.map(describeCensus));
  const odd = images.filter((image) => image.oddities.length).length;
  byId("odd").hidden = !odd;
  byId("odd").textContent = `Show ${counted(odd, "odd image")} first`;
  if (!batch.census.length) byId("order").querySelector("[value=odd]").remove();
  const box = byId("failures");
  box.hidden = !failures.length;
  box.querySelector("summary").textContent = counted(failures.length, "failure");
  for (const { source, error } of failures) {
    box.querySelector("dl").append(element("dt", {}, source), element("dd", {}, error));
  }
}

function relist(changes, options) {
  remember(changes, options);
  listImages();
}

byId("filter").oninput = (event) => relist({ filter: event.target.value }, { soon: event.isComposing });
byId("order").onchange = (event) => relist({ order: event.target.value });
byId("odd").onclick = () => relist({ order: "odd", filter: "" });
describeBatch();
