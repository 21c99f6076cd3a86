package waittext

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/yarn/yarntext"
)

func FuzzParse(f *testing.F) {
	const stamp = "[Fri Jan 31 12:00:00 +0000 2025] "
	f.Add(stamp + launched)
	f.Add(stamp + inactivated + " Queue's AM resource limit exceeded.  " + detailsMarker + defaultPartition +
		"; AM Resource Request = <memory:2048, vCores:1>; Queue Resource Limit for AM = <memory:1024, vCores:1>; " +
		"User AM Resource Limit of the queue = <memory:1024, vCores:1>; Queue AM Resource Usage = <memory:1024, vCores:1>; ")
	f.Add(stamp + activated + " " + lastNodeMarker + "n1:45454 ( Partition : [], Total resource : <memory:4096, vCores:4>, " +
		"Available resource : <memory:512, vCores:1> ). " + detailsMarker + "gpu ; Partition Resource = <memory:8192, vCores:8> ; " +
		"Queue's Absolute capacity = 50.0 % ; Queue's Absolute used capacity = NaN % ; Queue's Absolute max capacity = 1.0E2 % ; ")
	f.Fuzz(func(t *testing.T, text string) {
		wait := Parse(text).Wait
		if strings.TrimSpace(text) == "" {
			require.Zero(t, wait)
			return
		}
		require.Equal(t, yarntext.Clip(text), wait.Text)
		_, err := events.New(events.RMSource("prod"), events.WaitStarted, "appattempt_1_0001_000001", "", time.Unix(1e9, 0), wait).CloudEvent()
		require.NoError(t, err)
	})
}
