package timeline

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// formula returns a random filter over some terms, and its value when folded from the left.
func formula(random *rand.Rand, terms []string, truths []bool, depth int) (text string, value bool) {
	for i := range 1 + random.IntN(3) {
		choice := random.IntN(len(terms))
		operand, truth := terms[choice], truths[choice]
		if depth > 0 && random.IntN(3) == 0 {
			operand, truth = formula(random, terms, truths, depth-1)
			operand = "(" + operand + ")"
		}
		switch {
		case i == 0:
			text, value = operand, truth
		case random.IntN(2) == 0:
			text, value = text+" and "+operand, value && truth
		default:
			text, value = text+"  OR "+operand, value || truth
		}
	}
	return text, value
}

func TestFiltersFoldFromTheLeft(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	values := valuesOf(info{Parent: &identifier{Type: "T", ID: "é<"}, Container: &containerInfo{Host: "7", Port: 7, State: "NEW"}})
	var infoTerms []string
	var infoTruths []bool
	for _, term := range []struct {
		text  string
		truth bool
	}{
		{"YARN_CONTAINER_STATE eq NEW", true}, {`YARN_CONTAINER_STATE EQ "NEW"`, true}, {"YARN_CONTAINER_STATE eq new", false},
		{"YARN_CONTAINER_STATE ne NEW", false}, {"YARN_CONTAINER_STATE ene OLD", true},
		{"absent eq 1", false}, {"absent ne 1", true}, {"absent ene 1", false},
		{"YARN_CONTAINER_ALLOCATED_PORT eq 7", true}, {"YARN_CONTAINER_ALLOCATED_HOST eq 7", false},
		{`SYSTEM_INFO_PARENT_ENTITY eq {"id":"\u00e9<","type":"T"}`, true}, {`SYSTEM_INFO_PARENT_ENTITY eq {"type":"T"}`, false},
	} {
		infoTerms, infoTruths = append(infoTerms, term.text), append(infoTruths, term.truth)
	}
	eventTerms, eventTruths := []string{"a", "a,b", "a, c", "!(c)", "! (c,d)", "!(c,a)", "c"}, []bool{true, true, false, true, true, false, false}

	for range 2000 {
		text, want := formula(random, infoTerms, infoTruths, 2)
		byInfo, err := parseInfoFilter(text)
		require.NoError(t, err, text)
		require.Equal(t, want, byInfo(values), text)

		text, want = formula(random, eventTerms, eventTruths, 2)
		byEvents, err := parseEventFilter(text)
		require.NoError(t, err, text)
		require.Equal(t, want, byEvents([]event{{ID: "a"}, {ID: "b"}}), text)
	}
}

func TestBadFiltersSayWhy(t *testing.T) {
	for text, want := range map[string]string{
		"k": "expected eq, ne or ene but got the end", "k eq": "expected a value", "k gt 1": `but got "gt"`, "k eq two words": `AND or OR but got "words"`,
		"(k eq 1": "expected ) but", "k eq 1)": `but got ")"`, "k eq 1 AND": "expected a key", "()": "expected a key",
		"YARN_CONTAINER_ALLOCATED_PRIORITY ne 1": "is not recorded", strings.Repeat("(", 100_000): "more than 200",
	} {
		_, err := parseInfoFilter(text)
		assert.ErrorContains(t, err, want)
	}
	for text, want := range map[string]string{
		"!a": "expected ( but", "a,": "expected an event", "a b": "AND or OR", "!(a OR b)": "expected ) but", "!(YARN_CONTAINER_KILLED)": "is not recorded",
	} {
		_, err := parseEventFilter(text)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzKeys(f *testing.F) {
	f.Add("a!b*", "*!\n")
	f.Fuzz(func(t *testing.T, user, flow string) {
		parts, ok := splitKey(joinKey("east", user, flow, "1", "app"), 2)
		require.True(t, ok)
		require.Equal(t, []string{"east", "app"}, parts)
	})
}
