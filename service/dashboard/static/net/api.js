// Calls to the REST API. URLs are relative, so the dashboard works under any prefix that a proxy gives it.

const TOKEN_KEY = "muster.token";

export class ApiError extends Error {
  /** @param {number} code The HTTP status, or 0 if there was no answer. @param {string} message */
  constructor(code, message, field = "", description = message) {
    super(message);
    this.code = code;
    this.field = field;
    this.description = description;
  }
}

/** Raises "needed" whenever the server asks for a token. */
export const tokens = new EventTarget();

export function token() {
  return sessionStorage.getItem(TOKEN_KEY) ?? "";
}

/** It is kept only until the tab closes. @param {string} text */
export function setToken(text) {
  sessionStorage.setItem(TOKEN_KEY, text);
}

/** The status of a failed call. Anything else that was thrown is a fault here, and goes on. @param {unknown} error */
export function codeOf(error) {
  if (error instanceof ApiError) return error.code;
  throw error;
}

/** @param {Response} response */
async function refusalOf(response) {
  const { error } = await response.json().catch(() => ({}));
  const violation = error?.details?.[0]?.fieldViolations?.[0];
  const message = error?.message ?? `The server answered ${response.status}.`;
  return new ApiError(response.status, message, violation?.field, violation?.description);
}

/** @returns {never} */
function unreachable() {
  throw new ApiError(0, "The server cannot be reached.");
}

/**
 * @param {string} method @param {string} path From /v1/. @param {object | string} [body] @param {AbortSignal} [signal]
 */
export async function request(method, path, body, signal) {
  const sent = token();
  const response = await fetch(`v1/${path}`, {
    method,
    signal,
    cache: "no-store",
    headers: sent ? { Authorization: `Bearer ${sent}` } : {},
    body: typeof body === "object" ? JSON.stringify(body) : body,
  }).catch(unreachable);
  if (response.status === 401 && sent === token()) tokens.dispatchEvent(new Event("needed"));
  if (!response.ok) throw await refusalOf(response);
  return response;
}

/**
 * @param {string} method @param {string} path @param {object | string} [body] @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function call(method, path, body, signal) {
  return (await request(method, path, body, signal)).json().catch(unreachable);
}

/** @param {string} id */
export function worldPath(id) {
  return `worlds/${encodeURIComponent(id)}`;
}

/** Makes a world under the first of `name`, `name-2`, … that is free.
 * @param {string} name @param {string} path @param {object} body
 * @returns {Promise<import("./messages.js").World>}
 */
export async function createNamed(name, path, body) {
  for (let number = 1; ; number++) {
    try {
      return await call("POST", path, { ...body, id: number === 1 ? name : `${name.slice(0, 56)}-${number}` });
    } catch (error) {
      if (codeOf(error) !== 409 || number === 100) throw error;
    }
  }
}

/** @param {number} milliseconds */
export function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
