export const OFFLINE = "Rowcall cannot be reached.";

/** The cause in a failed reply, which is a problem document or an error page. */
export function problemIn(status, contentType, body) {
  const cause = contentType?.includes("json")
    ? JSON.parse(body).detail
    : new DOMParser().parseFromString(body, "text/html").querySelector("[data-problem]")?.textContent;
  return cause ?? `The server answered with error ${status}.`;
}
