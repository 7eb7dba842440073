// The partner SOAP API's merge call, which REST has no counterpart for.

import { RowFailure, reasonOf, refuse } from "./wire.js";
import { descend, envelope, parseXml, textElement } from "./xml.js";

/** @typedef {import("./org.js").Org} Org */
/** @typedef {import("./xml.js").Element} Element */

const REQUESTS_MAX = 200;
const DUPLICATES_MAX = 2;
const NAMESPACES =
  ' xmlns="urn:partner.soap.sforce.com" xmlns:sf="urn:fault.partner.soap.sforce.com"';
const headers = { "Content-Type": "text/xml; charset=utf-8" };

/**
 * @param {Org} org
 * @param {(token: string | undefined) => void} admit Checks the session and the quota.
 * @returns {import("../common/http.js").Route}
 */
export function mergeRoute(org, admit) {
  return {
    method: "POST",
    path: "/services/Soap/u/*",
    name: "merge",
    handle(request) {
      try {
        const root = parseXml(request.body.toString());
        const requests = descend(root, "Body", "merge")?.children;
        if (!requests || request.headers.soapaction === undefined) {
          throw refuse(500, "Client", "Expected a merge call with a SOAPAction header");
        }
        admit(descend(root, "Header", "SessionHeader", "sessionId")?.text);
        if (requests.length > REQUESTS_MAX)
          throw refuse(500, "EXCEEDED_ID_LIMIT", "record limit reached");
        const results = requests.map((item) => `<result>${mergeResult(org, item)}</result>`);
        return {
          headers,
          body: envelope(`<mergeResponse>${results.join("")}</mergeResponse>`, NAMESPACES),
        };
      } catch (error) {
        const { errorCode, message } = reasonOf(error);
        const fault =
          textElement("faultcode", `sf:${errorCode}`) +
          textElement("faultstring", `${errorCode}: ${message}`);
        return {
          status: 500,
          headers,
          body: envelope(`<soapenv:Fault>${fault}</soapenv:Fault>`, NAMESPACES),
        };
      }
    },
  };
}

/**
 * @param {Org} org
 * @param {Element} request
 */
function mergeResult(org, request) {
  try {
    const { id, merged, moved } = merge(org, request);
    /** @type {(name: string, ids: string[]) => string} */
    const each = (name, ids) => ids.map((value) => textElement(name, value)).join("");
    return `<id>${id}</id>${each("mergedRecordIds", merged)}<success>true</success>${each("updatedRelatedIds", moved)}`;
  } catch (error) {
    if (!(error instanceof RowFailure)) throw error;
    const { statusCode, message, fields } = error.detail;
    const detail =
      fields.map((name) => textElement("fields", name)).join("") + textElement("message", message);
    return `<errors>${detail}<statusCode>${statusCode}</statusCode></errors><id xsi:nil="true"/><success>false</success>`;
  }
}

/**
 * @param {Org} org
 * @param {Element} request
 */
function merge(org, request) {
  /** @type {import("./table.js").Row} */
  const input = {};
  for (const { name, text } of descend(request, "masterRecord")?.children ?? []) {
    if (name === "fieldsToNull") input[text] = null;
    else if (text || name === "Id") input[name] = text;
  }
  const table = org.table(input.type);
  delete input.type;
  if (!table.findField("MasterRecordId"))
    throw new RowFailure("INVALID_TYPE", `${table.name} cannot be merged`);
  const id = org.existing(table, input.Id).Id;
  const merged = request.children
    .filter(({ name }) => name === "recordToMergeIds")
    .map(({ text }) => org.existing(table, text).Id);
  if (merged.length === 0 || merged.length > DUPLICATES_MAX || merged.includes(id)) {
    throw new RowFailure("INVALID_ID_FIELD", "A merge takes a master and one or two other records");
  }
  const error = org.write({ api: "soap", operation: "update", items: [{ table, input }] })[0]
    ?.errors[0];
  if (error) throw new RowFailure(error.statusCode, error.message, error.fields);

  const moved = org
    .referencesTo(table)
    .flatMap(({ child, field }) =>
      [...child.rows.values()]
        .filter((row) => !row.IsDeleted && merged.includes(row[field.name]))
        .map((row) => org.seed(child, { Id: row.Id, [field.name]: id })),
    );
  for (const Id of merged) org.seed(table, { Id, IsDeleted: true, MasterRecordId: id });
  return { id, merged, moved };
}
