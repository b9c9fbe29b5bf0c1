// Asking the server, and telling the researcher when that fails. Paths are relative to the token.

import { fill, find, html } from "./elements.js";

const PATIENCE_MS = 60_000;

/** The server answered, and did not do it. After any other error, nobody knows. */
export class Refusal extends Error {}

/** GET a path's JSON, or POST `body` to it. */
export async function ask(path, body) {
  const post = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  let response;
  try {
    response = await fetch(path, { ...post, signal: AbortSignal.timeout(PATIENCE_MS) });
  } catch {
    throw new Error("The server does not answer. Is 'relgaze review' still running?");
  }
  if (response.ok) return response.json();
  if ([409, 422].includes(response.status)) throw new Refusal((await response.json()).error);
  if (response.status === 403) throw new Refusal("This address is out of date. Open the one that 'relgaze review' printed last.");
  throw new Error(`The server failed (${response.status}). Its terminal says why.`);
}

/** It stays until it is dismissed, whatever succeeds meanwhile. */
export function showFailure(message) {
  const list = find("#failure ul");
  if (list.lastChild?.textContent !== message) list.append(html("li", {}, message));
  find("#failure").hidden = false;
}

export function dismissFailures() {
  fill(find("#failure ul"));
  find("#failure").hidden = true;
}
