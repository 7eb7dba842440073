// errors.js: Reltio's error body, as an exception that ends a request or one record of it.

import { Refusal } from "../common/http.js";

/** The `errorCode` values that the simulator gives. */
export const CODE = {
  notFound: 101,
  unknownType: 119,
  tooManyRecords: 145,
  badRequest: 150,
  forbidden: 804,
  contention: 2008,
};

export class ReltioError extends Refusal {
  /**
   * @param {number} status the HTTP status, where the error ends a whole request
   * @param {number} code
   * @param {string} message
   */
  constructor(status, code, message) {
    const json = {
      severity: "Error",
      errorCode: code,
      errorMessage: message,
      errorDetailMessage: message,
    };
    super({ status, json });
    this.body = json;
  }
}

/** @param {string} what */
export const notFound = (what) =>
  new ReltioError(404, CODE.notFound, `Object with id=${what} not found`);

/** @param {string} message */
export const badRequest = (message) => new ReltioError(400, CODE.badRequest, message);
