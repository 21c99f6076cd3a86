package auth

import "net/http"

const signOutPath = "/auth/sign-out"

// signOut ends what this service holds, and says what is left to end elsewhere.
func (g *gate) signOut(w http.ResponseWriter, r *http.Request, who caller) {
	g.signIns.end(r)
	http.SetCookie(w, g.cookie(signInCookie, "", -1))
	page := refusal{Status: http.StatusOK, Title: "You are signed out", Detail: "signed out", Links: []link{{"Sign in again", g.Base + "/"}}}
	elsewhere := func(what, address string) {
		page.Advice = []string{"You are still signed in to " + what + ", which lets this browser in again."}
		if address != "" {
			page.Links = append(page.Links, link{"Sign out there too", address})
		}
	}
	switch who.way {
	case byToken:
		// Only a refusal makes a browser forget a password.
		w.Header().Set("WWW-Authenticate", basicChallenge)
		page.Status, page.Advice = http.StatusUnauthorized, []string{"Some browsers keep the token until they are closed."}
	case byKerberos:
		http.SetCookie(w, &http.Cookie{Name: sessionCookie, Path: "/", MaxAge: -1})
		page.Advice = []string{"Your Kerberos ticket lets this browser in again, until you run kdestroy."}
	case byOIDC:
		elsewhere("your identity provider", g.OIDC.signOutURL())
	case byProxy:
		page.Title = "Sign out at your site's proxy"
		elsewhere("that", g.Proxy.SignOutURL)
	}
	page.write(w, r)
}
