package auth

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"benchline/internal/model"
	"benchline/internal/test/storetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func issue(t *testing.T, a *Authority, scopes ...Scope) (Token, string) {
	t.Helper()
	token, secret, err := a.CreateToken(t.Context(), TokenRequest{Name: "ci", Grant: Grant{Scopes: scopes}}, "admin")
	if err != nil {
		t.Fatal(err)
	}
	return token, secret
}

func wantRefused(t *testing.T, a *Authority, token, cause string) {
	t.Helper()
	_, err := a.Identify(t.Context(), token)
	if !errors.Is(err, model.ErrUnauthorized) || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), token) {
		t.Errorf("got %v, want a refusal that says %q and does not repeat the token", err, cause)
	}
}

func TestATokenIsStoredOnlyAsAHash(t *testing.T) {
	a := New(Options{Store: storetest.Open(t)})
	token, secret := issue(t, a, Upload)
	if identity := must(a.Identify(t.Context(), secret+"\n")); identity.Name != "ci" || !identity.Can(Upload) || identity.Can(Read) {
		t.Errorf("identity is %+v", identity)
	}
	stored := must(a.tokens.Get(t.Context(), token.ID))
	wantRefused(t, a, stored.Hash, "does not know")
	wantRefused(t, a, tokenPrefix+token.ID+"_"+stored.Hash, "does not know")
	wantRefused(t, a, secret[:len(secret)-1], "does not know")
	wantRefused(t, a, "bl_\x00\xff_x", "does not know")
}

func TestRevokingATokenEndsItsSignIns(t *testing.T) {
	a := New(Options{Store: storetest.Open(t)})
	token, secret := issue(t, a, Triage)
	cookie := must(a.SignIn(t.Context(), secret))
	if !must(a.Resume(t.Context(), cookie)).Can(Read) {
		t.Fatal("the sign-in does not work")
	}
	if err := a.RevokeToken(t.Context(), token.ID); err != nil {
		t.Fatal(err)
	}
	wantRefused(t, a, secret, "revoked")
	if !must(a.Resume(t.Context(), cookie)).Anonymous() {
		t.Error("the sign-in outlived its token")
	}
}

func TestAnExpiredTokenSaysSo(t *testing.T) {
	a := New(Options{Store: storetest.Open(t)})
	token, secret := issue(t, a, Read)
	must(a.tokens.Update(t.Context(), token.ID, func(r *tokenRecord) error { r.Expires = time.Now().Add(-time.Second); return nil }))
	wantRefused(t, a, secret, "expired")
}

func TestTheAdminTokenIsMadeOnceAndCanBeReplaced(t *testing.T) {
	store, dir := storetest.Open(t), t.TempDir()
	a := New(Options{Store: store})
	read := func(err error) string {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		if mode := must(os.Stat(AdminTokenFile(dir))).Mode().Perm(); mode != 0o600 {
			t.Errorf("the file's mode is %o", mode)
		}
		return string(must(os.ReadFile(AdminTokenFile(dir))))
	}
	first := read(a.EnsureAdmin(t.Context(), dir))
	if again := read(a.EnsureAdmin(t.Context(), dir)); again != first {
		t.Error("a second start changed the token")
	}
	cookie := must(a.SignIn(t.Context(), first))

	second := read(a.ResetAdmin(t.Context(), dir))
	wantRefused(t, a, first, "does not know")
	if !must(a.Identify(t.Context(), second)).Can(Admin) || !must(a.Resume(t.Context(), cookie)).Anonymous() {
		t.Error("the new token does not work, or the old one's sign-in still does")
	}
	wantRefused(t, New(Options{Store: store, AdminToken: "from-the-environment"}), second, "does not know")
}

func TestASignInCodeWorksOnce(t *testing.T) {
	a := New(Options{Store: storetest.Open(t), AdminToken: "from-the-environment"})
	code := must(a.NewSignInCode(t.Context()))
	if !must(a.Resume(t.Context(), code)).Anonymous() {
		t.Error("the code works as a cookie")
	}
	cookie := must(a.RedeemCode(t.Context(), code))
	if !must(a.Resume(t.Context(), cookie)).Can(Admin) {
		t.Error("the code does not sign in the admin")
	}
	if _, err := a.RedeemCode(t.Context(), code); !errors.Is(err, model.ErrUnauthorized) {
		t.Errorf("a second use gave %v", err)
	}
	if err := a.SignOut(t.Context(), cookie); err != nil || !must(a.Resume(t.Context(), cookie)).Anonymous() {
		t.Errorf("still signed in after signing out (%v)", err)
	}
}

func TestUnsoundTokensAreRefused(t *testing.T) {
	a := New(Options{Store: storetest.Open(t)})
	for cause, request := range map[string]TokenRequest{
		"needs a name":         {Name: "two\nlines", Grant: Grant{Scopes: []Scope{Read}}},
		"is taken":             {Name: "admin", Grant: Grant{Scopes: []Scope{Read}}},
		"needs a scope":        {Name: "a"},
		"not a scope":          {Name: "a", Grant: Grant{Scopes: []Scope{"write"}}},
		"cannot be restricted": {Name: "a", Grant: Grant{Scopes: []Scope{Admin}, Systems: []string{"x"}}},
		"in the past":          {Name: "a", Grant: Grant{Scopes: []Scope{Read}}, Expires: time.Unix(1, 0)},
	} {
		if _, _, err := a.CreateToken(t.Context(), request, "admin"); !errors.Is(err, model.ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
