// regions/picking/tree.py and division.py, with the same arithmetic in the same order.

const [AREA, X, Y, RED, GREEN, BLUE, FRAME, COLUMNS] = [0, 1, 2, 3, 4, 5, 6, 7];
const SPLITS = 320, MOST_SAMPLES = 32;

function doubles(length, valueAt) {
  const values = new Float64Array(length);
  for (let i = 0; i < length; i++) values[i] = valueAt(i);
  return values;
}

function indicesWhere(length, holds) {
  const found = [];
  for (let i = 0; i < length; i++) if (holds(i)) found.push(i);
  return found;
}

/** As numpy's bincount. */
function totalsBy(groups, count, valueAt) {
  const totals = new Float64Array(count);
  for (let i = 0; i < groups.length; i++) totals[groups[i]] += valueAt(i);
  return totals;
}

/** For each node, the sum of a value over its leaves. Entry 0 is the total. */
function addUp({ parents, leafCount }, valueOfLeaf) {
  const sums = new Float64Array(parents.length);
  for (let leaf = 0; leaf < leafCount; leaf++) sums[leaf] = valueOfLeaf(leaf);
  for (let node = 1; node < parents.length; node++) sums[parents[node]] += sums[node];
  return sums;
}

function highestAbove({ parents }, keyOf) {
  const highest = new Int32Array(parents.length);
  for (let node = parents.length - 1; node > 0; node--) {
    highest[node] = Math.max(keyOf(node), highest[parents[node]]);
  }
  return highest;
}

/** `leaves` and `sums` become lists of columns. */
function makeTree(saved, [height, width]) {
  const leafCount = saved.leaves.length / COLUMNS;
  const leaves = Array.from({ length: COLUMNS }, (_, column) =>
    doubles(leafCount, (leaf) => saved.leaves[COLUMNS * leaf + column]),
  );
  const tree = { ...saved, height, width, leafCount, leaves };
  tree.sums = leaves.map((values, column) =>
    addUp(tree, (leaf) => values[leaf] * (column === AREA || column === FRAME ? 1 : leaves[AREA][leaf])),
  );
  return tree;
}

/** Both are lists of columns. */
function nearest(points, others) {
  return doubles(points[0].length, (i) => {
    let least = 1e12;
    for (let j = 0; j < others[0].length; j++) {
      let square = 0;
      for (let axis = 0; axis < points.length; axis++) {
        const step = points[axis][i] - others[axis][j];
        square += step * step;
      }
      least = Math.min(least, square);
    }
    return least;
  });
}

const rowsOf = (columns, rows) => columns.map((column) => doubles(rows.length, (i) => column[rows[i]]));

function sample(hinted) {
  const found = indicesWhere(hinted.length, (leaf) => hinted[leaf]);
  const count = Math.min(found.length, MOST_SAMPLES);
  return Array.from({ length: count }, (_, i) => found[Math.floor((i * found.length) / count)]);
}

function salientAround(tree, hints, counts) {
  const isClear = (node) => !counts.unwanted[node] && 8 * counts.outside[node] < tree.sums[AREA][node];
  const best = highestAbove(tree, (node) => tree.ranks[node] * isClear(node));
  const isChosen = new Uint8Array(best.length + 1);
  hints.wanted.forEach((isWanted, leaf) => isWanted && (isChosen[best[leaf]] = 1));
  const held = highestAbove(tree, (node) => isChosen[tree.ranks[node]]);
  return hints.wanted.map((isWanted, leaf) => isWanted | held[leaf]);
}

function divide(tree, hints) {
  const { parents, leafCount } = tree, [areas, x, y] = tree.leaves, [x0, y0, x1, y1] = hints.box;
  const inside = (leaf) => x[leaf] >= x0 && x[leaf] < x1 && y[leaf] >= y0 && y[leaf] < y1;
  const counts = {
    wanted: addUp(tree, (leaf) => hints.wanted[leaf]),
    unwanted: addUp(tree, (leaf) => hints.unwanted[leaf]),
    outside: addUp(tree, (leaf) => areas[leaf] * !inside(leaf)),
  };

  const salient = salientAround(tree, hints, counts);
  let places = rowsOf([x, y], sample(hints.wanted)), size;
  const boxArea = (x1 - x0) * (y1 - y0);
  if (places[0].length) {
    const [across, down] = places.map((values) => Math.max(...values) - Math.min(...values));
    const held = areas.reduce((total, area, leaf) => total + area * salient[leaf], 0);
    size = Math.max(held, (across * across + down * down) / 4, 16);
    if (boxArea < tree.height * tree.width) size = Math.sqrt((size * boxArea) / 2);
  } else {
    [places, size] = [[[(x0 + x1) / 2], [(y0 + y1) / 2]], boxArea / 2];
  }

  const nearness = nearest([x, y], places).map((square) => size / (size + square));
  const weights = addUp(tree, (leaf) =>
    areas[leaf] * inside(leaf) * nearness[leaf] * nearness[leaf] +
    hints.wanted[leaf] * (size / (counts.wanted[0] + 20)) +
    hints.unwanted[leaf] * (size / (counts.unwanted[0] + 20)),
  );
  const priority = weights.map((weight, node) => {
    const isTorn = counts.wanted[node] && counts.unwanted[node];
    return node < leafCount ? 0 : weight * (tree.heights[node] + 0.02) * (isTorn ? 1000 : 1);
  });
  const bar = priority.toSorted()[Math.max(priority.length - 1 - SPLITS, 0)];
  const isSplit = (node) => !node || priority[node] > bar;
  const splits = indicesWhere(parents.length, (node) => node && isSplit(node));
  const parts = indicesWhere(parents.length, (node) => !isSplit(node) && isSplit(parents[node]));
  const numbers = new Int32Array(parents.length);
  parts.forEach((node, i) => (numbers[node] = i));
  const partOfLeaf = highestAbove(tree, (node) => numbers[node]).subarray(0, leafCount);
  const salientAreas = totalsBy(partOfLeaf, parts.length, (leaf) => areas[leaf] * salient[leaf]);
  return { parts, splits, partOfLeaf, counts, salientAreas, size };
}
