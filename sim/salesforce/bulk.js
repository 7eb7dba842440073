// Bulk API 2.0: ingest and query jobs.

import { gzipSync } from "node:zlib";
import { CsvReader, writeCsv } from "./csv.js";
import { NUMBER_TYPES } from "./schema.js";
import { column, isLive, selectRows } from "./select.js";
import { parseSoql } from "./soql.js";
import { notFound, readBody, refuse, route } from "./wire.js";

/** @typedef {import("../common/http.js").Request} Request */
/** @typedef {import("./org.js").Org} Org */
/** @typedef {import("./table.js").Table} Table */

/**
 * @typedef {object} Job
 * @property {Record<string, any>} info What a status call returns.
 * @property {number} polls
 * @property {string} [version]
 * @property {string} [upload]
 * @property {Record<string, unknown[][]>} results Tables that start with their header row.
 */

const UPLOAD_BYTES_MAX = (150_000_000 * 3) / 4; // The limit applies after base64.
const BATCH_ROWS = 10_000;
const OPERATIONS = ["insert", "update", "upsert", "delete", "hardDelete"];

/** @param {string} message */
const invalidJob = (message) => refuse(400, "INVALIDJOB", message);

export class BulkJobs {
  /** @type {Map<string, Job>} */
  jobs = new Map();

  /** @param {Org} org */
  constructor(org) {
    this.org = org;
  }

  routes() {
    return [
      route("POST /jobs/ingest", "bulk.create", (r) => this.#createIngest(r)),
      route("PUT /jobs/ingest/:id/batches", "bulk.upload", (r) => this.#upload(r)),
      route("PATCH /jobs/:type/:id", "bulk.close", (r) => this.#close(r)),
      route("GET /jobs/:type/:id", "bulk.status", (r) => this.#status(r)),
      route("GET /jobs/ingest/:id/:set", "bulk.results", (r) => this.#ingestResults(r)),
      route("POST /jobs/query", "bulk.query", (r) => this.#createQuery(r)),
      route("GET /jobs/query/:id/results", "bulk.page", (r) => this.#queryPage(r)),
    ];
  }

  /** @param {Request} request */
  #job(request) {
    const job = this.jobs.get(request.params.id ?? "");
    if (!job) throw notFound();
    return job;
  }

  /** @param {Request} request */
  #createIngest(request) {
    const { object, operation, externalIdFieldName, lineEnding = "LF" } = readBody(request);
    const table = this.org.table(object);
    if (!OPERATIONS.includes(operation)) throw invalidJob(`Invalid operation: ${operation}`);
    if (operation === "upsert" && !table.findField(externalIdFieldName ?? "")?.idLookup) {
      throw invalidJob(`InvalidJob : External ID was blank or not indexed for ${table.name}`);
    }
    const id = this.org.newId("750");
    const contentUrl = `services/data/${request.params.version}/jobs/ingest/${id}/batches`;
    const counts = { numberRecordsProcessed: 0, numberRecordsFailed: 0 };
    const info = {
      id,
      object: table.name,
      operation,
      externalIdFieldName,
      lineEnding,
      contentUrl,
      state: "Open",
      ...counts,
    };
    this.jobs.set(id, { info, polls: 0, results: {} });
    return { json: info };
  }

  /** @param {Request} request */
  #upload(request) {
    const job = this.#job(request);
    if (job.info.state !== "Open" || job.upload !== undefined) {
      throw refuse(
        400,
        "INVALIDJOBSTATE",
        "Found multiple contents for job, please 'Close' / 'Abort' / 'Delete' the current Job",
      );
    }
    if (request.body.length > UPLOAD_BYTES_MAX)
      throw refuse(400, "LIMIT_EXCEEDED", "Job data is over 150 MB");
    job.upload = request.body.toString();
    return { status: 201 };
  }

  /** @param {Request} request */
  #close(request) {
    const job = this.#job(request);
    const { state } = readBody(request);
    const allowed = state === "Aborted" ? ["Open", "UploadComplete", "InProgress"] : ["Open"];
    if (!allowed.includes(job.info.state) || !["Aborted", "UploadComplete"].includes(state)) {
      throw refuse(400, "INVALIDJOBSTATE", `Cannot go from ${job.info.state} to ${state}`);
    }
    job.info.state = state;
    return { json: job.info };
  }

  /**
   * A job does its work at the status call that first finds it finished.
   * @param {Request} request
   */
  #status(request) {
    const job = this.#job(request);
    if (["UploadComplete", "InProgress"].includes(job.info.state)) {
      const finished = ++job.polls > this.org.switches.pollsInProgress;
      job.info.state = finished ? "JobComplete" : "InProgress";
      if (finished && !job.version) ingest(this.org, job);
    }
    return { json: job.info };
  }

  /** @param {Request} request */
  #ingestResults(request) {
    const rows = this.#job(request).results[String(request.params.set).toLowerCase()];
    if (!rows) throw refuse(400, "INVALIDJOBSTATE", "The job has no such results yet");
    return rows.length === 1 && this.org.switches.bulkEmpty204
      ? { status: 204 }
      : csvReply(request, rows);
  }

  /** @param {Request} request */
  #createQuery(request) {
    const { org } = this;
    const { operation, query } = readBody(request);
    if (
      [...this.jobs.values()].filter((job) => job.version).length >= org.switches.bulkQueryJobsMax
    ) {
      throw refuse(400, "LIMIT_EXCEEDED", "Max bulk v2 query jobs per 24 hrs has been reached");
    }
    const statement = parseSoql(String(query));
    const table = org.table(statement.from);
    const columns = statement.select.map((item) =>
      typeof item === "string" ? column(org, table, item) : undefined,
    );
    const plain = columns.flatMap((c) =>
      c && !["address", "base64"].includes(c.field.type) ? [c] : [],
    );
    if (plain.length === 0 || plain.length < columns.length || statement.offset !== undefined) {
      throw refuse(
        400,
        "API_ERROR",
        "Selecting compound data, subqueries, aggregates or OFFSET is not supported in Bulk Query",
      );
    }
    const rows = selectRows(
      org,
      table,
      statement,
      operation === "queryAll" ? () => true : isLive,
    ).map((row) =>
      plain.map(({ field, read }) =>
        field.type === "datetime" ? read(row)?.replace("+0000", "Z") : read(row),
      ),
    );
    const id = org.newId("750");
    const info = {
      id,
      object: table.name,
      operation,
      state: "UploadComplete",
      numberRecordsProcessed: rows.length,
    };
    const results = { query: [plain.map(({ name }) => name), ...rows] };
    this.jobs.set(id, { info, polls: 0, version: request.params.version, results });
    return { json: info };
  }

