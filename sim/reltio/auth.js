// auth.js: the token endpoint and the check of a bearer token.

import { randomBytes } from "node:crypto";
import { Refusal, basicCredentials, bearerToken, readForm } from "../common/http.js";

/** @typedef {import("../common/http.js").Request} Request */

export const CLIENT = { id: "sim-client", secret: "sim-secret" };

const REQUESTS_PER_SECOND = 10;
/** Encodes to 3,000 characters, the length that real tokens reach. */
const TOKEN_BYTES = 2250;

export class Tokens {
  #token = "";
  #expiresAt = 0;
  /** @type {number[]} */
  #askedAt = [];

  /** @param {{tokenSeconds: number}} switches */
  constructor(switches) {
    this.switches = switches;
  }

  /**
   * Asking early gives the same token with its old expiry.
   * @param {Request} request
   */
  grant(request) {
    const now = Date.now();
    this.#askedAt = this.#askedAt.filter((at) => at > now - 1000);
    if (this.#askedAt.length >= REQUESTS_PER_SECOND)
      return { status: 429, json: { error: "too_many_requests" } };
    this.#askedAt.push(now);

    const client = basicCredentials(request);
    if (client?.user !== CLIENT.id || client.password !== CLIENT.secret) {
      return {
        status: 401,
        json: { error: "invalid_client", error_description: "Bad client credentials" },
      };
    }
    if (readForm(request).get("grant_type") !== "client_credentials") {
      return { status: 400, json: { error: "unsupported_grant_type" } };
    }
    if (now >= this.#expiresAt) {
      this.#token = randomBytes(TOKEN_BYTES).toString("base64url");
      this.#expiresAt = now + this.switches.tokenSeconds * 1000;
    }
    const seconds = Math.floor((this.#expiresAt - now) / 1000);
    return { json: { access_token: this.#token, token_type: "bearer", expires_in: seconds } };
  }

  expire() {
    this.#expiresAt = 0;
  }

  /** @param {Request} request */
  check(request) {
    if (bearerToken(request) === this.#token && Date.now() < this.#expiresAt) return;
    throw new Refusal({
      status: 401,
      json: { error: "invalid_token", error_description: "Invalid access token" },
    });
  }
}
