package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/hashicorp/golang-lru/v2/expirable"
	"golang.org/x/oauth2"

	"github.com/yarntrail/yarntrail/internal/platform/secret"
)

const (
	callbackPath = "/auth/callback"
	signInCookie = "yarntrail_session"
	// pendingCookie starts the name of a sign-in that is under way. Each tab has its own.
	pendingCookie = "yarntrail_pending_"
	pendingFor    = 10 * time.Minute
)

// OIDC is an identity provider, and this service as its client.
type OIDC struct {
	Issuer, ClientID       string
	ClientSecret           secret.Value
	UserClaim, GroupsClaim string
	Scopes                 []string
	// PublicURL is where browsers reach the service, without a slash at its end.
	PublicURL string
	HTTP      *http.Client

	provider atomic.Pointer[oidc.Provider]
}

// discover waits for the first sign-in, so that a provider that is down keeps nobody else out.
func (o *OIDC) discover(ctx context.Context) (*oidc.Provider, *refusal) {
	if provider := o.provider.Load(); provider != nil {
		return provider, nil
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, o.HTTP), o.Issuer)
	if err != nil {
		detail := fmt.Sprintf("check --oidc-issuer and --oidc-ca: %.300s", err)
		return nil, &refusal{Status: http.StatusServiceUnavailable, Title: "The identity provider does not answer", Detail: detail, Advice: []string{detail}}
	}
	o.provider.Store(provider)
	return provider, nil
}

func (o *OIDC) client(provider *oidc.Provider) *oauth2.Config {
	return &oauth2.Config{ClientID: o.ClientID, ClientSecret: o.ClientSecret.Reveal(), Endpoint: provider.Endpoint(), RedirectURL: o.PublicURL + callbackPath, Scopes: o.Scopes}
}

// signOutURL is empty if the provider has none.
func (o *OIDC) signOutURL() string {
	var offered struct {
		URL string `json:"end_session_endpoint"`
	}
	_ = o.provider.Load().Claims(&offered) // they were read once already
	address, err := url.Parse(offered.URL)
	if err != nil || offered.URL == "" {
		return ""
	}
	// Some providers refuse a sign-out that names no client.
	query := address.Query()
	query.Set("client_id", o.ClientID)
	address.RawQuery = query.Encode()
	return address.String()
}

func (g *gate) cookie(name, value string, life time.Duration) *http.Cookie {
	return &http.Cookie{
		Name: name, Value: value, Path: g.Base + "/", MaxAge: cmp.Or(int(life.Seconds()), -1), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: g.OIDC != nil && strings.HasPrefix(g.OIDC.PublicURL, "https:"),
	}
}

// nonceOf ties the provider's token to the browser that has the verifier.
func nonceOf(verifier string) string { return oauth2.S256ChallengeFromVerifier("nonce " + verifier) }

func (g *gate) beginSignIn(w http.ResponseWriter, r *http.Request) {
	provider, refused := g.OIDC.discover(r.Context())
	if refused != nil {
		refused.write(w, r)
		return
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	pending := url.Values{"verifier": {verifier}}
	if wanted := url.QueryEscape(r.URL.RequestURI()); len(wanted) < 3000 { // a browser drops a larger cookie
		pending.Set("to", r.URL.RequestURI())
	}
	cookie := g.cookie(pendingCookie+state, pending.Encode(), pendingFor)
	cookie.Path = g.Base + callbackPath
	http.SetCookie(w, cookie)
	http.Redirect(w, r, g.OIDC.client(provider).AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), oidc.Nonce(nonceOf(verifier))), http.StatusFound)
}

func (g *gate) finishSignIn(w http.ResponseWriter, r *http.Request) {
	who, to, refused := g.exchange(w, r)
	if refused != nil {
		g.refusals.Do(func() { g.Log.Warn("refused a sign-in", "from", r.RemoteAddr, "reason", refused.Detail) })
		refused.Links = []link{{"Try again", g.OIDC.PublicURL + "/"}}
		refused.write(w, r)
		return
	}
	http.SetCookie(w, g.cookie(signInCookie, g.signIns.begin(who), longestLogin))
	http.Redirect(w, r, g.OIDC.PublicURL+"/"+strings.TrimPrefix(to, "/"), http.StatusSeeOther)
}

