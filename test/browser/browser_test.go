// Package browser tests the web UI in Chromium.
package browser

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// tab fails its test if a page complains on the console or asks another origin for anything.
type tab struct {
	t      *testing.T
	ctx    context.Context
	origin string
	// provider is one more origin that may be asked.
	provider string
	// look names the theme or the width.
	look string

	mutex      sync.Mutex
	requests   int
	complaints []string
}

func needBrowser(t *testing.T) string {
	t.Helper()
	if testing.Short() {
		t.Skip("starts Chromium")
	}
	return rig.Need(t, "chromium")
}

func newTab(t *testing.T, origin string) *tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(needBrowser(t)), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Env("TZ=Asia/Tokyo"), chromedp.WSURLReadTimeout(time.Minute))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 4*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	b := &tab{t: t, origin: origin, look: "light"}
	b.ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(b.watch))
	t.Cleanup(func() {
		cancel()
		b.mutex.Lock()
		defer b.mutex.Unlock()
		assert.Empty(t, b.complaints)
		assert.Positive(t, b.requests, "the listener hears nothing")
	})
	b.do(chromedp.EmulateViewport(1280, 800))
	return b
}

func (b *tab) watch(event any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		// Chromium's own icons in a date field are data: URLs.
		atProvider := b.provider != "" && strings.HasPrefix(e.Request.URL, b.provider+"/")
		if b.requests++; !strings.HasPrefix(e.Request.URL, b.origin+"/") && !atProvider && !strings.HasPrefix(e.Request.URL, "data:") {
			b.complaints = append(b.complaints, "request to "+e.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, fmt.Sprint("exception: ", e.ExceptionDetails.Exception.Description))
	case *runtime.EventConsoleAPICalled:
		b.complaints = append(b.complaints, fmt.Sprint("console: ", e.Type))
	case *log.EventEntryAdded:
		// The status of a page itself is for the test to judge.
		if e.Entry.Source != "network" || strings.Contains(e.Entry.URL, "/static/") || strings.Contains(e.Entry.URL, ".json") {
			b.complaints = append(b.complaints, e.Entry.URL+": "+e.Entry.Text)
		}
	}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, action)
	require.NoError(b.t, err)
	return result
}

// follow does what leads to another page, waits until that is drawn, and returns its status.
func (b *tab) follow(steps ...chromedp.Action[chromedp.Void]) int {
	b.t.Helper()
	response, err := chromedp.RunResponse(b.ctx, steps...)
	require.NoError(b.t, err)
	b.do(chromedp.WaitReady(chromedp.CSS(`body:not(:has(#timeline:not([data-settled])))`)))
	return int(response.Status)
}

func (b *tab) open(path string) int {
	b.t.Helper()
	return b.follow(chromedp.Navigate(b.origin + path))
}

func click(selector string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.CSS(selector))
}

func (b *tab) eval(script string) string {
	b.t.Helper()
	return run(b, chromedp.Evaluate[string]("String("+script+")"))
}

func (b *tab) text(selector string) string {
	b.t.Helper()
	return b.eval(fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent.trim()).join("|")`, selector))
}

func (b *tab) location() string {
	return strings.TrimPrefix(run(b, chromedp.Location()), b.origin)
}

func (b *tab) prefer(scheme string) {
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	require.NoError(b.t, err)
}

func (b *tab) attribute(selector, name string) string {
	b.t.Helper()
	return b.eval(fmt.Sprintf(`document.querySelector(%q)?.getAttribute(%q)`, selector, name))
}

func (b *tab) count(selector string) int {
	b.t.Helper()
	return run(b, chromedp.Evaluate[int](fmt.Sprintf(`document.querySelectorAll(%q).length`, selector)))
}

// clickText follows the first of some links that has a text.
func (b *tab) clickText(selector, text string) {
	b.t.Helper()
	marked := b.eval(fmt.Sprintf(`[...document.querySelectorAll(%q)].find(e => e.textContent.includes(%q))?.toggleAttribute("data-wanted")`, selector, text))
	require.Equal(b.t, "true", marked, "no %s has %q, but: %s", selector, text, b.text(selector))
	b.follow(click("[data-wanted]"))
}

func (b *tab) search(text string) {
	b.t.Helper()
	b.follow(chromedp.SendKeys(chromedp.CSS("#search"), text+kb.Enter))
}

// run lends the tab to a subtest.
func (b *tab) run(name string, test func(*tab)) {
	parent := b.t
	defer func() { b.t = parent }()
	parent.Run(name, func(t *testing.T) {
		b.t = t
		test(b)
	})
}

// inEachLook runs a test in both themes, and at the width of a phone.
func (b *tab) inEachLook(test func(*tab)) {
	for _, look := range []struct {
		name, scheme string
		width        int64
	}{{"phone", "light", 360}, {"dark", "dark", 1280}, {"light", "light", 1280}} {
		b.look = look.name
		b.prefer(look.scheme)
		b.do(chromedp.EmulateViewport(look.width, 800))
		// A page hears of its new width only with the next frame.
		run(b, chromedp.Evaluate[float64](`new Promise(drawn => requestAnimationFrame(() => requestAnimationFrame(drawn)))`, chromedp.EvalAwaitPromise))
		b.run(look.name, test)
	}
}

// cutOff lists what reaches past the window, or is wider than the room that it shows in.
const cutOff = `[...document.querySelectorAll("html, body *:not(svg *, input, select, option)")]
	.filter(e => e.getBoundingClientRect().right > innerWidth + 1 || getComputedStyle(e).overflowX !== "visible" && e.scrollWidth > e.clientWidth + 1)
	.slice(0, 5).map(e => e.outerHTML.slice(0, 120))`

// check fails if a part of the page is cut off. It saves a picture of the page, if SCREENSHOTS names a folder.
func (b *tab) check(name string) {
	b.t.Helper()
	assert.Empty(b.t, b.eval(cutOff), "cut off on %s", b.location())
	if folder := os.Getenv("SCREENSHOTS"); folder != "" {
		run(b, chromedp.Evaluate[float64](`new Promise(requestAnimationFrame)`, chromedp.EvalAwaitPromise))
		require.NoError(b.t, os.WriteFile(filepath.Join(folder, name+"-"+b.look+".png"), run(b, chromedp.FullScreenshot(100)), 0o600))
	}
}
