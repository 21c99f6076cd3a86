package cli

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/yarntrail/yarntrail/internal/history/access"
	"github.com/yarntrail/yarntrail/internal/platform/kerberos"
	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/query/auth"
	"github.com/yarntrail/yarntrail/internal/yarn/names"
)

const (
	tokenVariable      = "YARNTRAIL_TOKEN"
	oidcSecretVariable = "YARNTRAIL_OIDC_SECRET"
)

// Readers is the flags that say who may use the HTTP API, and under which name.
type Readers struct {
	TokenFile string `placeholder:"FILE" help:"Admit the tokens in this file. A line is TOKEN USER, or TOKEN for an admin. Without it, YARNTRAIL_TOKEN is read."`
	Keytab    string `placeholder:"FILE" help:"Admit Kerberos users by SPNEGO, with the key of HTTP/HOST in this keytab."`
	Admins    string `placeholder:"ACL" help:"Who sees all applications, as 'user1,user2 group1,group2', or '*'. Others see their own, and those of the queues that they administer."`

	CoreSite     string `placeholder:"FILE" help:"The cluster's core-site.xml, for its auth_to_local rules and static groups."`
	AuthToLocal  string `placeholder:"RULES" help:"Rules that make short names of principals, instead. The default is DEFAULT."`
	DefaultRealm string `placeholder:"REALM" help:"The realm that DEFAULT covers, if it is not that of the keytab."`
	PublicURL    string `name:"public-url" placeholder:"URL" help:"Where browsers reach the service, or only its path, such as /gateway/yarntrail."`

	OIDCIssuer      string `name:"oidc-issuer" placeholder:"URL" help:"Sign users in at this OpenID Connect provider."`
	OIDCClientID    string `name:"oidc-client-id" placeholder:"ID" help:"The service's id there."`
	OIDCSecretFile  string `name:"oidc-secret-file" placeholder:"FILE" help:"File with its client secret. Without it, YARNTRAIL_OIDC_SECRET is read."`
	OIDCCA          string `name:"oidc-ca" placeholder:"FILE" help:"PEM file with the authorities that sign the provider's certificate."`
	OIDCScopes      string `name:"oidc-scopes" default:"profile" help:"Scopes to ask for besides openid."`
	OIDCUserClaim   string `name:"oidc-user-claim" default:"preferred_username" help:"The claim with the name in YARN. Users must not be able to change it."`
	OIDCGroupsClaim string `name:"oidc-groups-claim" default:"groups" help:"The claim with the groups. If a token lacks it, the host is asked."`

	ProxyFrom         []string `placeholder:"ADDRESS,..." help:"Addresses or networks of a proxy that names its callers."`
	ProxyUser         []string `placeholder:"USER,..." help:"The name under which that proxy must log in, by token or Kerberos. It may then use doAs, as Knox does."`
	ProxyHeader       string   `placeholder:"NAME" help:"The header in which it names the user, such as X-Forwarded-User."`
	ProxyGroupsHeader string   `placeholder:"NAME" help:"The header in which it lists their groups."`
	ProxySignOutURL   string   `name:"proxy-sign-out-url" placeholder:"URL" help:"Where users sign out of it."`
}

// config reads the files, and contacts nobody.
func (r Readers) config() (c auth.Config, err error) {
	public, err := url.Parse(r.PublicURL)
	if err != nil || public.RawQuery+public.Fragment != "" || public.User != nil || r.PublicURL != "" && !publicURL.MatchString(r.PublicURL) {
		return c, Usagef("--public-url: expected an address such as https://gateway.example.com/yarntrail, or only its path")
	}
	c = auth.Config{Admins: access.ParseACL(r.Admins), Realm: r.DefaultRealm, Base: strings.TrimRight(public.Path, "/")}
	var errs [4]error
	c.Tokens, errs[0] = r.tokens()
	c.Site, errs[1] = r.site()
	c.OIDC, errs[2] = r.provider()
	c.Proxy, errs[3] = r.proxy()
	if err := cmp.Or(errs[:]...); err != nil {
		return c, err
	}
	if r.Keytab != "" {
		if c.Kerberos, err = kerberos.NewAcceptor(r.Keytab); err != nil {
			return c, fmt.Errorf("--keytab: %w", err)
		}
	}
	switch users, _, _ := strings.Cut(r.Admins, " "); {
	case strings.HasSuffix(users, ",") && users != r.Admins:
		return c, Usagef("--admins: what follows the first space is groups, so write users with no space after their commas")
	case !c.Enabled() && (r.Admins != "" || len(r.ProxyUser) > 0):
		return c, Usagef("--admins and --proxy-user need a way to log in, such as --token-file, --keytab or --oidc-issuer")
	}
	return c, nil
}

