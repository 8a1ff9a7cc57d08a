// Dropping files and folders on a form, and previewing it in place so that the chosen files stay chosen.

/** The server previews ten files, and some of those sent may be of a kind that it leaves out. */
const previewedFiles = 16;

export function enhanceDropZones(): void {
  for (const zone of document.querySelectorAll<HTMLElement>(".drop")) acceptDrops(zone);
  for (const form of document.querySelectorAll<HTMLFormElement>("form[data-preview]")) previewInPlace(form);
}

/** The whole page takes a drop, since a browser would otherwise leave it to show the file. */
function acceptDrops(zone: HTMLElement): void {
  const input = zone.querySelector("input");
  if (!input) return;
  const area = document.querySelectorAll(".drop").length > 1 ? zone : document.documentElement;
  area.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.add("over");
  });
  area.addEventListener("dragleave", () => zone.classList.remove("over"));
  area.addEventListener("drop", async (event) => {
    zone.classList.remove("over");
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    // Items must be taken out before the event ends.
    const dropped = [...event.dataTransfer.items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
    zone.setAttribute("aria-busy", "true");
    try {
      const found = await Promise.all(dropped.map(({ entry, file }) => (entry?.isDirectory ? filesIn(entry) : (file ?? []))));
      choose(input, found.flat());
    } catch (error) {
      say(input, `Nothing was chosen: the browser could not read the folder (${error}).`);
    }
    zone.removeAttribute("aria-busy");
  });
  const folder = input.form?.querySelector<HTMLInputElement>("[webkitdirectory]");
  folder?.addEventListener("change", () => {
    const visible = [...(folder.files ?? [])].filter((file) => !file.webkitRelativePath.includes("/."));
    choose(input, visible.map((file) => new File([file], file.webkitRelativePath)));
    folder.value = "";
  });
}

/** Each file is named by its path. A folder comes in several reads. */
async function filesIn(entry: FileSystemEntry): Promise<File[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [new File([file], entry.fullPath.slice(1))];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: File[][] = [];
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (entries.length === 0) return found.flat();
    found.push(...(await Promise.all(entries.filter(({ name }) => !name.startsWith(".")).map(filesIn))));
  }
}

/** Files are sent in the order of their names, since a run that states no time gets that of its upload. */
function choose(input: HTMLInputElement, files: File[]): void {
  const chosen = new DataTransfer();
  const order = new Intl.Collator("en", { numeric: true });
  for (const file of files.sort((a, b) => order.compare(a.name, b.name)).slice(0, input.multiple ? undefined : 1)) chosen.items.add(file);
  input.files = chosen.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
  say(input, files.length === 0 ? "That folder holds no files." : "");
}

function say(input: HTMLInputElement, text: string): void {
  input.form?.querySelector("output")?.replaceChildren(text);
}

/** The form as it would be sent, but with these in place of the chosen files. */
export function withFiles(form: HTMLFormElement, files: File[]): FormData {
  const body = new FormData(form);
  body.delete("file");
  for (const file of files) body.append("file", file);
  return body;
}

export function chosenFiles(form: HTMLFormElement): File[] {
  return [...(form.querySelector<HTMLInputElement>("[name=file]")?.files ?? [])];
}

export async function readPage(reply: Response): Promise<Document> {
  return new DOMParser().parseFromString(await reply.text(), "text/html");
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
      const files = chosenFiles(form);
      const body = withFiles(form, files.slice(0, previewedFiles));
      body.set("unsent", String(Math.max(files.length - previewedFiles, 0)));
      const reply = await fetch(form.dataset.preview ?? "", { method: "POST", body, signal });
      const page = await readPage(reply);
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
    pending?.abort();
    document.querySelector("#preview")?.removeAttribute("aria-busy");
    if (!event.submitter?.hasAttribute("data-previews")) return;
    event.preventDefault();
    void refresh();
  });
}
