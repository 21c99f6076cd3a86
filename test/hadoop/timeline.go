package hadoop

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Timeline receives what ResourceManagers push to a version 1 Timeline Server.
// That is YARN's own account of every container, by a path that Yarntrail does not use.
type Timeline struct {
	address    string
	mutex      sync.Mutex
	containers map[string]ReportedContainer
}

// ReportedContainer is a ResourceManager's account of a container.
type ReportedContainer struct {
	Host string `json:"YARN_CONTAINER_ALLOCATED_HOST"`
	// MemoryMB is 0 if only the container's end was reported.
	MemoryMB uint32 `json:"YARN_CONTAINER_ALLOCATED_MEMORY"`
	// ExitStatus is nil until the container's end is reported.
	ExitStatus  *int32 `json:"YARN_CONTAINER_EXIT_STATUS"`
	Diagnostics string `json:"YARN_CONTAINER_DIAGNOSTICS_INFO"`
	// Created and Finished are epoch milliseconds.
	Created, Finished int64
}

type timelineEntity struct {
	EntityType string
	// Hadoop 3.5 names the id differently.
	Entity, EntityID string
	OtherInfo        ReportedContainer
	Events           []struct {
		EventType string
		Timestamp int64
		EventInfo ReportedContainer
	}
}

func startTimeline(t testing.TB) *Timeline {
	timeline := &Timeline{containers: map[string]ReportedContainer{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Each post follows an OPTIONS request. A killed ResourceManager may leave a body unfinished.
		if body, err := io.ReadAll(r.Body); err == nil && r.Method == http.MethodPost {
			var post struct{ Entities []timelineEntity }
			assert.NoError(t, json.Unmarshal(body, &post), "%s", body)
			for _, entity := range post.Entities {
				timeline.add(entity)
			}
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"errors":[]}`)
	}))
	t.Cleanup(server.Close)
	timeline.address = server.Listener.Addr().String()
	return timeline
}

func (tl *Timeline) add(entity timelineEntity) {
	if entity.EntityType != "YARN_CONTAINER" {
		return
	}
	tl.mutex.Lock()
	defer tl.mutex.Unlock()
	id := cmp.Or(entity.Entity, entity.EntityID)
	c := tl.containers[id]
	c.Host, c.MemoryMB = cmp.Or(c.Host, entity.OtherInfo.Host), cmp.Or(c.MemoryMB, entity.OtherInfo.MemoryMB)
	for _, event := range entity.Events {
		if event.EventType == "YARN_CONTAINER_CREATED" {
			c.Created = event.Timestamp
		} else if c.ExitStatus == nil {
			c.Finished = event.Timestamp
			c.ExitStatus, c.Diagnostics = event.EventInfo.ExitStatus, event.EventInfo.Diagnostics
		}
	}
	tl.containers[id] = c
}

// Containers returns the containers reported so far, by id.
func (tl *Timeline) Containers() map[string]ReportedContainer {
	tl.mutex.Lock()
	defer tl.mutex.Unlock()
	return maps.Clone(tl.containers)
}

// Await waits until a container has been reported.
func (tl *Timeline) Await(t testing.TB, id string) {
	t.Helper()
	await(t, "the report of "+id, func() bool {
		_, ok := tl.Containers()[id]
		return ok
	})
}
