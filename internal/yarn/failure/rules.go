package failure

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/platform/yamllist"
)

// Blame is whose fault a cause is.
type Blame string

// Who a rule can blame.
const (
	BlameApplication Blame = "application"
	BlameUser        Blame = "user"
	BlamePlatform    Blame = "platform"
	BlameUnknown     Blame = "unknown"
)

// The kinds of rule, besides that for a cause, which has no name.
const (
	kindSymptom  = "symptom"
	kindNoise    = "noise"
	kindLeftover = "leftover"
)

// What a fingerprint is made of.
const (
	byText  = ""
	byPlace = "place"
	byRule  = "rule"
)

// unknownFramework matches no rule that names one.
const unknownFramework events.Framework = "?"

// Rule says what an incident means. docs/operators/causes.md describes its fields.
type Rule struct {
	Name        string             `yaml:"name"`
	Kind        string             `yaml:"kind"`
	Says        phrases            `yaml:"says"`
	Near        phrases            `yaml:"near"`
	Frameworks  []events.Framework `yaml:"frameworks"`
	Category    string             `yaml:"category"`
	Blame       Blame              `yaml:"blame"`
	Advice      string             `yaml:"advice"`
	Fingerprint string             `yaml:"fingerprint"`
	Example     string             `yaml:"example"`
}

// phrases are alternatives. Each is split at its stars, which stand for any text.
type phrases [][]string

// UnmarshalYAML takes one phrase or a list.
func (p *phrases) UnmarshalYAML(node *yaml.Node) error {
	all := []string{node.Value}
	if node.Kind != yaml.ScalarNode && node.Decode(&all) != nil {
		return fmt.Errorf("line %d: expected a phrase or a list of phrases; put one that has a colon in quotes", node.Line)
	}
	for _, phrase := range all {
		if strings.Trim(phrase, "* ") == "" {
			return fmt.Errorf("line %d: the phrase %q would match everything", node.Line, phrase)
		}
		*p = append(*p, strings.Split(phrase, "*"))
	}
	return nil
}

func (p phrases) foundIn(text string) bool {
	return slices.ContainsFunc(p, func(parts []string) bool {
		rest, found := text, true
		for i := 0; found && i < len(parts); i++ {
			_, rest, found = strings.Cut(rest, parts[i])
		}
		return found
	})
}

// Rules are a site's own and then the built-in ones. The first that matches counts. Nil stands for the built-in ones alone.
type Rules struct {
	site   []Rule
	source string
}

//go:embed rules/*.yaml
var ruleFiles embed.FS

var builtIn = sync.OnceValue(func() (all []Rule) {
	names, _ := fs.Glob(ruleFiles, "rules/*.yaml")
	for _, name := range names {
		text, _ := ruleFiles.ReadFile(name)
		rules, err := decode(text)
		if err != nil {
			panic(fmt.Errorf("%s: %w", name, err)) // they are compiled in, and a test reads them
		}
		all = append(all, rules...)
	}
	return all
})

func decode(text []byte) ([]Rule, error) { return yamllist.Decode[Rule](string(text), "rule") }

// ParseRules reads a site's rules, and tries each on its example.
func ParseRules(text string) (*Rules, error) {
	site, err := decode([]byte(text))
	if err != nil || len(site) == 0 {
		return nil, err
	}
	r := &Rules{site: site, source: text}
	for i, rule := range site {
		err := r.check(rule)
		if slices.ContainsFunc(site[:i], func(other Rule) bool { return other.Name == rule.Name }) {
			err = errors.New("an earlier rule has the same name")
		}
		if err != nil {
			return nil, fmt.Errorf("rule %d (%.60q): %w", i+1, rule.Name, err)
		}
	}
	return r, nil
}

// Stored returns the rules in a text that ParseRules has once accepted. They are r, if that was made from the same.
func (r *Rules) Stored(text string) *Rules {
	if r.Source() == text {
		return r
	}
	site, _ := decode([]byte(text))
	return &Rules{site: site, source: text}
}

// Source is the text that ParseRules was given.
func (r *Rules) Source() string { return cmp.Or(r, &Rules{}).source }

