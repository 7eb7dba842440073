// CRM Analytics' External Data API: a header record, numbered parts, then the signal to process.

import { setTimeout as sleep } from "node:timers/promises";
import { loadDataset } from "./dataset.js";
import { getRecord } from "./reads.js";
import { DAY_MS, notFound, readBody, refuse, route, widenId } from "./wire.js";
import { writeOne } from "./writes.js";

/** @typedef {import("../common/http.js").Request} Request */
/** @typedef {import("./table.js").Row} Row */

/**
 * @typedef {object} Upload
 * @property {string} id
 * @property {Map<number, Buffer>} parts
 * @property {number} polls
 * @property {Promise<Row>} [outcome] The header's final Status and StatusMessage.
 */

const HEADER = "InsightsExternalData";
const PART_CHARACTERS_MAX = 10_000_000;
const STATUS_WAIT_MS = 1000;

export class Analytics {
  /** @type {Map<string, import("./dataset.js").Dataset>} */
  datasets = new Map();
  /** @type {Map<string, Upload>} */
  #uploads = new Map();

  /** @param {import("./org.js").Org} org */
  constructor(org) {
    this.org = org;
    this.headers = org.table(HEADER);
  }

  routes() {
    return [
      route(`POST /sobjects/${HEADER}`, "dataset.header", (r) => this.#open(r)),
      route(`POST /sobjects/${HEADER}Part`, "dataset.part", (r) => this.#addPart(r)),
      route(`PATCH /sobjects/${HEADER}/:id`, "dataset.process", (r) => this.#process(r)),
      route(`GET /sobjects/${HEADER}/:id`, "dataset.status", (r) => this.#status(r)),
    ];
  }

  /** @param {string} alias */
  #isOverLimit(alias) {
    const since = this.org.now() - DAY_MS;
    const recent = [...this.headers.rows.values()].filter(
      (row) =>
        row.EdgemartAlias === alias &&
        row.Action === "Process" &&
        Date.parse(row.CreatedDate) > since,
    );
    return recent.length >= this.org.switches.datasetJobsMax;
  }

  /** @param {Request} request */
  #open(request) {
    const input = readBody(request);
    if (this.org.switches.datasetRefusal === "400" && this.#isOverLimit(input.EdgemartAlias)) {
      throw refuse(
        400,
        "LIMIT_EXCEEDED",
        "Maximum number of external data jobs per dataset in 24 hours reached",
      );
    }
    const json = writeOne(this.org, "insert", this.headers, input);
    this.org.seed(this.headers, { Id: json.id, Status: "New" });
    this.#uploads.set(json.id, { id: json.id, parts: new Map(), polls: 0 });
    return { status: 201, json };
  }

  /** @param {unknown} id */
  #editable(id) {
    const upload = this.#uploads.get(widenId(id) ?? "");
    if (!upload) throw notFound();
    if (upload.outcome)
      throw refuse(400, "FIELD_INTEGRITY_EXCEPTION", "The upload cannot be edited after Process");
    return upload;
  }

  /** @param {Request} request */
  #addPart(request) {
    const { DataFile = "", ...input } = readBody(request);
    const { parts } = this.#editable(input.InsightsExternalDataId);
    if (DataFile.length > PART_CHARACTERS_MAX)
      throw refuse(400, "LIMIT_EXCEEDED", "A part must be smaller than 10 MB");
    if (parts.has(input.PartNumber))
      throw refuse(400, "DUPLICATE_VALUE", `Part ${input.PartNumber} already exists`);
    const table = this.org.table(`${HEADER}Part`);
    const json = writeOne(this.org, "insert", table, {
      ...input,
      DataFile: DataFile && "(stored)",
    });
    parts.set(input.PartNumber, Buffer.from(DataFile, "base64"));
    return { status: 201, json };
  }

  /** @param {Request} request */
  #process(request) {
    const upload = this.#editable(request.params.id);
    const input = readBody(request);
    const overLimit = this.#isOverLimit(this.headers.live(upload.id)?.EdgemartAlias);
    writeOne(this.org, "update", this.headers, { ...input, Id: upload.id });
    if (input.Action !== "Process") return { status: 204 };
    this.org.seed(this.headers, { Id: upload.id, Status: "Queued" });
    upload.outcome = this.#load(upload, overLimit).catch((error) => ({
      Status: "Failed",
      StatusMessage: error.message,
    }));
    return { status: 204 };
  }

  /**
   * @param {Upload} upload
   * @param {boolean} overLimit
   */
  async #load({ id, parts }, overLimit) {
    if (overLimit)
      throw new Error("Maximum number of external data jobs per dataset in 24 hours reached");
    if (this.org.switches.datasetFailure) throw new Error(this.org.switches.datasetFailure);
    const ordered = Array.from({ length: Math.max(parts.size, 1) }, (_, i) => {
      const part = parts.get(i + 1);
      if (!part) throw new Error(`Part ${i + 1} is missing`);
      return part;
    });
    parts.clear();
    const {
      EdgemartAlias: alias,
      Operation: operation,
      MetadataJson: encoded,
    } = this.headers.live(id) ?? {};
    const metadata = encoded && JSON.parse(Buffer.from(encoded, "base64").toString());
    const { dataset, rejected } = await loadDataset(
      this.datasets.get(alias),
      operation,
      metadata,
      ordered,
    );
    this.datasets.set(alias, dataset);
    if (rejected === 0) return { Status: "Completed" };
    return { Status: "CompletedWithWarnings", StatusMessage: `${rejected} rows were rejected` };
  }

  /**
   * Waits a moment for the load, so that a small upload is found finished at the first call.
   * @param {Request} request
   */
  async #status(request) {
    const upload = this.#uploads.get(widenId(request.params.id) ?? "");
    if (upload?.outcome) {
      const busy = { Status: "InProgress" };
      const held = ++upload.polls <= this.org.switches.pollsInProgress;
      const state = held
        ? busy
        : await Promise.race([upload.outcome, sleep(STATUS_WAIT_MS, busy, { ref: false })]);
      this.org.seed(this.headers, { Id: upload.id, ...state });
    }
    return getRecord(
      this.org,
      { ...request, params: { ...request.params, object: HEADER } },
      request.params.id,
    );
  }
}
