package manual

import (
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	code        = regexp.MustCompile("(?s)```.*?```")
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func prose(t *testing.T, page string) string { return code.ReplaceAllString(read(t, page), "") }

// anchors are those that GitHub gives a page's headings.
func anchors(t *testing.T, page string) (all []string) {
	for _, found := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		all = append(all, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return all
}

func pages(t *testing.T, patterns ...string) (all []string) {
	for _, pattern := range patterns {
		found, err := filepath.Glob(path.Join(root, pattern))
		require.NoError(t, err)
		require.NotEmpty(t, found, pattern)
		for _, page := range found {
			all = append(all, strings.TrimPrefix(page, root+"/"))
		}
	}
	return all
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, page := range pages(t, "*.md", "docs/*.md", "docs/*/*.md", "examples/*/*.md") {
		for _, found := range link.FindAllStringSubmatch(prose(t, page), -1) {
			target := page
			if found[1] != "" {
				target = path.Join(path.Dir(page), found[1])
			}
			there, _ := filepath.Glob(path.Join(root, target))
			if assert.NotEmpty(t, there, "%s: %s", page, found[0]) && found[2] != "" {
				assert.Contains(t, anchors(t, target), found[2], "%s: %s", page, found[0])
			}
		}
	}
}

func TestTheREADMELeadsToEveryPage(t *testing.T) {
	for _, page := range pages(t, "docs/*.md", "docs/*/*.md") {
		assert.Contains(t, read(t, "README.md"), "("+page+")")
	}
}