  /** @param {Request} request */
  #queryPage(request) {
    const { info, version, results } = this.#job(request);
    if (version !== request.params.version)
      throw refuse(409, "API_ERROR", `Use API ${version} for this job`);
    if (info.state !== "JobComplete")
      throw refuse(400, "INVALIDJOBSTATE", "The job is not complete");
    const all = results.query ?? [];
    const start = Number(
      Buffer.from(request.query.get("locator") ?? "", "base64url").toString() || 1,
    );
    const size = Math.min(
      Number(request.query.get("maxRecords") ?? Infinity),
      this.org.switches.bulkPageSize,
    );
    const rows = all.slice(start, start + size);
    const next =
      start + size < all.length ? Buffer.from(String(start + size)).toString("base64url") : "null";
    const headers = { "sforce-locator": next, "sforce-numberofrecords": String(rows.length) };
    return csvReply(request, [all[0] ?? [], ...rows], headers);
  }
}

/**
 * @param {Request} request
 * @param {unknown[][]} rows
 * @param {Record<string, string>} [extraHeaders]
 */
function csvReply(request, rows, extraHeaders) {
  const headers = { "Content-Type": "text/csv", ...extraHeaders };
  if (!request.headers["accept-encoding"]?.includes("gzip"))
    return { headers, body: writeCsv(rows) };
  return { headers: { ...headers, "Content-Encoding": "gzip" }, body: gzipSync(writeCsv(rows)) };
}

/**
 * Why the upload as a whole cannot be read, if it cannot.
 * @param {Table} table
 * @param {Job} job
 * @param {string[]} header
 */
