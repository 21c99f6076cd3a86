// Package schema embeds the database's definition for the collector. It is not for other programs, which can read the JSON Schemas in payloads/.
package schema

import (
	"embed"
	"io/fs"
)

//go:embed migrations/*.sql views/*.sql
var files embed.FS

// Files returns migrations/NNNN_*.sql, which a collector applies once each in the order of their numbers,
// and views/*.sql, which it replaces whenever they differ from the database's.
func Files() fs.FS { return files }
