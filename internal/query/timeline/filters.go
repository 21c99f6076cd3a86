package timeline

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxTokens bounds both the nesting of a filter and its cost for each entity.
const maxTokens = 200

type predicate[Subject any] func(Subject) bool

// infoValues is an entity's info by key, in canonical JSON.
type infoValues map[string]jsontext.Value

func valuesOf(i info) (values infoValues) {
	text, _ := json.Marshal(i, lenient) // strings, numbers and structs of them always encode
	_ = (*jsontext.Value)(&text).Canonicalize()
	_ = json.Unmarshal(text, &values)
	return values
}

var (
	infoToken  = regexp.MustCompile(`[()]|[^() ]+`)
	eventToken = regexp.MustCompile(`[()!,]|[^()!, ]+`)

	// unrecorded matches the info keys and events that YARN writes and Yarntrail lacks. A filter on one would mislead.
	unrecorded = regexp.MustCompile(`^YARN_(` +
		`APPLICATION_(PRIORITY|CALLER_CONTEXT|CALLER_SIGNATURE|VIEW_ACLS|ACLS_UPDATED|STATE_UPDATED|UPDATED)|` +
		`APPLICATION_ATTEMPT_(RPC_PORT|ORIGINAL_TRACKING_URL|MASTER_NODE_ADDRESS|FINAL_STATUS)|` +
		`CONTAINER_(ALLOCATED_(PRIORITY|HOST_HTTP_ADDRESS|EXPOSED_PORTS)|KILLED|PAUSED|RESUMED)|` +
		`NM_CONTAINER_LOCALIZATION_(STARTED|FINISHED)|AM_CONTAINER_LAUNCH_COMMAND)$`)
)

// parseInfoFilter parses terms such as KEY eq VALUE.
func parseInfoFilter(text string) (predicate[infoValues], error) {
	return parseFilter(infoToken, text, func(t *tokens) predicate[infoValues] {
		key, operator, want := t.name("a key"), strings.ToLower(t.word("eq, ne or ene")), canonical(t.word("a value"))
		if !slices.Contains([]string{"eq", "ne", "ene"}, operator) {
			t.fail(fmt.Errorf("expected eq, ne or ene but got %.50q", operator))
		}
		return func(values infoValues) bool {
			value, present := values[key]
			if !present {
				return operator == "ne"
			}
			return (string(value) == want) == (operator == "eq")
		}
	})
}

// canonical reads a value as JSON, or else as a string.
func canonical(word string) string {
	value := jsontext.Value(word)
	if value.Canonicalize() != nil {
		value, _ = jsontext.AppendQuote(nil, word) // it only reports that it has replaced bad UTF-8
	}
	return string(value)
}

// parseEventFilter parses terms such as a,b for all of these events, and !(a,b) for none of them.
func parseEventFilter(text string) (predicate[[]event], error) {
	return parseFilter(eventToken, text, func(t *tokens) predicate[[]event] {
		excluded := t.skip("!")
		if excluded {
			t.expect("(")
		}
		ids := []string{t.name("an event")}
		for t.skip(",") {
			ids = append(ids, t.name("an event"))
		}
		if excluded {
			t.expect(")")
		}
		return func(events []event) bool {
			return !slices.ContainsFunc(ids, func(id string) bool {
				return slices.ContainsFunc(events, func(e event) bool { return e.ID == id }) == excluded
			})
		}
	})
}

func parseFilter[S any](token *regexp.Regexp, text string, term func(*tokens) predicate[S]) (predicate[S], error) {
	t := &tokens{rest: token.FindAllString(text, maxTokens+1)}
	if len(t.rest) > maxTokens {
		return nil, fmt.Errorf("has more than %d words and signs", maxTokens)
	}
	filter := parseExpression(t, term)
	if len(t.rest) > 0 {
		t.unexpected("AND or OR")
	}
	return filter, t.err
}

// parseExpression folds from the left: as in YARN, AND binds no tighter than OR.
func parseExpression[S any](t *tokens, term func(*tokens) predicate[S]) predicate[S] {
	operand := func() predicate[S] {
		if !t.skip("(") {
			return term(t)
		}
		defer t.expect(")")
		return parseExpression(t, term)
	}
	folded := operand()
	for {
		switch left := folded; {
		case t.skip("AND"):
			right := operand()
			folded = func(s S) bool { return left(s) && right(s) }
		case t.skip("OR"):
			right := operand()
			folded = func(s S) bool { return left(s) || right(s) }
		default:
			return folded
		}
	}
}

// tokens is the rest of a filter. After its first error it is empty.
type tokens struct {
	rest []string
	err  error
}

func (t *tokens) fail(err error) {
	if t.err == nil {
		t.rest, t.err = nil, err
	}
}

func (t *tokens) unexpected(want string) {
	if len(t.rest) == 0 {
		t.fail(errors.New("expected " + want + " but got the end"))
		return
	}
	t.fail(fmt.Errorf("expected %s but got %.50q", want, t.rest[0]))
}

func (t *tokens) skip(token string) bool {
	found := len(t.rest) > 0 && strings.EqualFold(t.rest[0], token)
	if found {
		t.rest = t.rest[1:]
	}
	return found
}

func (t *tokens) expect(token string) {
	if !t.skip(token) {
		t.unexpected(token)
	}
}

func (t *tokens) word(want string) (word string) {
	if len(t.rest) == 0 || slices.Contains([]string{"(", ")", "!", ","}, t.rest[0]) {
		t.unexpected(want)
		return ""
	}
	word, t.rest = t.rest[0], t.rest[1:]
	return word
}

func (t *tokens) name(want string) string {
	name := t.word(want)
	if unrecorded.MatchString(name) {
		t.fail(errors.New(name + " is not recorded"))
	}
	return name
}
