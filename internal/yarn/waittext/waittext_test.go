package waittext

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"

	"github.com/yarntrail/yarntrail/events"
)

const (
	stamp    = "[Tue Mar 03 11:00:05 +0100 2026] "
	pending  = stamp + "Application is added to the scheduler and is not yet activated. "
	active   = stamp + "Application is Activated, waiting for resources to be assigned for AM. "
	amLimits = " Details : AM Partition = <DEFAULT_PARTITION>; AM Resource Request = <memory:2048, vCores:2>; " +
		"Queue Resource Limit for AM = <memory:4096, vCores:1>; User AM Resource Limit of the queue = <memory:1024, vCores:1>; " +
		"Queue AM Resource Usage = <memory:3072, vCores:3, yarn.io/gpu: 1>; "
	absolutes = "Queue's capacity (absolute resource) = <memory:2048, vCores:2> ; Queue's used capacity (absolute resource) = " +
		"<memory:1024, vCores:1> ; Queue's max capacity (absolute resource) = <memory:4096, vCores:4> ; "
	fairRequest = pending + " (Resource request: <memory:2048, vCores:2> exceeds "
)

func capacities(partition string, totalMB int, used, limit string) string {
	return fmt.Sprintf(" Details : AM Partition = %s ; Partition Resource = <memory:%d, vCores:8> ; Queue's Absolute capacity = 25.0 %% ; "+
		"Queue's Absolute used capacity = %s %% ; Queue's Absolute max capacity = %s %% ; ", partition, totalMB, used, limit)
}

func lastNode(freeMB int) string {
	return fmt.Sprintf(" Last Node which was processed for the application : worker1:8041 ( Partition : [], "+
		"Total resource : <memory:8192, vCores:8>, Available resource : <memory:%d, vCores:3> ).", freeMB)
}

func TestReasons(t *testing.T) {
	roomy := capacities(defaultPartition, 8192, "12.5", "50.0")
	for reason, texts := range map[events.WaitReason][]string{
		events.WaitQueueAMLimit: {
			pending + "Queue's AM resource limit exceeded. " + amLimits,
			fairRequest + "maximum AM resource allowed).",
		},
		events.WaitUserAMLimit: {pending + "User's AM resource limit exceeded. " + amLimits},
		events.WaitMaxRunningApps: {
			pending + `The user "etl" has reached the maximum limit of runnable applications.`,
			pending + `The queue "root.etl" has reached the maximum limit of runnable applications.`,
		},
		events.WaitClusterEmpty: {
			pending + "Skipping AM assignment as cluster resource is empty. " + amLimits,
			active + capacities(defaultPartition, 0, "NaN", "100.0"),
		},
		events.WaitQueueFull: {
			active + capacities(defaultPartition, 8192, "50.0", "50.0") + absolutes,
			active + capacities(defaultPartition, 8192, "33.333332", "33.333336"),
			active + lastNode(0) + capacities("gpu", 8192, "112.5", "100.0"),
			fairRequest + "current queue or its parents maximum resource allowed).",
		},
		events.WaitUserLimit: {
			active + "User capacity has reached its maximum limit." + roomy,
			active + "User capacity has reached its maximum limit, user limit is <memory:1024, vCores:1>, " +
				"resource used by etl is <memory:2048, vCores:2>." + roomy,
		},
		events.WaitNoNodeFits: {
			active + lastNode(0) + roomy,
			active + capacities("gpu", 0, "0.0", "100.0"),
			fairRequest + "the available resources of the node and the request is reserved)",
			fairRequest + "the available resources of the node and the request cannot be reserved)",
		},
		events.WaitAMStarting: {
			stamp + "Scheduler has assigned a container for AM, waiting for AM container to be launched",
			"AM container is launched, waiting for AM container to Register with RM",
		},
		events.WaitNoReasonGiven: {
			active + roomy,
			active + lastNode(512) + roomy,
			active + capacities(defaultPartition, 8192, "1.0E-4", "NaN"),
			active,
		},
		events.WaitOther: {
			active + "Skipping assigning to Node in Ignore Exclusivity mode. " + lastNode(512) + roomy,
			active + "Skipped scheduling for this Node as its black listed. " + lastNode(0) + roomy,
			active + "Skipping assigning to Node as request locality is not matching. " + lastNode(512) + roomy,
			active + "Scheduling of container failed. " + lastNode(512) + roomy,
			pending + "The budget is spent. " + amLimits,
			stamp + "A stage of some vendor's.",
		},
	} {
		for _, text := range texts {
			got := Parse(text)
			assert.Equal(t, reason, got.Wait.Reason, text)
			assert.Equal(t, text, got.Wait.Text)
			assert.True(t, got.FromScheduler, text)
		}
	}
}

func TestNumbers(t *testing.T) {
	n := func(value uint64) *uint64 { return &value }
	for text, want := range map[string]events.Wait{
		pending + "Queue's AM resource limit exceeded. " + amLimits: {
			Partition: defaultPartition, AMRequestMB: n(2048), AMRequestVcores: n(2),
			QueueAMLimitMB: n(4096), UserAMLimitMB: n(1024), QueueAMUsedMB: n(3072),
		},
		active + lastNode(512) + capacities("gpu", 8192, "1.0E-4", "50.0") + absolutes: {
			Partition: "gpu", PartitionMB: n(8192), QueueCapacityPercent: new(25.0), QueueUsedPercent: new(1e-4),
			QueueMaxPercent: new(50.0), QueueMaxMB: n(4096), Node: "worker1:8041", NodeAvailableMB: n(512),
		},
		active + capacities("gpu", 0, "NaN", "Infinity"): {Partition: "gpu", PartitionMB: n(0), QueueCapacityPercent: new(25.0)},
		fairRequest + "current queue or its parents maximum resource allowed). Max share of queue: <memory:1024, vCores:4>": {
			AMRequestMB: n(2048), AMRequestVcores: n(2), QueueMaxMB: n(1024),
		},
	} {
		got := Parse(text).Wait
		got.Reason, got.Text = "", ""
		assert.Empty(t, cmp.Diff(want, got), text)
	}
}

func TestStamps(t *testing.T) {
	assert.Equal(t, time.Date(2026, 3, 3, 10, 0, 5, 0, time.UTC), Parse(active).Stamp)

	french := Parse("[mar. mars 03 11:00:05 +0100 2026] " + inactivated + " User's AM resource limit exceeded. ")
	assert.Equal(t, events.WaitUserAMLimit, french.Wait.Reason)
	assert.Zero(t, french.Stamp)
}

func TestTextsOfAnEndAreNotTheSchedulers(t *testing.T) {
	for _, text := range []string{"", "Application was killed by user etl", "[2026-03-03 10:00:05.123]Container killed on request."} {
		assert.False(t, Parse(text).FromScheduler, text)
	}
	assert.Empty(t, Parse(" ").Wait.Reason)
}
