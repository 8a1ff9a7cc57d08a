package pages

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"benchline/ingest"
	"benchline/internal/model"
	"benchline/internal/site/auth"
	"benchline/internal/site/notify"
	"benchline/internal/words"
)

const (
	adminRowsPerPage = 50
	moduleField      = "module"
)

// adminPage is any of the three. Secret is shown once, in the answer to the form that made it.
type adminPage[Row any] struct {
	Rows    []Row
	Pager   pager
	Secret  string
	Preview preview
	Now     time.Time
}

func showAdmin[Row any](v *visit, name string, page adminPage[Row], rows []Row, err error) error {
	if err != nil {
		return err
	}
	page.Now = time.Now()
	page.Rows, page.Pager = numberedPage(v, "page", rows, adminRowsPerPage)
	return v.render(name, capital(name), page)
}

func (v *visit) plugins() error { return v.showPlugins(preview{}) }

func (v *visit) showPlugins(tried preview) error {
	plugins, err := v.Site.Ingest.Plugins(v.ctx)
	return showAdmin(v, "plugins", adminPage[ingest.Plugin]{Preview: tried}, plugins, err)
}

// takeModule takes the chosen module out of the form's files.
func (v *visit) takeModule() (wasm []byte) {
	v.files = slices.DeleteFunc(v.files, func(f file) bool {
		if f.field == moduleField {
			wasm = f.content
		}
		return f.field == moduleField
	})
	return wasm
}

func (v *visit) tryPlugin() error {
	wasm := v.takeModule()
	return v.showPlugins(v.preview(v.files, model.Metadata{Parser: v.typed("parser")}, wasm))
}

func (v *visit) installPlugin() error {
	wasm := v.takeModule()
	if len(wasm) == 0 {
		return v.installed(nil, model.Errorf(model.ErrInvalid, "no module was chosen; choose the .wasm file that benchline plugin build made"))
	}
	return v.installed(v.Site.Ingest.InstallPlugin(v.ctx, wasm, v.view.Name))
}

func (v *visit) restorePlugin() error {
	return v.installed(v.Site.Ingest.RestorePlugin(v.ctx, v.form.Get(moduleField), v.view.Name))
}

func (v *visit) installed(installation *ingest.Installation, err error) error {
	if err != nil {
		v.refuse(err)
		return v.plugins()
	}
	var names []string
	for _, parser := range installation.Parsers {
		names = append(names, parser.Name+" "+parser.Version)
	}
	v.notice = "Installed " + strings.Join(names, ", ") + ", which read " + words.Count(installation.Reparsed, "waiting run", "waiting runs") + "."
	return v.plugins()
}

func (v *visit) removePlugin() error {
	return v.conclude(v.Site.Ingest.RemovePlugin(v.ctx, v.form.Get("parser-name")), v.plugins, v.link("/admin/plugins", "done", "remove"))
}

func (v *visit) tokens() error { return v.showTokens("") }

func (v *visit) showTokens(secret string) error {
	tokens, err := v.Site.Auth.Tokens(v.ctx)
	slices.Reverse(tokens)
	return showAdmin(v, "tokens", adminPage[auth.Token]{Secret: secret}, tokens, err)
}

func (v *visit) createToken() error {
	secret, err := v.once(v.newToken)
	if err != nil {
		v.refuse(err)
	} else {
		clear(v.form)
	}
	return v.showTokens(secret)
}

func (v *visit) newToken(ctx context.Context) (string, error) {
	request := auth.TokenRequest{Name: v.typed("name")}
	request.Systems, request.BranchesOnly = model.SplitList(v.typed("systems")), v.form.Has("branches")
	for _, scope := range v.form["scope"] {
		request.Scopes = append(request.Scopes, auth.Scope(scope))
	}
	if text := v.typed("days"); text != "" {
		const century = 36500
		days, err := strconv.Atoi(text)
		if err != nil || days < 1 || days > century {
			return "", inField("days", "Days", model.Errorf(model.ErrInvalid, "%q is not a number of days from 1 to %d; leave it empty for a token that never expires", text, century))
		}
		request.Expires = time.Now().AddDate(0, 0, days).Truncate(time.Second)
	}
	_, secret, err := v.Site.Auth.CreateToken(ctx, request, v.view.Name)
	return secret, err
}

func (v *visit) revokeToken() error {
	return v.conclude(v.Site.Auth.RevokeToken(v.ctx, v.form.Get("id")), v.tokens, v.link("/admin/tokens", "done", "revoke"))
}

func (v *visit) webhooks() error { return v.showWebhooks("") }

func (v *visit) showWebhooks(secret string) error {
	hooks, err := v.Site.Notifier.List(v.ctx)
	return showAdmin(v, "webhooks", adminPage[notify.Webhook]{Secret: secret}, hooks, err)
}

func (v *visit) addWebhook() error {
	secret, err := v.once(func(ctx context.Context) (string, error) {
		hook, err := v.Site.Notifier.Add(ctx, notify.Webhook{
			Name: v.typed("name"), URL: v.typed("url"), Format: v.typed("format"), Systems: model.SplitList(v.typed("systems")),
			Events: append([]notify.Event{notify.Raised}, v.form["event"]...),
		})
		return hook.Secret, err
	})
	if err != nil {
		v.refuse(err)
	} else {
		clear(v.form)
	}
	return v.showWebhooks(secret)
}

func (v *visit) testWebhook() error {
	return v.conclude(v.Site.Notifier.Test(v.ctx, v.form.Get("id")), v.webhooks, v.link("/admin/webhooks", "done", "test"))
}

func (v *visit) removeWebhook() error {
	return v.conclude(v.Site.Notifier.Remove(v.ctx, v.form.Get("id")), v.webhooks, v.link("/admin/webhooks", "done", "unhook"))
}
