// Package auth says who is asking and what they may do: tokens, their scopes,
// and the pages' sign-ins, with a token or through OpenID Connect.
package auth

import (
	"slices"
	"strings"

	"benchline/internal/model"
)

// Scope is a kind of thing that a token may do.
type Scope string

// The scopes. Admin includes all the others, and Triage includes Read.
const (
	Read   Scope = "read"
	Upload Scope = "upload"
	Triage Scope = "triage"
	Admin  Scope = "admin"
)

// Grant is what a token allows.
type Grant struct {
	Scopes []Scope `json:"scopes"`
	// Systems, if there are any, are the only ones that the token can see or touch.
	Systems []string `json:"systems"`
	// BranchesOnly keeps the token from adding to or changing the main line.
	BranchesOnly bool `json:"branches_only"`
}

func (g Grant) check() error {
	for _, scope := range g.Scopes {
		if !slices.Contains([]Scope{Read, Upload, Triage, Admin}, scope) {
			return invalid("%q is not a scope; use read, upload, triage or admin", scope)
		}
	}
	switch {
	case len(g.Scopes) == 0:
		return invalid("it needs a scope: read, upload, triage or admin")
	case slices.Contains(g.Systems, ""):
		return invalid("a system's name is empty; name it, or list no systems to allow all")
	case slices.Contains(g.Scopes, Admin) && (len(g.Systems) > 0 || g.BranchesOnly):
		return invalid("an admin can make tokens, so that scope cannot be restricted; use the scopes read, upload and triage")
	}
	return nil
}

// Identity is who is asking.
type Identity struct {
	// Name is the token's or the person's, and empty for a visitor.
	Name string `json:"name"`
	Grant
	person bool
}

// Anonymous reports whether no token or person stands behind the identity.
func (i *Identity) Anonymous() bool { return i.Name == "" }

// Can reports whether the identity has the scope.
func (i *Identity) Can(scope Scope) bool {
	return slices.Contains(i.Scopes, scope) || slices.Contains(i.Scopes, Admin) ||
		scope == Read && slices.Contains(i.Scopes, Triage)
}

// Require fails unless the identity has the scope.
func (i *Identity) Require(scope Scope) error {
	switch {
	case i.Can(scope):
		return nil
	case i.Anonymous():
		return model.Errorf(model.ErrUnauthorized, "this needs a token with the %s scope; set BENCHLINE_TOKEN, or send it as \"Authorization: Bearer TOKEN\"", scope)
	case i.person:
		return model.Errorf(model.ErrForbidden, "you lack the %s scope; ask an admin for it", scope)
	}
	return model.Errorf(model.ErrForbidden, "the token %q lacks the %s scope; an admin can make one with: benchline token create NAME --scope %s", i.Name, scope, scope)
}

// Sees reports whether the system is within the identity's reach.
func (i *Identity) Sees(system string) bool {
	return len(i.Systems) == 0 || slices.Contains(i.Systems, system)
}

// RequireSystem fails unless the system is within the identity's reach.
func (i *Identity) RequireSystem(system string) error {
	switch {
	case i.Sees(system):
		return nil
	case i.person:
		return model.Errorf(model.ErrForbidden, "you may see the systems %s, not %q; name one of them, or ask an admin", strings.Join(i.Systems, ", "), system)
	}
	return model.Errorf(model.ErrForbidden, "the token %q is for the systems %s, not for %q; name one of them, or use another token", i.Name, strings.Join(i.Systems, ", "), system)
}

// RequireBranch fails if the identity may not write to the branch.
func (i *Identity) RequireBranch(branch string, mainLine model.MainLine) error {
	if i.BranchesOnly && mainLine.Has(branch) {
		return model.Errorf(model.ErrForbidden, "the token %q may not change the main line; name another branch, or use another token", i.Name)
	}
	return nil
}

// RequireWholeSite fails for a restricted token, which may not change what all systems share.
func (i *Identity) RequireWholeSite() error {
	if len(i.Systems) > 0 || i.BranchesOnly {
		return model.Errorf(model.ErrForbidden, "the token %q is restricted, and this concerns the whole site; use another token", i.Name)
	}
	return nil
}
