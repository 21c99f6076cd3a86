// Package schema holds Yarntrail's ClickHouse tables and views, and the JSON Schema of each event payload.
package schema

import (
	"embed"
	"io/fs"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Migrations returns the files migrations/*.sql, which a collector applies in the order of their names.
func Migrations() fs.FS { return migrations }
