// gate.js: what stands before every call: tokens, scopes and the three rate limits.

import { randomUUID } from "node:crypto";
import { Refusal, bearerToken, readForm } from "../common/http.js";
import { HubSpotError } from "./errors.js";

/**
 * @typedef {import("../common/http.js").Request} Request
 * @typedef {import("./index.js").Switches} Switches
 */

export const PRIVATE_APP_TOKEN = "sim-token";
export const OAUTH_APP = {
  client_id: "sim-client",
  client_secret: "sim-secret",
  refresh_token: "sim-refresh",
};

/** @param {string} policyName */
function rateLimited(policyName) {
  const message = `You have reached your ${policyName.toLowerCase()} limit.`;
  return new Refusal({
    status: 429,
    json: { status: "error", errorType: "RATE_LIMIT", policyName, message },
  });
}

/** Counts the calls of the last `spanMs`. */
class Window {
  /** @type {number[]} */
  #times = [];

  /**
   * Admits a call and gives the room left, or throws.
   * @param {number} limit
   * @param {number} spanMs
   * @param {string} policyName
   */
  admit(limit, spanMs, policyName) {
    const now = Date.now();
    while (this.#times[0] <= now - spanMs) this.#times.shift();
    if (this.#times.length >= limit) throw rateLimited(policyName);
    return limit - this.#times.push(now);
  }
}

export class Gate {
  /** @type {Map<string, number>} from an OAuth token to its expiry */
  accessTokens = new Map();
  refreshToken = OAUTH_APP.refresh_token;
  #calls = new Window();
  #searches = new Window();

  /** @param {Switches} switches */
  constructor(switches) {
    this.switches = switches;
  }

  /** @param {Request} request */
  grant(request) {
    const form = readForm(request);
    if (
      form.get("client_id") !== OAUTH_APP.client_id ||
      form.get("client_secret") !== OAUTH_APP.client_secret
    ) {
      return {
        status: 400,
        json: { error: "invalid_client", error_description: "missing or invalid client secret" },
      };
    }
    if (
      form.get("grant_type") !== "refresh_token" ||
      form.get("refresh_token") !== this.refreshToken
    ) {
      return {
        status: 400,
        json: { error: "invalid_grant", error_description: "missing or invalid refresh token" },
      };
    }
    const { rotateRefreshTokens, tokenSeconds } = this.switches;
    if (rotateRefreshTokens) this.refreshToken = randomUUID();
    const token = randomUUID();
    this.accessTokens.set(token, Date.now() + tokenSeconds * 1000);
    return {
      json: { access_token: token, refresh_token: this.refreshToken, expires_in: tokenSeconds },
    };
  }

  /**
   * Admits a call and gives the headers of its reply, or throws.
   * @param {Request} request
   * @param {boolean} isSearch
   * @returns {Record<string, string>}
   */
  admit(request, isSearch) {
    const { switches } = this;
    const token = bearerToken(request) ?? "";
    if (token !== PRIVATE_APP_TOKEN && Date.now() >= (this.accessTokens.get(token) ?? 0)) {
      throw new HubSpotError(
        401,
        "INVALID_AUTHENTICATION",
        "Authentication credentials not found.",
      );
    }
    if (switches.forbidden.includes(request.params.type)) {
      throw new HubSpotError(
        403,
        "MISSING_SCOPES",
        "This app hasn't been granted all required scopes.",
      );
    }
    if (switches.dailyUsed >= switches.dailyLimit) throw rateLimited("DAILY");
    const remaining = isSearch
      ? this.#searches.admit(switches.searchesPerSecond, 1000, "SECONDLY")
      : this.#calls.admit(switches.windowLimit, switches.windowMs, "TEN_SECONDLY_ROLLING");
    switches.dailyUsed++;
    if (isSearch) return {};
    return {
      "X-HubSpot-RateLimit-Max": String(switches.windowLimit),
      "X-HubSpot-RateLimit-Remaining": String(remaining),
      "X-HubSpot-RateLimit-Interval-Milliseconds": String(switches.windowMs),
      ...(token === PRIVATE_APP_TOKEN && {
        "X-HubSpot-RateLimit-Daily": String(switches.dailyLimit),
        "X-HubSpot-RateLimit-Daily-Remaining": String(switches.dailyLimit - switches.dailyUsed),
      }),
    };
  }
}
