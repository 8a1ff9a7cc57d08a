package testenv

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

var formToken = regexp.MustCompile(`name="csrf" value="(\w+)"`)

// SignIn fills in the sign-in page with the endpoint's token, and returns the
// Cookie header of the session.
func SignIn(t testing.TB, at Endpoint) string {
	t.Helper()
	page := at.Want(t, http.StatusOK, "GET /signin", nil)
	form := url.Values{"token": {at.Token}, "csrf": {string(formToken.FindSubmatch(page.Body)[1])}}
	address, _ := url.Parse(at.URL)
	jar, _ := cookiejar.New(nil)
	jar.SetCookies(address, (&http.Response{Header: page.Header}).Cookies())
	reply, err := (&http.Client{Jar: jar}).PostForm(at.URL+"/signin", form)
	if err != nil {
		t.Fatal(err)
	}
	if reply.Body.Close(); reply.StatusCode != http.StatusOK {
		t.Fatalf("signing in got %d", reply.StatusCode)
	}
	var cookies []string
	for _, cookie := range jar.Cookies(address) {
		cookies = append(cookies, cookie.String())
	}
	return strings.Join(cookies, "; ")
}
