package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

const variablePrefix = "YARNTRAIL"

// parse keeps a password that was typed in the wrong place out of all messages. In the right place it is a secret.Value.
// A flag with the tag `pattern` describes passwords, and so may look as if it had one.
func parse(parser *kong.Kong, args []string) (*kong.Context, error) {
	parsed, err := parser.Parse(args)
	if err != nil {
		return nil, refusal(parser, args)
	}
	values := slices.Clone(cmp.Or(parsed.Selected(), parsed.Model.Node).Positional)
	for _, flag := range parsed.Flags() {
		values = append(values, flag.Value)
	}
	for _, value := range values {
		texts, _ := value.Target.Interface().([]string)
		if text, ok := value.Target.Interface().(string); ok {
			texts = []string{text}
		}
		if i := slices.IndexFunc(texts, isURLWithPassword); i >= 0 && !value.Tag.Has("pattern") {
			return nil, fmt.Errorf("%s takes no password, but got %s", value.ShortSummary(), shown(texts[i]))
		}
	}
	return parsed, nil
}

func isURLWithPassword(text string) bool {
	address, err := url.Parse(text)
	if err != nil { // as with a password that is not percent-encoded
		return strings.Contains(text, "://") && shown(text) != text
	}
	_, has := address.User.Password()
	return has
}

// refusal lets the parser fail again without the passwords, because it quotes what it refuses.
func refusal(parser *kong.Kong, args []string) error {
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, variablePrefix) {
			_ = os.Setenv(name, shown(value)) // the name is valid
		}
	}
	args = slices.Clone(args)
	for i := range args {
		args[i] = shown(args[i])
	}
	_, err := parser.Parse(args)
	return cmp.Or(err, errors.New("an argument with USER:PASSWORD@ in it is not valid"))
}

// A password that is not percent-encoded may hold anything, so it ends at the last @.
var (
	passwordAfterScheme = regexp.MustCompile(`(?s)^([^: ]*://[^: ]*:).+@`)
	passwordAfterUser   = regexp.MustCompile(`(?s)^([\w.=-]*:).+@`)
)

// shown masks the password of an argument of the form USER:PASSWORD@HOST, with or without a scheme.
func shown(argument string) string {
	form := passwordAfterUser
	if _, rest, _ := strings.Cut(argument, ":"); strings.HasPrefix(rest, "//") {
		form = passwordAfterScheme
	}
	return form.ReplaceAllString(argument, "${1}[redacted]@")
}
