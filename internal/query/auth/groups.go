package auth

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"
)

// groupsKept is Hadoop's default.
const groupsKept = 5 * time.Minute

// hostGroups asks the host, and is safe for concurrent use.
type hostGroups struct {
	static map[string][]string
	known  *expirable.LRU[string, []string]
}

// newHostGroups takes the users whose groups are fixed.
func newHostGroups(static map[string][]string) *hostGroups {
	return &hostGroups{static: static, known: expirable.NewLRU[string, []string](10_000, nil, groupsKept)}
}

// of returns none for a user whom the host does not know. It runs id, because os/user misses the groups of SSSD and LDAP.
func (g *hostGroups) of(ctx context.Context, user string) ([]string, error) {
	// To id, a number is somebody else's uid.
	if groups, fixed := g.static[user]; fixed || strings.Trim(user, "+0123456789 ") == "" {
		return groups, nil
	}
	if groups, found := g.known.Get(user); found {
		return groups, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	// A group's name may have spaces.
	output, err := exec.CommandContext(ctx, "id", "-Gnz", "--", user).Output()
	if _, answered := errors.AsType[*exec.ExitError](err); err != nil && (!answered || ctx.Err() != nil) {
		return nil, fmt.Errorf("find the groups of %q: %w", user, err)
	}
	groups := strings.FieldsFunc(string(output), func(r rune) bool { return r == 0 })
	g.known.Add(user, groups)
	return groups, nil
}
