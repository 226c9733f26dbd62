// regions/picking/features.py, with the same arithmetic in the same order.

const FAR = 1e6, DARKEST = 4, CUTS = [0.3, 0.5, 0.7], FIRST_WALK = 2;
const squash = (value, middle) => value / (value + middle);

function measureParts(tree, division) {
  const count = division.parts.length, sums = rowsOf(tree.sums, division.parts), areas = sums[AREA];
  const [x, y, red, green, blue] = sums.slice(X, FRAME).map((sum) => sum.map((total, i) => total / areas[i]));
  const colours = [
    doubles(count, (i) => (red[i] + green[i] + blue[i]) / 6),
    doubles(count, (i) => red[i] - green[i]),
    doubles(count, (i) => (red[i] + green[i]) / 2 - blue[i]),
  ];

  const found = new Map(), { borders } = tree, tones = tree.leaves.slice(RED, FRAME);
  for (let at = 0; at < borders.length; at += 4) {
    const one = borders[at], other = borders[at + 1], length = borders[at + 2];
    const first = division.partOfLeaf[one], second = division.partOfLeaf[other];
    if (first === second) continue;
    const low = Math.min(first, second), high = Math.max(first, second), key = low * count + high;
    if (!found.has(key)) found.set(key, { low, high, length: 0, steps: 0, meeting: borders[at + 3] });
    const border = found.get(key);
    border.length += length;
    for (const tone of tones) border.steps += length * Math.abs(tone[one] - tone[other]);
  }
  const once = [...found].sort((a, b) => a[0] - b[0]).map(([, border]) => border);
  const both = [...once, ...once];
  const targets = both.map((border, i) => (i < once.length ? border.high : border.low));
  const lengths = both.map((border) => border.length);
  return {
    areas, colours, targets, lengths,
    places: [x, y],
    perimeters: totalsBy(targets, count, (i) => lengths[i]).map((total, i) => total + sums[FRAME][i] + 1),
    sources: both.map((border, i) => (i < once.length ? border.low : border.high)),
    heights: both.map((border) => tree.heights[border.meeting]),
    contrasts: both.map((border) => border.steps / border.length),
  };
}

/** A row of features for each part. */
function describeParts(tree, hints, division, parts) {
  const { counts, size } = division, { height, width } = tree, [x0, y0, x1, y1] = hints.box;
  const isOutside = (node) => 2 * counts.outside[node] > tree.sums[AREA][node];
  const wanted = relate(tree, division, parts, hints.wanted, (node) => counts.wanted[node] > 0);
  const unwanted = relate(
    tree, division, parts, hints.unwanted, (node) => counts.unwanted[node] > 0 || isOutside(node),
  );
  const rims = [parts.heights, parts.contrasts.map((contrast) => squash(contrast, 60))].map((rim) =>
    totalsBy(parts.targets, division.parts.length, (i) => parts.lengths[i] * rim[i]),
  );
  const fromFrame = walks(parts, division.parts.map((node) => tree.sums[FRAME][node] > 0), size);
  const leans = wanted.map((row, i) => row.map((value, j) => (value + 1e-3) / (value + unwanted[i][j] + 2e-3)));
  const regions = [
    ...CUTS.map((cut) => (node) => tree.heights[node] < cut),
    (node) => counts.wanted[node] === 0 && counts.unwanted[node] === 0,
  ].map((isRegion) => describeRegions(tree, division, parts, isRegion, leans.map((row) => 1 - row[FIRST_WALK])));
  return division.parts.map((node, i) => {
    const area = parts.areas[i], perimeter = parts.perimeters[i];
    const across = Math.abs((2 * parts.places[0][i] + 1 - x0 - x1) / (x1 - x0));
    const down = Math.abs((2 * parts.places[1][i] + 1 - y0 - y1) / (y1 - y0));
    return [
      ...[...wanted[i], ...unwanted[i], counts.wanted[node], counts.unwanted[node]].map((v) => squash(v, 1)),
      ...leans[i],
      ...rims.map((rim) => rim[i] / perimeter),
      division.salientAreas[i] / area,
      counts.outside[node] / area,
      Math.sqrt(tree.heights[node]),
      Math.sqrt(tree.heights[tree.parents[node]]),
      squash(Math.sqrt(area / size), 0.2),
      (4 * Math.sqrt(area)) / (perimeter + Math.sqrt(area)),
      tree.sums[FRAME][node] / perimeter,
      Math.min(Math.max(across, down), 1.5),
      Math.min(Math.sqrt(across * across + down * down), 2),
      squash(counts.wanted[0], 3),
      squash(counts.unwanted[0], 3),
      squash(counts.wanted[0] + counts.unwanted[0], 50),
      Math.sqrt(Math.min(size / (height * width), 1)),
      ((x0 > 0) + (y0 > 0) + (x1 < width) + (y1 < height)) / 4,
      Number(tree.has_colour),
      Math.sqrt(parts.colours[0][i] / 128),
      ...fromFrame.map((spent) => squash(spent[i], 1)),
      ...regions.flatMap((rows) => rows[i]),
    ];
  });
}