var (
	plainName   = regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`)
	placeholder = regexp.MustCompile(`(?:^|[^$])(\{[a-z]+\})`)
)

func (r *Rules) check(rule Rule) error {
	frameworks := append(events.Framework("").Values(), Launch)
	switch {
	case rule.Name == "":
		return errors.New("it needs a name")
	case len(rule.Says)+len(rule.Near) == 0:
		return errors.New("it needs says, or near")
	case !slices.Contains([]string{"", kindSymptom, kindNoise, kindLeftover}, rule.Kind):
		return fmt.Errorf("kind is %q; expected symptom, noise, leftover or none", rule.Kind)
	case !slices.Contains([]string{byText, byPlace, byRule}, rule.Fingerprint):
		return fmt.Errorf("fingerprint is %q; expected place, rule or none", rule.Fingerprint)
	case slices.ContainsFunc(rule.Frameworks, func(f events.Framework) bool { return !slices.Contains(frameworks, f) }):
		return fmt.Errorf("frameworks is %v; expected some of %v", rule.Frameworks, frameworks)
	case rule.Example == "":
		return errors.New("it needs an example: lines of a log that it matches")
	case rule.Kind == kindNoise:
	case !plainName.MatchString(rule.Category):
		return fmt.Errorf("category is %q; expected a word in lower case, such as missing_input", rule.Category)
	case !slices.Contains([]Blame{BlameApplication, BlameUser, BlamePlatform, BlameUnknown}, rule.Blame):
		return fmt.Errorf("blame is %q; expected application, user, platform or unknown", rule.Blame)
	case rule.Advice == "":
		return errors.New("it needs advice")
	}
	for _, found := range placeholder.FindAllStringSubmatch(rule.Advice, -1) {
		if !slices.Contains(placeholders, found[1]) {
			return fmt.Errorf("its advice has %s; expected one of %v", found[1], placeholders)
		}
	}
	return r.try(rule)
}

func (r *Rules) try(rule Rule) error {
	var framework events.Framework
	if len(rule.Frameworks) > 0 {
		framework = rule.Frameworks[0]
	}
	switch cause := r.Read(rule.Example, framework); {
	case rule.Kind == kindNoise && cause == nil:
		if !rule.Says.foundIn(rule.Example) && !rule.Near.foundIn(rule.Example) {
			return errors.New("it does not match its example")
		}
	case cause == nil:
		return errors.New("it does not match its example, or that is no error: a line at the level INFO or WARN is none")
	case cause.Rule == rule.Name:
	case slices.ContainsFunc(r.site, func(other Rule) bool { return other.Name == cause.Rule }) || len(r.site) == 0 && cause.Rule != "":
		return fmt.Errorf("the rule %q takes its example first", cause.Rule)
	default:
		return fmt.Errorf("it does not match its example, whose cause is stated by %q", cause.Text)
	}
	return nil
}

// match also returns the line that matched, if that is a further one of the message. Without a framework, any will do.
func (r *Rules) match(root statement, text string, framework events.Framework) (_ *Rule, line string) {
	for _, rules := range [][]Rule{cmp.Or(r, &Rules{}).site, builtIn()} {
		for i := range rules {
			rule := &rules[i]
			if !rule.appliesTo(framework) || len(rule.Near) > 0 && !rule.Near.foundIn(text) {
				continue
			}
			if len(rule.Says) == 0 || rule.Says.foundIn(root.text) {
				return rule, ""
			}
			// What follows a bare line, or Python's exception, may be any output. It cannot make an error harmless.
			if at := slices.IndexFunc(root.link.more, rule.Says.foundIn); at >= 0 && rule.Kind != kindNoise && !root.link.python {
				return rule, root.link.more[at]
			}
		}
	}
	return nil, ""
}

func (rule *Rule) appliesTo(framework events.Framework) bool {
	return len(rule.Frameworks) == 0 || framework == "" || slices.Contains(rule.Frameworks, framework) ||
		framework == events.FrameworkPySpark && slices.Contains(rule.Frameworks, events.FrameworkSpark)
}
