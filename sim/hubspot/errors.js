// errors.js: HubSpot's error body, as an exception that ends a request or one record of it.

import { Refusal } from "../common/http.js";

export class HubSpotError extends Refusal {
  /**
   * @param {number} status
   * @param {string} category
   * @param {string} message
   * @param {Record<string, string[]>} [context]
   */
  constructor(status, category, message, context) {
    const json = { status: "error", category, message, context };
    super({ status, json });
    this.body = json;
  }
}

/**
 * @param {string} message
 * @param {Record<string, string[]>} [context]
 */
export const invalid = (message, context) =>
  new HubSpotError(400, "VALIDATION_ERROR", message, context);

/** @param {string[]} ids */
export const notFound = (ids) =>
  new HubSpotError(
    404,
    "OBJECT_NOT_FOUND",
    "Could not get some objects, they may be deleted or not exist.",
    { ids },
  );