function describeRegions(tree, division, parts, isRegion, nearness) {
  const above = highestAbove(tree, (node) => node * isRegion(node)), { sources, targets } = parts;
  const nodes = division.parts.map((part) => Math.max(above[part], part));
  const groups = nodes.map((node) => nodes.indexOf(node));
  const lengths = parts.lengths.map((length, i) => length * (nodes[sources[i]] !== nodes[targets[i]]));
  const [rim, near, contrast] = [() => 1, (i) => nearness[sources[i]], (i) => squash(parts.contrasts[i], 60)].map(
    (valueAt) => totalsBy(targets.map((target) => groups[target]), nodes.length, (i) => lengths[i] * valueAt(i)),
  );
  return nodes.map((node, i) => {
    const area = tree.sums[AREA][node], frame = tree.sums[FRAME][node], perimeter = rim[groups[i]] + frame + 1;
    return [
      squash(Math.sqrt(area / division.size), 0.5),
      (4 * Math.sqrt(area)) / (perimeter + Math.sqrt(area)),
      Math.sqrt(frame / perimeter),
      Math.sqrt(near[groups[i]] / perimeter),
      contrast[groups[i]] / perimeter,
      ...[division.counts.wanted, division.counts.unwanted].map((counts) => Math.min(counts[node], 1)),
    ];
  });
}

function relate(tree, division, parts, hinted, holds) {
  const { size } = division, total = tree.parents.length, [x, y] = parts.places;
  const lowest = highestAbove(tree, (node) => (total - node) * holds(node));
  const chosen = sample(hinted), places = rowsOf(tree.leaves.slice(X, Y + 1), chosen);
  const ways = walks(parts, division.parts.map(holds), size);
  const gaps = nearest(parts.places, places);
  const hintedParts = chosen.map((leaf) => division.partOfLeaf[leaf]);
  const lightness = parts.colours[0].map((value) => value + DARKEST);
  const tints = parts.colours.slice(1).map((axis) => axis.map((value, i) => value / lightness[i]));
  const usual = hintedParts.reduce((total, part) => total + lightness[part], DARKEST) / Math.max(chosen.length, 1);
  const [shades, hues] = [parts.colours, tints].map((axes) => nearest(axes, rowsOf(axes, hintedParts)));
  return division.parts.map((node, i) => {
    const meeting = (total - lowest[node]) % total;
    return [
      3 * tree.heights[meeting],
      Math.sqrt(tree.sums[AREA][meeting] / size),
      ...ways.map((spent) => spent[i]),
      2 * Math.sqrt(gaps[i] / size),
      Math.sqrt(shades[i]) / 20,
      5 * Math.sqrt(hues[i]),
      usual / lightness[i],
      ...surround(x[i], y[i], places, size),
    ];
  });
}

function walks(parts, starts, size) {
  const [x, y] = parts.places;
  const strides = parts.sources.map((source, i) => {
    const across = x[source] - x[parts.targets[i]], down = y[source] - y[parts.targets[i]];
    return Math.sqrt((across * across + down * down) / size);
  });
  return [
    (stride, i) => 2 * parts.heights[i] * parts.heights[i] + 0.05 * stride,
    (stride, i) => parts.heights[i] + 0.5 * stride,
    (stride, i) => parts.contrasts[i] / 150 + 0.1 * stride,
  ].map((cost) => walk(starts, parts, strides.map(cost)));
}

function walk(starts, { sources, targets }, costs) {
  const spent = doubles(starts.length, (i) => (starts[i] ? 0 : FAR));
  for (let isSettled = false; !isSettled; ) {
    isSettled = true;
    for (let i = 0; i < costs.length; i++) {
      if (spent[sources[i]] + costs[i] < spent[targets[i]]) {
        spent[targets[i]] = spent[sources[i]] + costs[i];
        isSettled = false;
      }
    }
  }
  return spent;
}

function surround(fromX, fromY, [xs, ys], size) {
  let pullX = 0, pullY = 0, total = 1e-9;
  for (let j = 0; j < xs.length; j++) {
    const x = xs[j] - fromX, y = ys[j] - fromY, square = x * x + y * y + 0.01 * size;
    const weight = size / square;
    pullX += (weight * x) / Math.sqrt(square);
    pullY += (weight * y) / Math.sqrt(square);
    total += weight;
  }
  const oneSided = (2 * Math.sqrt(pullX * pullX + pullY * pullY)) / total;
  return [oneSided, 2 * Math.sqrt((xs.length + 1e-3) / total), 1 + pullY / total];
}
