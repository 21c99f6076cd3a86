// Package webhook posts outcomes to the addresses that a site lists.
package webhook

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/platform/secret"
	"github.com/yarntrail/yarntrail/internal/platform/yamllist"
)

// Hook is one address, and what is sent there.
type Hook struct {
	Name string `yaml:"name"`
	// URL is all that a chat tool asks for.
	URL        secret.Value `yaml:"url"`
	SecretFile string       `yaml:"secret_file"`
	// Form is cloudevent, the default, or chat.
	Form string `yaml:"form"`
	// UI is where people open the web UI, for a link in a chat message.
	UI string `yaml:"ui"`

	// Each of these has the values of which one must match. An empty one matches all.
	Cluster       []string `yaml:"cluster"`
	User          []string `yaml:"user"`
	Queue         []string `yaml:"queue"`
	Job           []string `yaml:"job"`
	Result        []string `yaml:"result"`
	Blame         []string `yaml:"blame"`
	CauseCategory []string `yaml:"cause_category"`

	signer *standardwebhooks.Webhook
}

const (
	formChat       = "chat"
	formCloudEvent = "cloudevent"
)

// Hooks is a site's file of them.
type Hooks []Hook

// UnmarshalText reads the file at a path.
func (hooks *Hooks) UnmarshalText(path []byte) error {
	if len(path) == 0 {
		return nil
	}
	text, err := secret.Text(string(path))
	if err != nil {
		return err
	}
	if *hooks, err = yamllist.Decode[Hook](text, "webhook"); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for i := range *hooks {
		hook := &(*hooks)[i]
		err := hook.prepare(filepath.Dir(string(path)))
		if slices.ContainsFunc((*hooks)[:i], func(other Hook) bool { return other.Name == hook.Name }) {
			err = errors.New("an earlier one has the same name")
		}
		if err != nil {
			return fmt.Errorf("%s: webhook %d: %w", path, i+1, err)
		}
	}
	return nil
}

var (
	plainName = regexp.MustCompile(`^[\w-]{1,64}$`)
	results   = []string{"succeeded", "failed", "killed", "abandoned", "unknown"}
	blames    = []string{"application", "platform", "user", "none", "unknown"}
)

func isWebAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}

func within(all, some []string) bool {
	return !slices.ContainsFunc(some, func(one string) bool { return !slices.Contains(all, one) })
}

func (h *Hook) prepare(folder string) error {
	switch {
	case !plainName.MatchString(h.Name):
		return errors.New("it needs a name of letters, digits, hyphens and underscores")
	case !isWebAddress(h.URL.Reveal()):
		return errors.New("it needs a url that starts with https:// or http://")
	case h.UI != "" && !isWebAddress(h.UI):
		return errors.New("ui must start with https:// or http://")
	case !slices.Contains([]string{"", formCloudEvent, formChat}, h.Form):
		return errors.New("form must be cloudevent or chat")
	case !within(results, h.Result):
		return fmt.Errorf("result must list some of %s", strings.Join(results, ", "))
	case !within(blames, h.Blame):
		return fmt.Errorf("blame must list some of %s", strings.Join(blames, ", "))
	case slices.ContainsFunc(h.Queue, func(queue string) bool { return !strings.HasPrefix(queue+".", "root.") }):
		return errors.New("queue must list full paths, such as root.prod.etl")
	case h.SecretFile == "" && h.Form == formChat:
		return nil
	case h.SecretFile == "":
		return errors.New("it needs a secret_file to sign with, which this makes: openssl rand -base64 32")
	}
	if !filepath.IsAbs(h.SecretFile) {
		h.SecretFile = filepath.Join(folder, h.SecretFile)
	}
	key, err := secret.Password(h.SecretFile, "")
	if err != nil {
		return err
	}
	if h.signer, err = standardwebhooks.NewWebhook(strings.TrimSpace(key.Reveal())); err != nil {
		return fmt.Errorf("%q must hold a key in base64, which this makes: openssl rand -base64 32", h.SecretFile)
	}
	return nil
}

func allows(values []string, value string) bool {
	return len(values) == 0 || slices.Contains(values, value)
}

// Wants also takes a correction of what it was told, whatever the answer now is.
func (h *Hook) Wants(o events.Explained) bool {
	answers := func(result, verdict, blame, category string) bool {
		// YARN calls a Tez session a success though its queries failed.
		return (allows(h.Result, result) || verdict == "app_failed" && allows(h.Result, "failed")) && allows(h.Blame, blame) && allows(h.CauseCategory, category)
	}
	inQueue := func(queue string) bool {
		path, part := "root."+strings.TrimPrefix(o.Queue, "root.")+".", strings.TrimPrefix(queue+".", "root.")
		return strings.HasPrefix(path, "root."+part)
	}
	return !o.Historical && allows(h.Cluster, o.Cluster) && allows(h.User, o.User) && allows(h.Job, o.Job) &&
		(len(h.Queue) == 0 || slices.ContainsFunc(h.Queue, inQueue)) &&
		(answers(o.Result, o.Verdict, o.Blame, o.CauseCategory) || o.Supersedes != "" && answers(o.EarlierResult, o.EarlierVerdict, o.EarlierBlame, o.EarlierCauseCategory))
}
