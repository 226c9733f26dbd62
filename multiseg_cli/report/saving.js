// The picked object as PNG files, at full size. A canvas could hold neither grey nor a large picture.

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? 0xedb88320 ^ (crc >>> 1) : crc >>> 1;
  return crc;
});

const bigEndian = (value) => [24, 16, 8, 0].map((shift) => (value >>> shift) & 255);

function pngChunk(name, content) {
  const named = new TextEncoder().encode(name);
  const add = (crc, byte) => CRC_TABLE[(crc ^ byte) & 255] ^ (crc >>> 8);
  const crc = ~content.reduce(add, named.reduce(add, -1));
  return [Uint8Array.from(bigEndian(content.length)), named, content, Uint8Array.from(bigEndian(crc))];
}

/** Each of the `rows` starts with a 0, for no filter. They have 1 or 4 channels. */
async function encodePng(rows, width, height, channels) {
  const deflated = new Blob([rows]).stream().pipeThrough(new CompressionStream("deflate"));
  const header = [...bigEndian(width), ...bigEndian(height), 8, channels === 4 ? 6 : 0, 0, 0, 0];
  const parts = [
    Uint8Array.of(137, 80, 78, 71, 13, 10, 26, 10),
    ...pngChunk("IHDR", Uint8Array.from(header)),
    ...pngChunk("IDAT", new Uint8Array(await new Response(deflated).arrayBuffer())),
    ...pngChunk("IEND", new Uint8Array()),
  ];
  return new Blob(parts, { type: "image/png" });
}

function maskPng(classes, asset, { shape: [, height, width] }) {
  const rows = new Uint8Array(height * (width + 1));
  for (let y = 0, i = 0; y < height; y++) {
    for (let x = 0; x < width; x++, i++) if (classes[i] === PICKED) rows[i + y + 1] = 255;
  }
  return encodePng(rows, width, height, 1);
}

async function cutoutPng(classes, asset, { shape: [, height, width], tile: side }) {
  const rows = new Uint8Array(height * (4 * width + 1));
  for (let top = 0; top < height; top += side) {
    for (let left = 0; left < width; left += side) {
      const tile = await loadTile(asset, 0, 0, top / side, left / side), across = tile.width, down = tile.height;
      const context = new OffscreenCanvas(across, down).getContext("2d", { willReadFrequently: true });
      context.drawImage(tile, 0, 0);
      const { data } = context.getImageData(0, 0, across, down);
      for (let y = 0, from = 0; y < down; y++) {
        for (let x = 0, i = (top + y) * width + left; x < across; x++, i++, from += 4) {
          if (classes[i] !== PICKED) continue;
          for (let channel = 0; channel < 4; channel++) rows[4 * i + top + y + 1 + channel] = data[from + channel];
        }
      }
    }
  }
  return encodePng(rows, width, height, 4);
}

function download(blob, name) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
