// Package e2e tests the whole path from logs or events to HTTP and SQL.
package e2e

import (
	"testing"

	"github.com/yarntrail/yarntrail/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
