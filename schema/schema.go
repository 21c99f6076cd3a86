// Package schema embeds the migrations for the collector. It is not for other programs, which can read the JSON Schemas in payloads/.
package schema

import (
	"embed"
	"io/fs"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Migrations returns the files migrations/*.sql, which a collector applies in the order of their names.
func Migrations() fs.FS { return migrations }
