package ui_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"benchline/internal/test/testenv"
)

// stepPatience bounds one step of a journey on a busy machine.
const stepPatience = time.Minute

type action = chromedp.Action[chromedp.Void]

// startBrowser runs $BENCHLINE_BROWSER, or a Chromium from PATH.
func startBrowser(t *testing.T) context.Context {
	path := os.Getenv("BENCHLINE_BROWSER")
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable"} {
		if found, err := exec.LookPath(name); err == nil && path == "" {
			path = found
		}
	}
	testenv.Need(t, path != "", "browser: install Chromium, or name one in BENCHLINE_BROWSER")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(stepPatience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	browser, stop := chromedp.NewContext(allocator)
	t.Cleanup(func() {
		stop()
		stopAllocator()
	})
	check(t, chromedp.Do(browser))
	return browser
}

// tab fails its test on any warning or error in the console, which is also where
// the browser reports a breach of the content security policy.
type tab struct {
	t   *testing.T
	ctx context.Context
	url string
	// expected is a status of which the console may speak.
	expected atomic.Value
}

func (b *tab) expect(status string) { b.expected.Store("status of " + status) }

func openTab(browser context.Context, t *testing.T, url string) *tab {
	ctx, closeTab := chromedp.NewContext(browser)
	b := &tab{t: t, ctx: ctx, url: url}
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if expected, ok := b.expected.Load().(string); ok && err == nil && strings.Contains(fmt.Sprint(message), expected) {
				continue
			}
			if err == nil && (message.IsException() || message.Type == "error" || message.Type == "warning") {
				t.Errorf("the console says: %s (%s)", message, message.URL)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		<-done
	})
	b.do(chromedp.EmulateViewport(1280, 1000))
	return b
}

func (b *tab) do(steps ...action) {
	b.t.Helper()
	evaluate(b, chromedp.Steps(steps...))
}

func evaluate[T any](b *tab, step chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, stepPatience)
	defer cancel()
	value, err := chromedp.Run(ctx, step)
	check(b.t, err)
	return value
}

// load does steps that lead to another page, and waits for it.
func (b *tab) load(steps ...action) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, stepPatience)
	defer cancel()
	reply, err := chromedp.RunResponse(ctx, steps...)
	check(b.t, err)
	if reply.Status != 200 {
		b.t.Fatalf("%s gave %d", reply.URL, reply.Status)
	}
}

func (b *tab) open(path string) {
	b.t.Helper()
	b.load(chromedp.Navigate(b.url + path))
}

func click(selector string) action { return chromedp.Click(chromedp.CSS(selector)) }

func keys(selector, text string) action { return chromedp.SendKeys(chromedp.CSS(selector), text) }

func (b *tab) signIn() {
	b.t.Helper()
	b.load(keys("[name=token]", adminToken), click("form .primary"))
}

// waitFor does not use chromedp.Poll, which can still hold the context of the page before.
func (b *tab) waitFor(condition string) {
	b.t.Helper()
	testenv.Eventually(b.t, condition, func() bool { return evaluate(b, chromedp.Evaluate[bool]("Boolean("+condition+")")) })
}

func (b *tab) shows(selector, text string) {
	b.t.Helper()
	b.waitFor(fmt.Sprintf(`document.querySelector(%q)?.innerText.includes(%q)`, selector, text))
}

func (b *tab) address() string {
	b.t.Helper()
	return evaluate(b, chromedp.Location())
}

// waitForCharts waits until each chart in sight has ink on its canvas, and returns how many there are.
func (b *tab) waitForCharts() int {
	b.t.Helper()
	const inSight = `[...document.querySelectorAll(".chart")].filter(c => c.checkVisibility() && c.getBoundingClientRect().top < innerHeight)`
	b.waitFor(inSight + `.every(chart => {
		const canvas = chart.querySelector("canvas");
		if (!canvas) return false;
		const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
		copy.drawImage(canvas, 0, 0);
		return copy.getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
	})`)
	return evaluate(b, chromedp.Evaluate[int](inSight+".length"))
}

type box struct{ X, Y, Width, Height float64 }

func (b *tab) box(selector string) box {
	b.t.Helper()
	return evaluate(b, chromedp.Evaluate[box](fmt.Sprintf(`{
		const {x, y, width, height} = document.querySelector(%q).getBoundingClientRect();
		({X: x, Y: y, Width: width, Height: height})
	}`, selector)))
}

// drag goes across a box between two shares of its width.
func (r box) drag(from, to float64) action {
	y, start, end := r.Y+r.Height/2, r.X+from*r.Width, r.X+to*r.Width
	return chromedp.Steps(
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, start, y),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, start, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, end, y, chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, end, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
	)
}

