// A control loads a new address. The page that comes is put back as this one was: scrolled, and with the focus.

interface Place {
  path: string;
  scroll: number;
  /** The focused control, by its name and value, or a link by its text. */
  focus?: string;
}

const key = "benchline-place";
const focusable = "input:not([type=hidden]), select, button, a, .chart";

function describe(control: Element): string {
  if (control instanceof HTMLInputElement) return `input ${control.name} ${control.type === "checkbox" ? control.value : ""}`;
  if (control instanceof HTMLSelectElement) return `select ${control.form?.getAttribute("id") ?? ""} ${control.name}`;
  if (control.matches(".chart")) return "chart";
  return `${control.localName} ${control.closest("form")?.id ?? ""} ${control.textContent}`;
}

export function rememberPlace(control: Element | null = document.activeElement): void {
  const place: Place = { path: location.pathname, scroll: scrollY };
  if (control?.matches(focusable)) place.focus = describe(control);
  swapPlace(place);
}

/** Stores a place and returns the one before. A browser that blocks cookies blocks storage too. */
function swapPlace(place: Place | null): Place | null {
  try {
    const before = JSON.parse(sessionStorage.getItem(key) ?? "null") as Place | null;
    sessionStorage.setItem(key, JSON.stringify(place));
    return before;
  } catch {
    return null;
  }
}

export function keepPlace(): void {
  document.addEventListener("click", ({ target }) => {
    const link = target instanceof Element && target.closest("a[data-stay], .segments a, .heat tbody th a");
    if (link) rememberPlace(link);
  });
  const place = swapPlace(null);
  const field = document.querySelector<HTMLElement>("#problem")?.dataset.field;
  if (field) markInvalid(field);
  else if (place?.path === location.pathname && !document.querySelector("#problem")) {
    [...document.querySelectorAll<HTMLElement>(`main :is(${focusable})`)].find((control) => describe(control) === place.focus)?.focus({ preventScroll: true });
    scrollTo(0, place.scroll);
  }
}

/** Points out the control that #problem speaks of. */
export function markInvalid(name: string): void {
  const control = [...document.getElementsByName(name)].find((named) => !named.matches("[type=hidden]"));
  control?.setAttribute("aria-invalid", "true");
  control?.setAttribute("aria-describedby", "problem");
  control?.addEventListener("input", () => control.removeAttribute("aria-invalid"), { once: true });
  control?.closest("details")?.setAttribute("open", "");
  control?.focus();
}
