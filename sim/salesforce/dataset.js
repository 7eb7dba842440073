// Loads an upload's bytes into a CRM Analytics dataset. Rows stream through: beyond a sample,
// only their count and their unique keys are kept.

import { Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { CsvReader } from "./csv.js";

/** @typedef {{name: string, type: string, isUniqueId?: boolean, [key: string]: any}} DatasetField */

/**
 * @typedef {object} Dataset
 * @property {DatasetField[]} fields
 * @property {number} rowCount
 * @property {Set<string>} keys
 * @property {string[][]} rows The first rows.
 */

const SAMPLE_ROWS_MAX = 10_000;
const FIELDS_MAX = 5000;

/**
 * The fields that metadata declares. Throws what Salesforce would put in `StatusMessage`.
 * @param {any} metadata
 * @param {string} operation
 * @param {Dataset | undefined} existing
 * @returns {DatasetField[]}
 */
function checkMetadata(metadata, operation, existing) {
  /** @type {DatasetField[]} */
  const fields = metadata?.objects?.[0]?.fields ?? [];
  if (fields.length > FIELDS_MAX) throw new Error(`A dataset has at most ${FIELDS_MAX} fields`);
  for (const field of fields) {
    const needed = ["name", "fullyQualifiedName", "label", "type"];
    if (field.type === "Numeric") needed.push("precision", "scale", "defaultValue");
    if (field.type === "Date") needed.push("format");
    const missing = needed.find((key) => field[key] === undefined);
    if (missing) throw new Error(`Field [${field.name}] has no ${missing}`);
    if (!/^[A-Za-z]\w*$/.test(field.name))
      throw new Error(`Field name [${field.name}] is not valid`);
    if (field.type === "Numeric" && (field.precision > 18 || field.precision <= field.scale))
      throw new Error(`Field [${field.name}] has a bad precision`);
  }
  const unique = fields.filter((field) => field.isUniqueId);
  if (operation === "Append" && unique.length > 0)
    throw new Error("Append does not allow a unique id field");
  if (operation === "Upsert" || operation === "Delete") {
    if (unique.length !== 1 || unique[0]?.type !== "Text")
      throw new Error(`${operation} needs exactly one unique id field of type Text`);
    if (!existing) throw new Error(`${operation} needs an existing dataset`);
  }
  const shape = (/** @type {DatasetField[]} */ list) =>
    list.map(({ name, type }) => `${name} ${type}`).join();
  if (existing && operation !== "Overwrite" && shape(fields) !== shape(existing.fields)) {
    throw new Error("The metadata does not match the dataset's");
  }
  return fields;
}

/**
 * What a cell of this field must look like, if it is not free text.
 * @param {DatasetField} field
 */
function cellPattern({ type, format }) {
  if (type === "Numeric") return /^(-?\d+(\.\d+)?)?$/;
  if (type !== "Date") return undefined;
  return new RegExp(`^(${format.replace(/[yMdHmsS]/g, "\\d").replaceAll("'", "")})?$`);
}

/**
 * @param {Buffer[]} parts
 * @param {CsvReader} reader
 */
async function readParts(parts, reader) {
  const bytes = Readable.from(parts, { objectMode: false });
  const gzipped = parts[0]?.[0] === 0x1f && parts[0][1] === 0x8b;
  const text = gzipped ? bytes.pipe(createGunzip({ chunkSize: 1 << 18 })) : bytes;
  for await (const piece of text.setEncoding("utf8")) reader.push(piece);
  reader.end();
}

/**
 * The dataset after an upload, and how many rows it rejected. Throws if the job fails.
 * @param {Dataset | undefined} existing
 * @param {string} operation
 * @param {any} metadata
 * @param {Buffer[]} parts
 */
export async function loadDataset(existing, operation, metadata, parts) {
  const fields = checkMetadata(metadata, operation, existing);
  /** @type {Dataset} */
  const loaded = { fields, rowCount: 0, keys: new Set(), rows: [] };
  const keyIndex = fields.findIndex((field) => field.isUniqueId);
  const checks = fields.flatMap((field, index) => {
    const pattern = cellPattern(field);
    return pattern ? [{ index, pattern }] : [];
  });
  let linesToIgnore = metadata?.fileFormat?.numberOfLinesToIgnore ?? 1;
  let rejected = 0;
  const reader = new CsvReader((cells = []) => {
    if (fields.length === 0) fields.push(...cells.map((name) => ({ name, type: "Text" })));
    if (linesToIgnore-- > 0) return;
    if (
      cells.length !== fields.length ||
      checks.some(({ index, pattern }) => !pattern.test(cells[index] ?? ""))
    ) {
      rejected++;
      return;
    }
    // The copy lets go of the piece of text that the cell is a slice of.
    const key = keyIndex >= 0 ? Buffer.from(cells[keyIndex] ?? "").toString() : undefined;
    if (key !== undefined && loaded.keys.size === loaded.keys.add(key).size) {
      throw new Error(`Duplicate value [${key}] in the unique id field`);
    }
    if (loaded.rowCount++ < SAMPLE_ROWS_MAX) loaded.rows.push(cells);
  });
  await readParts(parts, reader);
  const dataset =
    existing && operation !== "Overwrite" ? combine(existing, loaded, operation, keyIndex) : loaded;
  return { dataset, rejected };
}

/**
 * @param {Dataset} dataset
 * @param {Dataset} loaded
 * @param {string} operation
 * @param {number} keyIndex
 */
function combine(dataset, loaded, operation, keyIndex) {
  dataset.rows = dataset.rows.filter((cells) => !loaded.keys.has(cells[keyIndex] ?? ""));
  for (const key of loaded.keys) if (dataset.keys.delete(key)) dataset.rowCount--;
  if (operation === "Delete") return dataset;
  for (const key of loaded.keys) dataset.keys.add(key);
  dataset.rowCount += loaded.rowCount;
  dataset.rows = [...dataset.rows, ...loaded.rows].slice(0, SAMPLE_ROWS_MAX);
  return dataset;
}
