package migrate

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// placement is one host's place in a sharded database.
type placement struct {
	Layout

	database string
	shard    uint32
	replica  string
}

// step is a statement for a host's local database, or for the sharded one in front of it.
type step struct {
	front bool
	sql   string
}

var (
	comments  = regexp.MustCompile(`(?m)^\s*--.*\n`)
	creation  = regexp.MustCompile(`^CREATE (TABLE|VIEW|MATERIALIZED VIEW) IF NOT EXISTS (\w+)`)
	parameter = regexp.MustCompile(`\{\w+:`)
	appColumn = regexp.MustCompile(`(?m)^\s+app_id\s`)
	mergeTree = regexp.MustCompile(`ENGINE = (\w*MergeTree)(?:\((.*?)\))?`)
)

// derive turns a statement for one server into those for one host of a cluster.
//
// All rows of an app are on one shard, and all rows of no app on the first, so a view runs on each shard by itself.
// Two kinds run in front, over all shards: those with parameters, which a Distributed table cannot pass on,
// and those named cluster_*, which merge the rows of many apps.
func (p placement) derive(statement string) ([]step, error) {
	statement = strings.TrimSuffix(strings.TrimSpace(comments.ReplaceAllString(statement, "")), ";")
	match := creation.FindStringSubmatch(statement)
	if match == nil {
		return nil, fmt.Errorf("no rule says how to shard %.60q", statement)
	}
	switch kind, name := match[1], match[2]; {
	case kind == "MATERIALIZED VIEW":
		return []step{{sql: statement}}, nil
	case kind == "TABLE":
		key := "0"
		if appColumn.MatchString(statement) {
			key = fmt.Sprintf("if(app_id = '', 0, cityHash64(app_id) %% %d)", p.Weight)
		}
		return []step{{sql: p.replicate(name, statement)}, p.distribute(name, key)}, nil
	case parameter.MatchString(statement):
		return []step{{front: true, sql: statement}}, nil
	case strings.HasPrefix(name, "cluster_"):
		forward := fmt.Sprintf("CREATE VIEW IF NOT EXISTS %[1]s AS SELECT * FROM %[2]s.%[1]s", name, identifier(p.database))
		return []step{{front: true, sql: statement}, {sql: forward}}, nil
	default:
		return []step{{sql: statement}, p.distribute(name)}, nil
	}
}

// distribute copies the columns and comments of a local table or view. Without a key it takes no inserts.
func (p placement) distribute(name string, key ...string) step {
	local := LocalDatabase(p.database)
	arguments := append([]string{literal(p.Cluster), literal(local), literal(name)}, key...)
	return step{front: true, sql: fmt.Sprintf("CREATE TABLE IF NOT EXISTS %[1]s AS %[2]s.%[1]s ENGINE = Distributed(%[3]s)",
		name, identifier(local), strings.Join(arguments, ", "))}
}

func (p placement) replicate(name, statement string) string {
	engine := mergeTree.FindStringSubmatch(statement)
	if !p.Replicated || engine == nil {
		return statement
	}
	path := fmt.Sprintf("/clickhouse/yarntrail/%s/%s/%d/%s", url.PathEscape(p.Cluster), url.PathEscape(p.database), p.shard, name)
	arguments := []string{literal(path), literal(p.replica)}
	if engine[2] != "" {
		arguments = append(arguments, engine[2])
	}
	statement = strings.Replace(statement, engine[0], fmt.Sprintf("ENGINE = Replicated%s(%s)", engine[1], strings.Join(arguments, ", ")), 1)

	// A repeated insert must reach the views again, and a rebuild repeats them all.
	const keepRepeats = "\nSETTINGS replicated_deduplication_window = 0"
	if before, settings, found := strings.Cut(statement, "\nSETTINGS "); found {
		return before + keepRepeats + ", " + settings
	}
	return statement + keepRepeats
}

var escaper = strings.NewReplacer(`\`, `\\`, "'", `\'`, "`", "\\`")

func literal(text string) string { return "'" + escaper.Replace(text) + "'" }

func identifier(name string) string { return "`" + escaper.Replace(name) + "`" }
