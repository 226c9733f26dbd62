// The batch: its totals, failures and cards. Names only ever enter the page as text.

const byId = (id) => document.getElementById(id);
const batch = JSON.parse(byId("batch").textContent);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const number = new Intl.NumberFormat("en").format;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const secondsOf = (image) => sum(Object.values(image.timings));
// A name that is not UTF-8 cannot go in a URL until JSON has escaped it.
const linkTo = (image) => `#${encodeURIComponent(JSON.stringify(image.name).slice(1, -1))}`;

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
};

let listed = []; // The images that pass the filter, in order.

function listImages() {
  const wanted = byId("filter").value.toLowerCase();
  listed = batch.images.filter((image) => image.name.toLowerCase().includes(wanted));
  listed.sort(ORDERS[byId("order").value]);
  const cards = new DocumentFragment();
  for (const image of listed) cards.append((image.card ??= makeCard(image)));
  byId("cards").replaceChildren(cards);
  byId("shown").textContent = wanted && `${number(listed.length)} of ${number(batch.images.length)}`;
}

function makeCard(image) {
  const facts = `${counted(image.regions, "region")} · ${duration(secondsOf(image))}`;
  return element(
    "a",
    { className: "card", href: linkTo(image), title: image.name },
    element("img", { loading: "lazy", alt: "", src: `${image.asset}.jpg` }),
    element("p", {}, image.name),
    element("p", { className: "quiet" }, facts),
  );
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
  const box = byId("failures");
  box.hidden = !failures.length;
  box.querySelector("summary").textContent = counted(failures.length, "failure");
  for (const { source, error } of failures) {
    box.querySelector("dl").append(element("dt", {}, source), element("dd", {}, error));
  }
}

byId("filter").oninput = byId("order").onchange = listImages;
describeBatch();
listImages();