var publicURL = regexp.MustCompile(`^(https?://[^/]+)?(/[\w.~-]+)*/?$`)

func (r Readers) tokens() (tokens auth.Tokens, err error) {
	text, isSet := os.LookupEnv(tokenVariable)
	origin := tokenVariable
	if r.TokenFile != "" {
		origin = "--token-file"
		text, err = secret.Text(r.TokenFile)
	} else if !isSet {
		return nil, nil
	}
	// An empty variable is an error too: a secret that failed to load must not turn authentication off.
	if err == nil {
		tokens, err = auth.ParseTokens(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	return tokens, nil
}

func (r Readers) site() (site names.Site, err error) {
	if r.CoreSite != "" {
		text, err := secret.Text(r.CoreSite)
		if err == nil {
			site, err = names.ParseSite(text)
		}
		if err != nil {
			return site, fmt.Errorf("--core-site: %w", err)
		}
	}
	if r.CoreSite == "" || r.AuthToLocal != "" {
		if site.Rules, err = names.ParseRules(r.AuthToLocal); err != nil {
			return site, Usagef("--auth-to-local: %w", err)
		}
	}
	return site, nil
}

func (r Readers) provider() (*auth.OIDC, error) {
	if r.OIDCIssuer+r.OIDCClientID+r.OIDCSecretFile+r.OIDCCA == "" {
		return nil, nil
	}
	if r.OIDCIssuer == "" || r.OIDCClientID == "" || !strings.HasPrefix(r.PublicURL, "http") {
		return nil, Usagef("OIDC needs --oidc-issuer, --oidc-client-id, and --public-url with the service's whole address")
	}
	if err := secret.CheckPrivate(r.OIDCIssuer); err != nil {
		return nil, Usagef("--oidc-issuer: %w", err)
	}
	password, err := secret.Password(r.OIDCSecretFile, oidcSecretVariable)
	if err != nil {
		return nil, fmt.Errorf("--oidc-secret-file: %w", err)
	}
	authorities, err := secret.Authorities(r.OIDCCA)
	if err != nil {
		return nil, fmt.Errorf("--oidc-ca: %w", err)
	}
	return &auth.OIDC{
		Issuer: r.OIDCIssuer, ClientID: r.OIDCClientID, ClientSecret: password, PublicURL: strings.TrimRight(r.PublicURL, "/"),
		UserClaim: r.OIDCUserClaim, GroupsClaim: r.OIDCGroupsClaim, Scopes: strings.Fields("openid " + strings.NewReplacer(",", " ", "openid", "").Replace(r.OIDCScopes)),
		HTTP: &http.Client{Timeout: 15 * time.Second, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: authorities}}},
	}, nil
}

func (r Readers) proxy() (auth.Proxy, error) {
	p := auth.Proxy{Users: r.ProxyUser, Header: r.ProxyHeader, GroupsHeader: r.ProxyGroupsHeader, SignOutURL: r.ProxySignOutURL}
	if (len(r.ProxyFrom) > 0) != (len(p.Users) > 0 || p.Header != "") || p.GroupsHeader != "" && p.Header == "" || slices.Contains(p.Users, "") {
		return p, Usagef("a proxy needs --proxy-from, and --proxy-user or --proxy-header")
	}
	for _, text := range r.ProxyFrom {
		network, err := netip.ParsePrefix(strings.TrimSpace(text))
		if address, notAlone := netip.ParseAddr(strings.TrimSpace(text)); notAlone == nil {
			network, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		switch {
		case err != nil:
			return p, Usagef("--proxy-from: expected an IP address or a network such as 10.0.0.0/24 but got %q", text)
		case network.Bits() == 0 && len(p.Users) == 0:
			return p, Usagef("--proxy-from %s would let anybody claim any name: narrow it, or add --proxy-user", text)
		}
		p.From = append(p.From, network)
	}
	return p, nil
}
