// Makes zip archives for tests, sharing no code with the reader under test.

import { gzipSync } from "node:zlib";

const numbers = (size, ...values) =>
  Buffer.concat(
    values.map((value) => {
      const bytes = Buffer.alloc(size);
      bytes.writeUIntLE(value, 0, size);
      return bytes;
    }),
  );

/** An archive of {name: content}. */
export function zip(members) {
  const bodies = [];
  const index = [];
  let offset = 0;
  for (const [name, content] of Object.entries(members)) {
    // A gzip file is a header of ten bytes, the deflated data, their checksum and their size.
    const gzip = gzipSync(content, { level: 1 });
    const facts = Buffer.concat([
      numbers(2, 20, 0x800, 8, 0, 33),
      gzip.subarray(-8, -4),
      numbers(4, gzip.length - 18, Buffer.byteLength(content)),
      numbers(2, Buffer.byteLength(name), 0),
    ]);
    const body = [numbers(4, 0x04034b50), facts, Buffer.from(name), gzip.subarray(10, -8)];
    index.push(numbers(4, 0x02014b50), numbers(2, 20), facts, numbers(2, 0, 0, 0));
    index.push(numbers(4, 0, offset), Buffer.from(name));
    bodies.push(Buffer.concat(body));
    offset += bodies.at(-1).length;
  }
  const directory = Buffer.concat(index);
  const end = [
    numbers(4, 0x06054b50),
    numbers(2, 0, 0, bodies.length, bodies.length),
    numbers(4, directory.length, offset),
    numbers(2, 0),
  ];
  return Buffer.concat([...bodies, directory, ...end]);
}
