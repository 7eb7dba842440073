// exports.js: the export service: tasks, their manifests and the files behind expiring URLs.

import { deflateRawSync, gzipSync } from "node:zlib";
import { ReltioError, badRequest, notFound } from "./errors.js";
import { compileFilter } from "./filter.js";
import { show } from "./tenant.js";

/**
 * @typedef {object} ExportSettings
 * @property {number} exportTasks how many tasks share one export
 * @property {number} exportTasksMax how many may run at once
 * @property {number} exportPartRecords
 * @property {string[]} exportStates what successive polls answer; the last one stays
 * @property {string} exportLayout `array` or `lines`
 * @property {string} exportPacking `gzip`, `gzip-members`, `zip` or `none`, whatever the manifest says
 * @property {number} exportUrlUses downloads that the URLs of one manifest allow before they expire
 * @property {number} exportLostRecords records that a task counts but leaves out of its files
 *
 * @typedef {{states: string[], count: number, parts: Buffer[], grant: number, usesLeft: number}} Task
 */

const FINAL_STATES = ["COMPLETED", "FAILED", "CANCELED"];

/**
 * A zip archive of one deflated file.
 * @param {Buffer} content
 */
function zip(content) {
  const name = Buffer.from("part.json");
  const packed = deflateRawSync(content);
  // From "version needed" to "extra length": the fields that both headers share.
  const shared = Buffer.alloc(26);
  shared.writeUInt16LE(20, 0);
  shared.writeUInt16LE(8, 4);
  gzipSync(content).subarray(-8, -4).copy(shared, 10); // Node 18 has no CRC-32 but the one in a gzip trailer.
  shared.writeUInt32LE(packed.length, 14);
  shared.writeUInt32LE(content.length, 18);
  shared.writeUInt16LE(name.length, 22);

  const entry = Buffer.concat([Buffer.from("504b0304", "hex"), shared, name, packed]);
  const directory = Buffer.concat([
    Buffer.from("504b01021400", "hex"),
    shared,
    Buffer.alloc(14),
    name,
  ]);
  const end = Buffer.from("504b0506000000000100010000000000000000000000", "hex");
  end.writeUInt32LE(directory.length, 12);
  end.writeUInt32LE(entry.length, 16);
  return Buffer.concat([entry, directory, end]);
}

/**
 * @param {object[]} records
 * @param {ExportSettings} settings
 */
function pack(records, { exportLayout, exportPacking }) {
  const lines = records.map((record) => JSON.stringify(record));
  const content = Buffer.from(
    exportLayout === "lines" ? `${lines.join("\n")}\n` : `[${lines.join(",\n")}]`,
  );
  const half = content.length >> 1;
  switch (exportPacking) {
    case "gzip":
      return gzipSync(content);
    case "gzip-members":
      return Buffer.concat([gzipSync(content.subarray(0, half)), gzipSync(content.subarray(half))]);
    case "zip":
      return zip(content);
    default:
      return content;
  }
}

export class Exports {
  /** @type {Map<string, Task>} */
  tasks = new Map();

  /** @param {ExportSettings} settings */
  constructor(settings) {
    this.settings = settings;
  }

  /**
   * @param {import("./tenant.js").Collection} collection
   * @param {Record<string, string>} query
   * @param {any} body
   */
  start(collection, query, body) {
    const { exportTasks, exportTasksMax, exportPartRecords, exportStates, exportLostRecords } =
      this.settings;
    if (query.fileFormat !== "json")
      throw badRequest("The simulator exports only with fileFormat=json");
    const running = [...this.tasks.values()].filter(
      ({ states }) => !FINAL_STATES.includes(states[0]),
    );
    if (running.length >= exportTasksMax)
      throw new ReltioError(400, 0, "PERIODIC_TASKS_PER_TENANT_LIMIT_EXCEEDED");

    const test = compileFilter(query.filter, true);
    const records = [...collection.objects.values()]
      .filter((object) => body?.includeType?.includes(object.type) ?? true)
      .filter(
        (object) =>
          object.updatedTime >= (body?.updateTimeFilter?.since ?? 0) && test(show(object)),
      )
      .map((object) => show(object, { ovOnly: body?.ovOnly, select: query.select }));

    const share = Math.ceil(records.length / exportTasks);
    const taskIds = Array.from({ length: exportTasks }, (_, index) => {
      const own = records.slice(index * share, (index + 1) * share);
      const parts = [];
      for (let at = exportLostRecords; at < own.length; at += exportPartRecords) {
        parts.push(pack(own.slice(at, at + exportPartRecords), this.settings));
      }
      const id = `task${String(this.tasks.size + 1)}`;
      this.tasks.set(id, {
        states: [...exportStates],
        count: own.length,
        parts,
        grant: 0,
        usesLeft: 0,
      });
      return id;
    });
    return { exportType: collection.kind.toUpperCase(), status: "scheduled", taskIds };
  }

  /** @param {string} id */
  #task(id) {
    const task = this.tasks.get(id);
    if (!task) throw notFound(id);
    return task;
  }

  /** @param {string} id */
  poll(id) {
    const { states, count } = this.#task(id);
    const status = states.length > 1 ? states.shift() : states[0];
    return {
      id,
      status,
      error: status === "FAILED" ? "The export ran out of resources" : undefined,
      currentState: {
        numberOfProcessedObjects: status === "COMPLETED" ? count : 0,
        exportUrls: ["about:blank"],
      },
    };
  }

  /**
   * Each call gives fresh URLs, and ends the earlier ones.
   * @param {string} id
   * @param {string} origin
   */
  manifest(id, origin) {
    const task = this.#task(id);
    if (task.states[0] !== "COMPLETED") throw badRequest(`Task ${id} has not completed`);
    task.grant++;
    task.usesLeft = this.settings.exportUrlUses;
    const files = task.parts.map((part, index) => ({
      url: `${origin}/files/${id}/${String(index)}?signature=${String(task.grant)}`,
      fileName: `part-${String(index).padStart(5, "0")}.gz`,
      fileSize: part.length,
      fileFormat: "GZIP",
    }));
    return { files };
  }

  /**
   * @param {string} id
   * @param {number} part
   * @param {string} signature
   * @returns {Buffer | undefined} nothing once the URL has expired
   */
  download(id, part, signature) {
    const task = this.#task(id);
    return signature === String(task.grant) && task.usesLeft-- > 0 ? task.parts[part] : undefined;
  }
}
