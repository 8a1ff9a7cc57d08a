package api

import (
	"net/http"

	"benchline/internal/site/auth"
	"benchline/internal/site/notify"
)

type tokenReply struct {
	auth.Token
	Secret string `json:"token"`
}

func listPlugins(c *call) error {
	plugins, err := c.Site.Ingest.Plugins(c.ctx)
	return answerAll(c, "plugins", plugins, err)
}

func installPlugin(c *call) error {
	wasm, release, err := c.readUpload()
	if err != nil {
		return err
	}
	defer release()
	installation, err := c.Site.Ingest.InstallPlugin(c.ctx, wasm, c.view.Name)
	return c.answerWith(http.StatusCreated, installation, err)
}

func removePlugin(c *call) error { return c.done(c.Site.Ingest.RemovePlugin(c.ctx, c.Param("name"))) }

func restorePlugin(c *call) error {
	return c.answer(c.Site.Ingest.RestorePlugin(c.ctx, c.Param("sha256"), c.view.Name))
}

func listTokens(c *call) error {
	tokens, err := c.Site.Auth.Tokens(c.ctx)
	return answerAll(c, "tokens", tokens, err)
}

func createToken(c *call) error {
	var request auth.TokenRequest
	if err := c.readJSON(&request); err != nil {
		return err
	}
	token, secret, err := c.Site.Auth.CreateToken(c.ctx, request, c.view.Name)
	return c.answerWith(http.StatusCreated, tokenReply{token, secret}, err)
}

func revokeToken(c *call) error { return c.done(c.Site.Auth.RevokeToken(c.ctx, c.Param("id"))) }

func listWebhooks(c *call) error {
	webhooks, err := c.Site.Notifier.List(c.ctx)
	return answerAll(c, "webhooks", webhooks, err)
}

func addWebhook(c *call) error {
	var request notify.Webhook
	if err := c.readJSON(&request); err != nil {
		return err
	}
	webhook, err := c.Site.Notifier.Add(c.ctx, request)
	return c.answerWith(http.StatusCreated, webhook, err)
}

func removeWebhook(c *call) error { return c.done(c.Site.Notifier.Remove(c.ctx, c.Param("id"))) }

func testWebhook(c *call) error { return c.done(c.Site.Notifier.Test(c.ctx, c.Param("id"))) }

func showRules(c *call) error { return c.answer(c.view.Rules(c.ctx)) }

func putRules(c *call) error {
	body, err := c.readBody()
	if err != nil {
		return err
	}
	return c.answer(c.Site.Query.SetRules(c.ctx, body, c.view.Name))
}
