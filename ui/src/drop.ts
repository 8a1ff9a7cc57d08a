// Dropping files on a form, and previewing it in place so that the chosen files stay chosen.

export function enhanceDropZones(): void {
  for (const zone of document.querySelectorAll<HTMLElement>(".drop")) acceptDrops(zone);
  for (const form of document.querySelectorAll<HTMLFormElement>("form[data-preview]")) previewInPlace(form);
}

function acceptDrops(zone: HTMLElement): void {
  const input = zone.querySelector("input");
  const form = input?.form;
  if (!input || !form) return;
  form.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.add("over");
  });
  form.addEventListener("dragleave", () => zone.classList.remove("over"));
  form.addEventListener("drop", (event) => {
    zone.classList.remove("over");
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    input.files = event.dataTransfer.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  });
}

/** data-preview is the address that answers with the page, whose #preview replaces this one's. */
function previewInPlace(form: HTMLFormElement): void {
  let pending: AbortController | undefined;
  let timer = 0;

  const refresh = async () => {
    const shown = document.querySelector("#preview");
    clearTimeout(timer);
    pending?.abort();
    const { signal } = (pending = new AbortController());
    shown?.setAttribute("aria-busy", "true");
    try {
      const reply = await fetch(form.dataset.preview ?? "", { method: "POST", body: new FormData(form), signal });
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      const fresh = page.querySelector("#preview") ?? page.querySelector("main");
      shown?.replaceChildren(...(fresh?.childNodes ?? [`No preview: the server answered ${reply.status}.`]));
    } catch {
      if (signal.aborted) return;
      shown?.replaceChildren("No preview: the server did not answer. Check the connection and try again.");
    }
    shown?.removeAttribute("aria-busy");
  };

  // Trying a module compiles it, which is too dear for every keystroke.
  for (const type of form.hasAttribute("data-on-request") ? [] : ["input", "change"]) {
    form.addEventListener(type, () => {
      clearTimeout(timer);
      timer = setTimeout(refresh, 400);
    });
  }
  form.addEventListener("submit", (event) => {
    clearTimeout(timer);
    if (!event.submitter?.hasAttribute("data-previews")) return;
    event.preventDefault();
    void refresh();
  });
}
