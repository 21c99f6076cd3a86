package yarnrest

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
)

func FuzzWhateverIsDecodedFitsAnEvent(f *testing.F) {
	f.Add([]byte(`{"app":{"name":12,"numbers":["1700000000000",-1000,4294967295.5,"NaN"]}}`))
	f.Add([]byte(`{"name":{"a":1},"numbers":1e3,"id":"application_1_0001","resourceRequests":{}}`))
	f.Add([]byte("<app><name>\x1b[0m&#27;</name><numbers>-104</numbers></app>"))
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, reply := range []any{new(App), new(Attempt), new(Cluster), new(Container), new(Usage)} {
			if decode(body, "app", reply) == nil {
				require.True(t, json.Valid(body))
			}
		}
		var reply struct {
			Name    Text         `json:"name"    xml:"name"`
			Numbers list[Number] `json:"numbers" xml:"numbers"`
		}
		if decode(body, "app", &reply) != nil && decodeXML(body, &reply) != nil {
			return
		}
		for _, n := range reply.Numbers {
			data := events.Container{Diagnostics: string(reply.Name), AllocatedAt: n.Time(), MemoryMB: n.Uint32(), ExitStatus: n.ExitStatus()}
			_, err := events.New(events.RMSource("prod"), events.ContainerDescribed, "container_1_0001_01_000001", "", time.Unix(1e9, 0), data).CloudEvent()
			require.NoError(t, err)
			if small := n.Uint32(); small != nil {
				require.InDelta(t, n.value, *small, 0.5)
			}
		}
	})
}
