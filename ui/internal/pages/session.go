package pages

import (
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"strings"
	"unicode"

	"benchline/internal/model"
	"benchline/internal/site/auth"
)

const (
	sessionCookie = "benchline_session"
	// formCookie ties the sign-in form to a browser that has no session yet.
	formCookie = "benchline_form"
)

// admit learns who is asking, holds them to the route's scope, and reads the form if there is one.
func (v *visit) admit(route Route) error {
	identity, err := v.Site.Auth.Resume(v.ctx, v.cookie(sessionCookie))
	if err != nil {
		return err
	}
	v.view, v.secret = v.Site.As(identity), v.cookie(sessionCookie)
	if identity.Anonymous() {
		v.secret = v.cookie(formCookie)
	}
	switch {
	case route.Scope == Anyone:
	case identity.Anonymous() && !identity.Can(route.Scope):
		return model.Errorf(model.ErrUnauthorized, "nothing was changed: this needs a token with the %s scope, and you are not signed in; sign in on another tab, then go back and send the form again", route.Scope)
	default:
		err = identity.Require(route.Scope)
	}
	if err == nil && route.Method == http.MethodPost {
		err = v.readForm()
	}
	return err
}

func (v *visit) checkCSRF() error {
	if v.c.Request().Header.Get("Sec-Fetch-Site") == "cross-site" || !auth.ValidCSRF(v.secret, v.form.Get("csrf")) {
		return model.Errorf(model.ErrForbidden, "nothing was changed: the form is from another site or an earlier sign-in, or cookies are off; load its page again and send it from there")
	}
	return nil
}

// cookieName includes the port, since browsers share cookies between the servers of one host.
func (v *visit) cookieName(name string) string {
	if _, port, err := net.SplitHostPort(v.c.Request().Host); err == nil {
		return name + "_" + port
	}
	return name
}

func (v *visit) cookie(name string) string {
	cookie, err := v.c.Cookie(v.cookieName(name))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie uses SameSite=Lax so that a link from a chat or a pull request opens signed in.
func (v *visit) setCookie(name, value string, maxAge int) {
	v.c.SetCookie(&http.Cookie{
		Name: v.cookieName(name), Value: value, Path: v.PathPrefix + "/", MaxAge: maxAge,
		HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: v.isOverTLS(),
	})
}

// isOverTLS allows for a proxy that ends TLS and does not say so.
// A form tells by its origin, and a provider sends the browser to the public address.
func (v *visit) isOverTLS() bool {
	request := v.c.Request()
	return v.c.Scheme() == "https" || strings.HasPrefix(request.Header.Get("Origin"), "https://") ||
		strings.HasPrefix(request.URL.Path, "/signin/") && strings.HasPrefix(v.PublicURL, "https://")
}

func (v *visit) signInPage() error {
	if code := v.query.Get("code"); code != "" && v.c.Request().Method == http.MethodGet {
		session, err := v.Site.Auth.RedeemCode(v.ctx, code)
		if err == nil {
			return v.startSession(session, "")
		}
		v.refuse(err)
	}
	return v.signInForm(v.query.Get("next"))
}

func (v *visit) signInForm(next string) error {
	if v.secret == "" {
		v.secret = rand.Text()
		v.setCookie(formCookie, v.secret, 0)
	}
	return v.render("signin", "Sign in", struct{ Next, Provider string }{next, v.Site.Auth.ProviderName()})
}

func (v *visit) signIn() error {
	session, err := v.Site.Auth.SignIn(v.ctx, v.form.Get("token"))
	if errors.Is(err, auth.ErrUnknownToken) {
		err = model.Errorf(model.ErrUnauthorized, "this server does not know the token: it is mistyped, revoked or from another server; paste it again, or ask an admin for a new one")
	}
	if err != nil {
		v.refuse(err)
		return v.signInForm(v.form.Get("next"))
	}
	return v.startSession(session, v.form.Get("next"))
}

func (v *visit) startSession(session, next string) error {
	identity, err := v.Site.Auth.Resume(v.ctx, session)
	if err == nil && !v.view.Anonymous() {
		err = v.Site.Auth.SignOut(v.ctx, v.secret)
	}
	if err != nil {
		return err
	}
	v.setCookie(sessionCookie, session, int(auth.SessionLifetime.Seconds()))
	if !isLocalPath(next) {
		next = "/"
	}
	if !identity.Can(auth.Read) {
		next = "/upload"
	}
	return v.redirect(v.PathPrefix + next)
}

// isLocalPath refuses all that a browser could read as another host.
func isLocalPath(path string) bool {
	return strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "//") &&
		!strings.ContainsFunc(path, func(r rune) bool { return r == '\\' || unicode.IsControl(r) })
}

func (v *visit) signOut() error {
	if err := v.Site.Auth.SignOut(v.ctx, v.secret); err != nil {
		return err
	}
	v.setCookie(sessionCookie, "", -1)
	return v.redirect(v.link("/signin", "done", "sign-out"))
}

// signInLink leads back to this page afterwards.
func (v *visit) signInLink() string {
	request := v.c.Request()
	if request.Method != http.MethodGet || strings.HasPrefix(request.URL.Path, "/signin") || request.URL.Path == "/" {
		return v.link("/signin")
	}
	return v.link("/signin", "next", request.URL.EscapedPath()+queryString(v.query))
}
