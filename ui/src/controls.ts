// Small conveniences for forms and buttons. Every page works without them.

export function enhanceControls(): void {
  for (const form of document.querySelectorAll<HTMLFormElement>("form[data-live]")) applyOnChange(form);
  for (const button of document.querySelectorAll<HTMLButtonElement>("button[data-copy]")) copyOnClick(button);
  for (const form of document.querySelectorAll<HTMLFormElement>("form[data-confirm]")) {
    form.addEventListener("submit", (event) => confirm(form.dataset.confirm) || event.preventDefault());
  }
  for (const group of document.querySelectorAll<HTMLElement>("[data-most]")) limitChoices(group);
  // The newest versions are at the right of a heat map.
  for (const box of document.querySelectorAll("[data-scroll-end]")) box.scrollLeft = box.scrollWidth;
}

/** Keyboard users step through a list's options with the arrows, so their changes wait for Enter or the button. */
function applyOnChange(form: HTMLFormElement): void {
  let byKeyboard = false;
  form.addEventListener("pointerdown", () => (byKeyboard = false));
  form.addEventListener("keydown", () => (byKeyboard = true));
  form.addEventListener("formdata", ({ formData }) => {
    // Empty fields would only clutter the address. An empty label asks for its absence.
    for (const [name, value] of [...formData]) if (value === "" && !name.startsWith("label.")) formData.delete(name);
  });
  form.addEventListener("change", (event) => {
    const typed = event.target instanceof HTMLInputElement && !["checkbox", "radio"].includes(event.target.type);
    if (!byKeyboard && !typed) form.requestSubmit();
  });
}

function limitChoices(group: HTMLElement): void {
  const boxes = [...group.querySelectorAll("input")];
  const limit = () => {
    const full = boxes.filter((box) => box.checked).length >= Number(group.dataset.most);
    for (const box of boxes) box.disabled = full && !box.checked;
  };
  group.addEventListener("change", limit);
  limit();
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