func (g *gate) exchange(w http.ResponseWriter, r *http.Request) (who caller, to string, refused *refusal) {
	const failed = "The sign-in failed"
	answer := r.URL.Query()
	cookie, err := r.Cookie(pendingCookie + answer.Get("state"))
	if err != nil {
		return who, "", forbidden(failed, "this browser began no such sign-in in the last ten minutes, or began it at another address than --public-url")
	}
	spent := g.cookie(cookie.Name, "", -1)
	spent.Path = g.Base + callbackPath
	http.SetCookie(w, spent)
	if answer.Has("error") {
		return who, "", forbidden(failed, fmt.Sprintf("the identity provider said %.60q: %.200q", answer.Get("error"), answer.Get("error_description")))
	}
	provider, refused := g.OIDC.discover(r.Context())
	if refused != nil {
		return who, "", refused
	}
	pending, _ := url.ParseQuery(cookie.Value)
	token, err := g.OIDC.client(provider).Exchange(oidc.ClientContext(r.Context(), g.OIDC.HTTP), answer.Get("code"), oauth2.VerifierOption(pending.Get("verifier")))
	if err != nil { // which may quote the secret
		return who, "", forbidden(failed, "the identity provider gave no token: check --oidc-client-id, its secret, and that "+g.OIDC.PublicURL+callbackPath+" is a redirect URI of it")
	}
	idToken, _ := token.Extra("id_token").(string)
	if who, refused = g.callerOfIDToken(r.Context(), idToken, nonceOf(pending.Get("verifier"))); refused == nil && who.way == 0 {
		refused = forbidden(failed, "the identity provider's token is not valid for this sign-in: check the clocks, and --oidc-issuer")
	}
	return who, pending.Get("to"), refused
}

// callerOfIDToken returns a stranger for a token that is not valid. An empty nonce is not checked.
func (g *gate) callerOfIDToken(ctx context.Context, text, nonce string) (caller, *refusal) {
	provider, refused := g.OIDC.discover(ctx)
	if refused != nil {
		return caller{}, refused
	}
	var claims map[string]json.RawMessage
	token, err := provider.Verifier(&oidc.Config{ClientID: g.OIDC.ClientID}).Verify(ctx, text)
	if valid := err == nil && (nonce == "" || token.Nonce == nonce) && token.Claims(&claims) == nil; !valid {
		return caller{}, nil
	}
	var name, group string
	if json.Unmarshal(claims[g.OIDC.UserClaim], &name) != nil || name == "" {
		return caller{}, forbidden("You have no name in YARN", fmt.Sprintf("the token has no claim %q: check --oidc-user-claim and --oidc-scopes", g.OIDC.UserClaim))
	}
	if g.OIDC.UserClaim == "email" && strings.Trim(string(claims["email_verified"]), `"`) != "true" {
		return caller{}, forbidden("You have no name in YARN", "the identity provider has not verified this email address")
	}
	who := caller{way: byOIDC}
	if json.Unmarshal(claims[g.OIDC.GroupsClaim], &who.groups) != nil && json.Unmarshal(claims[g.OIDC.GroupsClaim], &group) == nil {
		who.groups = []string{group}
	}
	who.user, refused = g.shortName(name)
	return who, refused
}

// signIns stay in memory, because a user's groups may not fit in a cookie, and so that signing out really ends one.
type signIns struct {
	byHash *expirable.LRU[[sha256.Size]byte, caller]
}

func newSignIns() *signIns {
	return &signIns{expirable.NewLRU[[sha256.Size]byte, caller](20_000, nil, longestLogin)}
}

func (s *signIns) begin(who caller) (key string) {
	key = rand.Text()
	s.byHash.Add(sha256.Sum256([]byte(key)), who)
	return key
}

func (s *signIns) callerOf(r *http.Request) (who caller) {
	for _, cookie := range r.CookiesNamed(signInCookie) {
		if who, found := s.byHash.Get(sha256.Sum256([]byte(cookie.Value))); found {
			return who
		}
	}
	return who
}

func (s *signIns) end(r *http.Request) {
	for _, cookie := range r.CookiesNamed(signInCookie) {
		s.byHash.Remove(sha256.Sum256([]byte(cookie.Value)))
	}
}
