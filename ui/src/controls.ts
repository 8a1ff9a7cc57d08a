// Small conveniences for forms and buttons. Every page works without them.
import { rememberPlace } from "./place";

export function enhanceControls(): void {
  for (const form of document.querySelectorAll<HTMLFormElement>("form[data-live]")) applyOnChange(form);
  for (const form of document.querySelectorAll<HTMLFormElement>("form[data-live], form[method=get][autocomplete=off]")) followTheAddress(form);
  for (const button of document.querySelectorAll<HTMLButtonElement>("button[data-copy]")) copyOnClick(button);
  for (const form of document.querySelectorAll<HTMLFormElement>("form[data-confirm]")) {
    form.addEventListener("submit", (event) => confirm(form.dataset.confirm) || event.preventDefault());
  }
  for (const group of document.querySelectorAll<HTMLElement>("[data-most]")) limitChoices(group);
  for (const box of document.querySelectorAll<HTMLInputElement>("[data-tick-all]")) tickAll(box);
  for (const box of document.querySelectorAll<HTMLInputElement>(".tick input")) box.addEventListener("change", countTicked);
  // The newest versions are at the right of a heat map.
  for (const box of document.querySelectorAll("[data-scroll-end]")) box.scrollLeft = box.scrollWidth;
  for (const table of document.querySelectorAll<HTMLTableElement>(".heat.steps")) linkCells(table);
  // A reload then asks for the list, and does not send the form again.
  const settled = document.querySelector<HTMLElement>("[data-address]")?.dataset.address;
  if (settled) history.replaceState(null, "", settled);
}

/** After Back, browsers show a form as it was left, which is not what the page below it shows. */
function followTheAddress(form: HTMLFormElement): void {
  form.autocomplete = "off";
  addEventListener("pageshow", ({ persisted }) => persisted && form.reset());
}

/** Keyboard users step through a list's options with the arrows, so those changes wait for Enter or the button. */
function applyOnChange(form: HTMLFormElement): void {
  let byKeyboard = false;
  let changed: Element | null = null;
  form.addEventListener("pointerdown", () => (byKeyboard = false));
  form.addEventListener("keydown", (event) => {
    byKeyboard = true;
    if (event.key !== "Enter" || !(event.target instanceof HTMLSelectElement) || !form.classList.contains("pending")) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("formdata", ({ formData }) => {
    // Empty fields would only clutter the address. An empty label asks for its absence.
    for (const [name, value] of [...formData]) if (value === "" && !name.startsWith("label.")) formData.delete(name);
  });
  form.addEventListener("input", () => form.classList.add("pending"));
  form.addEventListener("reset", () => form.classList.remove("pending"));
  form.addEventListener("change", ({ target }) => {
    const ticked = target instanceof HTMLInputElement && target.type === "checkbox";
    const typed = target instanceof HTMLInputElement && !ticked && target.type !== "radio";
    if (typed || (byKeyboard && !ticked)) return;
    changed = target as Element;
    form.requestSubmit();
    changed = null;
  });
  form.addEventListener("submit", () => rememberPlace(changed ?? document.activeElement));
}

function limitChoices(group: HTMLElement): void {
  const boxes = [...group.querySelectorAll("input")];
  const limit = (isTicked: (box: HTMLInputElement) => boolean) => {
    const full = boxes.filter(isTicked).length >= Number(group.dataset.most);
    for (const box of boxes) box.disabled = full && !isTicked(box);
  };
  group.addEventListener("change", () => limit((box) => box.checked));
  group.closest("form")?.addEventListener("reset", () => limit((box) => box.defaultChecked));
  limit((box) => box.checked);
}

/** A large heat map is sent with links in its headings alone, so a cell follows its column's. */
function linkCells(table: HTMLTableElement): void {
  table.addEventListener("click", (event) => {
    if (!(event.target instanceof HTMLTableCellElement) || event.target.localName !== "td") return;
    const { ctrlKey, metaKey, shiftKey } = event;
    table.rows[0]?.cells[event.target.cellIndex]?.querySelector("a")?.dispatchEvent(new MouseEvent("click", { ctrlKey, metaKey, shiftKey }));
  });
}

/** Ticking a run says which runs the form above the list is for. */
function countTicked(): void {
  const ticked = document.querySelectorAll("td.tick :checked").length;
  document.querySelector("#mend summary b")?.replaceChildren(ticked > 0 ? `${ticked} ticked` : "");
  document.querySelector<HTMLInputElement>("#mend [value=ticked]")?.click();
}

/** data-tick-all is the name of the boxes that follow this one. */
function tickAll(all: HTMLInputElement): void {
  all.addEventListener("change", () => {
    for (const box of document.getElementsByName(all.dataset.tickAll ?? "")) (box as HTMLInputElement).checked = all.checked;
  });
}

/** data-copy is "#id" for an element's text, or the address of a text to fetch. */
function copyOnClick(button: HTMLButtonElement): void {
  const source = button.dataset.copy ?? "";
  const label = button.textContent;
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", async () => {
    try {
      await copy(source.startsWith("#") ? (document.querySelector(source)?.textContent ?? "") : await fetchText(source));
      button.textContent = "Copied";
    } catch {
      if (source.startsWith("#")) button.textContent = "Select and copy it";
      else location.assign(source);
    }
    setTimeout(() => (button.textContent = label), 2000);
  });
}

async function fetchText(address: string): Promise<string> {
  const reply = await fetch(address);
  if (!reply.ok || reply.redirected) throw new Error(reply.statusText);
  return reply.text();
}

/** The clipboard API is missing over plain HTTP, which is common inside a cluster. */
async function copy(text: string): Promise<void> {
  if (window.isSecureContext) return navigator.clipboard.writeText(text);
  const focused = document.activeElement;
  const area = Object.assign(document.createElement("textarea"), { value: text, className: "unseen" });
  document.body.append(area);
  area.select();
  const copied = document.execCommand("copy");
  area.remove();
  if (focused instanceof HTMLElement) focused.focus();
  if (!copied) throw new Error("the browser refused to copy");
}
