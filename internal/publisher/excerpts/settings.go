package excerpts

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/yarntrail/yarntrail/internal/platform/retry"
)

// Mode says whether excerpts leave the node.
type Mode string

// The modes. Auto, which the zero value means too, is on only where the NodeManager says that its ACLs are off.
const (
	Auto Mode = "auto"
	On   Mode = "on"
	Off  Mode = "off"
)

// settings is what is known of the node.
type settings struct {
	on bool
	// decided is false while it is off only because the NodeManager has not answered.
	decided bool
	dirs    []string
}

func (n *Node) keepAsking(ctx context.Context) {
	for pause := time.Second; n.config.Client != nil && n.config.Mode != Off; {
		if !retry.Sleep(ctx, pause) {
			return
		}
		if pause = 2 * time.Second; n.ask(ctx) {
			pause = 30 * time.Second
		}
	}
}

// ask reports whether the NodeManager answered. If not, its last answer holds.
func (n *Node) ask(ctx context.Context) bool {
	before, mode := n.settings.Load(), n.config.Mode
	acls, dirs, err := n.fetch(ctx)
	if err != nil && before != nil {
		return false
	}
	now := &settings{on: mode == On || mode != Off && strings.EqualFold(acls, "false"), decided: mode == On || mode == Off || err == nil, dirs: n.config.Dirs}
	if len(now.dirs) == 0 {
		for dir := range strings.SplitSeq(dirs, ",") {
			if dir = strings.TrimPrefix(strings.TrimSpace(dir), "file://"); dir != "" && !strings.Contains(dir, "${") {
				now.dirs = append(now.dirs, dir)
			}
		}
		now.dirs = append(now.dirs, n.config.Fallback)
	}
	switch n.settings.Store(now); {
	case before != nil && before.on == now.on && before.decided == now.decided && slices.Equal(before.dirs, now.dirs), mode == Off:
	case now.on:
		n.config.Log.Info("sending excerpts of containers' logs", "from", strings.Join(now.dirs, ","))
	case now.decided:
		n.config.Log.Info("sending no excerpts of containers' logs, because yarn.acl.enable is true; --excerpts on sends them")
	default:
		n.config.Log.Info("sending no excerpts of containers' logs until the NodeManager says that its ACLs are off; --excerpts on sends them", "reason", err)
	}
	return err == nil
}

func (n *Node) fetch(ctx context.Context) (acls, dirs string, err error) {
	if n.config.Client == nil || n.config.Mode == Off {
		return "", "", errors.New("it is not asked")
	}
	if acls, err = n.config.Client.Setting(ctx, "yarn.acl.enable"); err == nil {
		dirs, err = n.config.Client.Setting(ctx, "yarn.nodemanager.log-dirs")
	}
	return strings.TrimSpace(acls), dirs, err
}
