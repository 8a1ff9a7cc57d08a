// Sending the upload form in batches, with progress. The page stays, so a refusal costs none of the chosen files.
import { chosenFiles, readPage, withFiles } from "./drop";
import { markInvalid } from "./place";

const batchFiles = 25;
const batchBytes = 1 << 19;

export function enhanceUpload(): void {
  const form = document.querySelector<HTMLFormElement>("form#upload");
  form?.addEventListener("submit", async (event) => {
    if (event.defaultPrevented) return;
    event.preventDefault();
    const controls = form.querySelector("fieldset");
    if (!controls) return;
    const bodies = batches(form);
    const warn = (leaving: Event) => leaving.preventDefault();
    addEventListener("beforeunload", warn);
    controls.disabled = true;
    const page = await send(form, bodies);
    controls.disabled = false;
    removeEventListener("beforeunload", warn);
    conclude(form, page);
  });
}

/** A file over the server's limit is sent by name alone, so that the receipt can list it. */
function batches(form: HTMLFormElement): FormData[] {
  const isTooLarge = (file: File) => file.size > Number(form.dataset.largest);
  const groups: File[][] = [];
  let bytes = Infinity;
  for (const file of chosenFiles(form).filter((file) => !isTooLarge(file))) {
    bytes += file.size;
    if (bytes > Math.min(batchBytes, Number(form.dataset.largest)) || groups.at(-1)?.length === batchFiles) {
      groups.push([]);
      bytes = file.size;
    }
    groups.at(-1)?.push(file);
  }
  const bodies = (groups.length > 0 ? groups : [[]]).map((group) => withFiles(form, group));
  for (const body of bodies.slice(0, -1)) body.delete("text");
  for (const file of chosenFiles(form).filter(isTooLarge)) bodies[0]?.append("oversize", file.name);
  return bodies;
}

/** Each batch carries the receipt so far, and the server adds to it. The result is the last page, or why there is none. */
async function send(form: HTMLFormElement, bodies: FormData[]): Promise<Document | string> {
  const [bar, status] = [form.querySelector("progress"), form.querySelector("output")];
  const count = (body: FormData) => body.getAll("file").length;
  const total = bodies.reduce((sum, body) => sum + count(body), 0);
  let [sent, earlier] = [0, ""];
  let page: Document | string = "";
  for (const body of bodies) {
    if (bar) Object.assign(bar, { hidden: false, max: Math.max(total, 1), value: sent });
    status?.replaceChildren(total > 1 ? `Sent ${sent} of ${total} files…` : "Sending…");
    const stopped = (why: string) => `${why} ${sent} of ${total} files were sent. Press Upload to go on: nothing is stored twice.`;
    body.set("earlier", earlier);
    try {
      const reply = await fetch(form.action, { method: "POST", body });
      page = await readPage(reply);
      earlier = page.querySelector<HTMLElement>("#receipts")?.dataset.receipt ?? "";
      if (!page.querySelector("#outcome")) page = stopped(page.querySelector("main p")?.textContent ?? `The server answered ${reply.status} ${reply.statusText}.`);
    } catch {
      page = stopped("The server did not answer, or a file changed after it was chosen.");
    }
    if (typeof page === "string" || !earlier) break;
    sent += count(body);
  }
  if (bar) bar.hidden = true;
  status?.replaceChildren();
  return page;
}

function conclude(form: HTMLFormElement, page: Document | string): void {
  const outcome = document.querySelector<HTMLElement>("#outcome");
  if (typeof page === "string") {
    outcome?.replaceChildren(Object.assign(document.createElement("p"), { className: "notice failed", role: "alert", textContent: page }));
    outcome?.focus();
    return;
  }
  outcome?.replaceChildren(...(page.querySelector("#outcome")?.childNodes ?? []));
  outcome?.focus();
  const field = outcome?.querySelector<HTMLElement>("#problem")?.dataset.field;
  if (field) markInvalid(field);
  if (!outcome?.querySelector("#receipts")) return;
  // The server's form says what is kept for the next upload.
  for (const control of form.querySelectorAll<HTMLInputElement>("input[name], textarea")) {
    const fresh = page.querySelector<HTMLInputElement>(`#upload [name="${control.name}"]`);
    if (fresh && (control.type !== "file" || !outcome.querySelector("#problem"))) control.value = fresh.value;
  }
  document.querySelector("#preview")?.replaceChildren(...(page.querySelector("#preview")?.childNodes ?? []));
}