func (b *tab) preferDark() {
	b.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	check(b.t, err)
}

func script(format string, args ...any) action {
	return chromedp.Evaluate[chromedp.Void]("{" + fmt.Sprintf(format, args...) + "; undefined}")
}

// pick chooses from a list as a mouse does.
func pick(name, value string) action {
	return script(`const list = document.querySelector('select[name=%q]');
		list.focus({preventScroll: true});
		list.dispatchEvent(new Event("pointerdown", {bubbles: true}));
		list.value = %q;
		for (const type of ["input", "change"]) list.dispatchEvent(new Event(type, {bubbles: true}))`, name, value)
}

// back waits for the page before, which the browser may bring back without a request.
func (b *tab) back() {
	b.t.Helper()
	b.do(script(`window.left = true; addEventListener("pageshow", () => { window.left = false }); history.back()`))
	testenv.Eventually(b.t, "the page before is back", func() bool {
		there, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`!window.left && document.readyState == "complete"`))
		return err == nil && there
	})
}

// reads holds an expression to a value, without waiting.
func (b *tab) reads(expression, want string) {
	b.t.Helper()
	if got := evaluate(b, chromedp.Evaluate[string]("String("+expression+")")); got != want {
		b.t.Errorf("%s is %q, want %q, at %s", expression, got, want, b.address())
	}
}

func valueOf(name string) string {
	return fmt.Sprintf(`document.querySelector('main [name=%q]').value`, name)
}

// drop lets go of files or folders over an element.
func (b *tab) drop(selector string, paths ...string) {
	b.t.Helper()
	b.do(script(`document.querySelector(%q).scrollIntoView({block: "center"})`, selector))
	over := b.box(selector)
	for _, step := range []input.DispatchDragEventType{input.DispatchDragEventTypeDragEnter, input.DispatchDragEventTypeDragOver, input.DispatchDragEventTypeDrop} {
		data := &input.DragData{Items: []*input.DragDataItem{}, Files: paths, DragOperationsMask: 1}
		_, err := chromedp.Call(b.ctx, input.DispatchDragEvent, input.DispatchDragEventParams{Type: step, X: over.X + 10, Y: over.Y + 10, Data: data})
		check(b.t, err)
	}
}

// swipe moves a finger across a box between two shares of its width.
func (b *tab) swipe(r box, from, to float64) {
	b.t.Helper()
	touch := func(step input.DispatchTouchEventType, points ...*input.TouchPoint) {
		_, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: step, TouchPoints: append([]*input.TouchPoint{}, points...)})
		check(b.t, err)
	}
	at := func(share float64) *input.TouchPoint {
		return &input.TouchPoint{X: r.X + share*r.Width, Y: r.Y + r.Height/2}
	}
	touch(input.DispatchTouchEventTypeTouchStart, at(from))
	touch(input.DispatchTouchEventTypeTouchMove, at((from+to)/2))
	touch(input.DispatchTouchEventTypeTouchMove, at(to))
	touch(input.DispatchTouchEventTypeTouchEnd)
}

// drawnTexts returns what the page's first chart writes on its canvas.
func (b *tab) drawnTexts() []string {
	b.t.Helper()
	b.waitForCharts()
	b.do(script(`const canvas = document.querySelector(".chart canvas").getContext("2d"), write = canvas.fillText;
		window.drawn = [];
		canvas.fillText = (...text) => { drawn.push(text[0]); write.apply(canvas, text) };
		const frame = document.querySelector(".chart");
		frame.style.width = frame.clientWidth - 1 + "px"`))
	b.waitFor("drawn.length")
	return evaluate(b, chromedp.Evaluate[[]string]("drawn"))
}

// addressWith waits for a page whose address holds a text.
func (b *tab) addressWith(text string) (address string) {
	b.t.Helper()
	testenv.Eventually(b.t, "the address holds "+text, func() bool {
		address, _ = chromedp.Run(b.ctx, chromedp.Location()) // it fails while a page is being left
		return strings.Contains(address, text)
	})
	return address
}

// saveIn sends the browser's downloads to a folder.
func (b *tab) saveIn(folder string) {
	b.t.Helper()
	saving := cdpbrowser.SetDownloadBehaviorParams{Behavior: cdpbrowser.SetDownloadBehaviorBehaviorAllow, DownloadPath: folder}
	_, err := chromedp.Call(b.ctx, cdpbrowser.SetDownloadBehavior, saving)
	check(b.t, err)
}