function uploadProblem(table, { info, upload = "" }, header) {
  const endsInCrlf = /^[^\n]*\r\n/.test(upload);
  if (endsInCrlf !== (info.lineEnding === "CRLF")) {
    return `ClientInputError : LineEnding is invalid on user data. Current LineEnding setting is ${info.lineEnding}`;
  }
  const unknown = header.find((name) =>
    name.includes(".") ? !table.findRelationship(name.split(".")[0] ?? "") : !table.findField(name),
  );
  if (unknown !== undefined) return `InvalidBatch : Field name not found : ${unknown}`;
  if (/delete/i.test(info.operation) && header.join().toLowerCase() !== "id") {
    return "InvalidBatch : The 'delete' batch must contain only 'Id'";
  }
  return undefined;
}

/**
 * An empty cell leaves its field alone, and `#N/A` clears it.
 * @param {string[]} header
 * @param {string[]} cells
 */
function inputOf(header, cells) {
  /** @type {import("./table.js").Row} */
  const input = {};
  header.forEach((path, i) => {
    if (!cells[i]) return;
    const [name = "", parentKey] = path.split(".");
    const value = cells[i] === "#N/A" ? null : cells[i];
    input[name] = parentKey ? { [parentKey]: value } : value;
  });
  return input;
}

/**
 * @param {Org} org
 * @param {Job} job
 */
function ingest(org, job) {
  const { info } = job;
  const table = org.table(info.object);
  /** @type {string[][]} */
  const rows = [];
  const reader = new CsvReader(
    (cells, line) => rows.push(cells ?? [line]),
    info.lineEnding === "CRLF" ? "\r\n" : "\n",
  );
  reader.push(job.upload ?? "");
  reader.end();
  const header = rows.shift() ?? [];
  const problem = uploadProblem(table, job, header);
  const unprocessed = rows.splice(problem ? 0 : (org.switches.bulkFailsAfter ?? rows.length));
  if (problem || unprocessed.length > 0) {
    Object.assign(info, {
      state: "Failed",
      errorMessage: problem ?? "InternalServerError : the job was cut short",
    });
  }
  rows.splice(0, org.switches.bulkLosesRows);

  const { succeeded, failed } = applyRows(org, info, header, rows);
  Object.assign(info, { numberRecordsProcessed: rows.length, numberRecordsFailed: failed.length });
  job.upload = "";
  job.results = {
    successfulresults: [["sf__Id", "sf__Created", ...header], ...succeeded],
    failedresults: [["sf__Id", "sf__Error", ...header], ...failed],
    unprocessedrecords: [header, ...unprocessed],
  };
}

/**
 * Rows run last first, and whole numbers come back as `640.0`: neither order nor spelling is kept.
 * @param {Org} org
 * @param {Job["info"]} info
 * @param {string[]} header
 * @param {string[][]} rows
 */
function applyRows(org, info, header, rows) {
  const table = org.table(info.object);
  const operation = info.operation === "hardDelete" ? "delete" : info.operation;
  const key = operation === "upsert" ? table.field(info.externalIdFieldName) : undefined;
  const isDecimal = header.map((name) =>
    NUMBER_TYPES.slice(2).includes(table.findField(name)?.type ?? ""),
  );
  const echo = (/** @type {string[]} */ cells) =>
    cells.map((cell, i) => (isDecimal[i] && /^\d+$/.test(cell) ? `${cell}.0` : cell));
  /** @type {unknown[][]} */
  const succeeded = [];
  const failed = rows
    .filter((cells) => cells.length !== header.length)
    .map((cells) => ["", "INVALID_ROW:the row does not fit the header: --", ...cells]);
  const sound = rows.filter((cells) => cells.length === header.length).reverse();
  for (let start = 0; start < sound.length; start += BATCH_ROWS) {
    const batch = sound.slice(start, start + BATCH_ROWS);
    const items = batch.map((cells) => ({ table, input: inputOf(header, cells) }));
    org
      .write({ api: "bulk", operation, items, key })
      .forEach(({ id, created, errors: [error] }, i) => {
        const cells = echo(batch[i] ?? []);
        if (error)
          failed.push([
            "",
            `${error.statusCode}:${error.message}:${error.fields.join(" ")} --`,
            ...cells,
          ]);
        else succeeded.push([id, created ?? operation === "insert", ...cells]);
      });
  }
  return { succeeded, failed };
}
