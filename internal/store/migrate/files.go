package migrate

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/yarntrail/yarntrail/schema"
)

// migration is a list of statements, and what schema_migrations records once they have all run.
type migration struct {
	version    uint32
	name       string
	statements []statement
}

type statement struct {
	sql string
	// needs names a table without which the statement is passed over.
	needs string
}

var (
	comments  = regexp.MustCompile(`(?m)^--.*\n`)
	condition = regexp.MustCompile(`(?m)^-- If it exists: (\w+)$`)
	reference = regexp.MustCompile(`(?:FROM|JOIN) (\w+)`)
)

func parse(text string) (statements []statement) {
	for part := range strings.SplitSeq(strings.TrimSuffix(strings.TrimSpace(text), ";"), ";\n") {
		s := statement{sql: strings.TrimSpace(comments.ReplaceAllString(part, ""))}
		if match := condition.FindStringSubmatch(part); match != nil {
			s.needs = match[1]
		}
		statements = append(statements, s)
	}
	return statements
}

func readFile(name string) string {
	text, _ := fs.ReadFile(schema.Files(), name) // empty if there is none
	return string(text)
}

// migrations are oldest first. The last ends by replacing the views, and has their checksum in its name.
var migrations = func() (all []migration) {
	names, _ := fs.Glob(schema.Files(), "migrations/*.sql") // the pattern is valid
	for _, name := range names {
		number, _, _ := strings.Cut(path.Base(name), "_")
		version, _ := strconv.ParseUint(number, 10, 32) // a test checks the names
		all = append(all, migration{uint32(version), name, parse(readFile(name))})
	}
	last := &all[len(all)-1]
	last.statements = append(last.statements, views...)
	last.name += fmt.Sprintf(" and views %.6x", sha256.Sum256(fmt.Append(nil, views)))
	return all
}()

// views has each view after those that it reads.
var views = func() (ordered []statement) {
	visited := map[string]bool{}
	var visit func(file string)
	visit = func(file string) {
		text := readFile(file)
		if visited[file] || text == "" {
			return
		}
		visited[file] = true
		for _, match := range reference.FindAllStringSubmatch(text, -1) {
			visit("views/" + match[1] + ".sql")
		}
		ordered = append(ordered, parse(text)...)
	}
	files, _ := fs.Glob(schema.Files(), "views/*.sql") // the pattern is valid
	for _, file := range files {
		visit(file)
	}
	return ordered
}()

// applied is the last row of schema_migrations.
type applied struct {
	version uint32
	name    string
}

// lacks returns what is left to do of a migration.
func (a applied) lacks(m migration) []statement {
	switch last := migrations[len(migrations)-1]; {
	case a.version < m.version:
		return m.statements
	case a.version == last.version && m.version == last.version && a.name != last.name:
		return views
	}
	return nil
}
