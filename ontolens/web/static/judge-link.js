// The rater's way to the server: every request stays under the study's address, and carries its token.

import { Refusal, address, request } from "./base.js";

const PATIENCE_MS = 20000;
const RETRY_MS = 1000;
const token = new URLSearchParams(location.search).get("token");

export const pause = () => new Promise((resolve) => setTimeout(resolve, RETRY_MS));

export function ask(path, json) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  return request(address(`${location.pathname}/${path}`, { token }), { json, signal });
}

export const reason = (error) => (error instanceof Refusal && error.status ? error.message : "The server does not answer.");
