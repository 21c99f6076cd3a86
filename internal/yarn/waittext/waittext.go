// Package waittext reads the diagnostics in which YARN's schedulers say why an application waits.
package waittext

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/yarn/yarntext"
)

const (
	inactivated = "Application is added to the scheduler and is not yet activated."
	activated   = "Application is Activated, waiting for resources to be assigned for AM."
	assigned    = "Scheduler has assigned a container for AM"
	launched    = "AM container is launched, waiting for AM container to Register with RM"

	detailsMarker    = "Details : AM Partition = "
	lastNodeMarker   = "Last Node which was processed for the application : "
	defaultPartition = "<DEFAULT_PARTITION>"
)

// Day and month names follow the RM's locale.
var stampPattern = regexp.MustCompile(`^\[([^\]\n]+ \d\d:\d\d:\d\d [+-]\d{4} \d{4})\] `)

// Reading is what one text says.
type Reading struct {
	// Wait has no reason if the text is empty.
	Wait events.Wait
	// FromScheduler is false for a text that lacks the schedulers' form, and so may tell of an end.
	FromScheduler bool
	// Activated means that the app has passed the limits on AMs.
	Activated bool
	// Stamp is the second in which the scheduler wrote the text, or zero if unknown.
	Stamp time.Time
}

// Parse reads a text. One that it does not know has the reason "other".
func Parse(text string) Reading {
	body := strings.TrimSpace(text)
	if body == "" {
		return Reading{}
	}
	r := Reading{Wait: events.Wait{Reason: events.WaitOther, Text: yarntext.Clip(text)}}
	if stamp := stampPattern.FindStringSubmatch(body); stamp != nil {
		r.FromScheduler, body = true, body[len(stamp[0]):]
		if at, err := time.Parse("Mon Jan 02 15:04:05 -0700 2006", stamp[1]); err == nil {
			r.Stamp = at.UTC()
		}
	}
	readNumbers(body, &r.Wait)
	remark, _, _ := strings.Cut(body, detailsMarker)
	switch {
	case strings.HasPrefix(body, assigned), strings.HasPrefix(body, launched):
		r.Wait.Reason = events.WaitAMStarting
	case strings.HasPrefix(body, inactivated):
		r.Wait.Reason = inactivatedReason(strings.TrimSpace(yarntext.After(remark, inactivated)))
	case strings.HasPrefix(body, activated):
		remark, _, _ = strings.Cut(yarntext.After(remark, activated), lastNodeMarker)
		r.Activated, r.Wait.Reason = true, activatedReason(strings.TrimSpace(remark), r.Wait)
	default:
		return r
	}
	r.FromScheduler = true
	return r
}

func inactivatedReason(remark string) events.WaitReason {
	switch {
	case remark == "":
		return events.WaitNoReasonGiven
	case strings.HasSuffix(remark, " has reached the maximum limit of runnable applications."):
		return events.WaitMaxRunningApps
	case strings.HasPrefix(remark, "Queue's AM resource limit exceeded"),
		strings.Contains(remark, " exceeds maximum AM resource allowed"):
		return events.WaitQueueAMLimit
	case strings.HasPrefix(remark, "User's AM resource limit exceeded"):
		return events.WaitUserAMLimit
	case strings.HasPrefix(remark, "Skipping AM assignment as cluster resource is empty"):
		return events.WaitClusterEmpty
	case strings.Contains(remark, " exceeds current queue or its parents maximum resource allowed"):
		return events.WaitQueueFull
	case strings.Contains(remark, " exceeds the available resources of the node"):
		return events.WaitNoNodeFits
	}
	return events.WaitOther
}

// activatedReason goes by the numbers, because the Capacity Scheduler names no reason here but the user limit.
func activatedReason(remark string, w events.Wait) events.WaitReason {
	const floatError = 1e-3 // the percentages are products of 32-bit floats
	noNodes := w.PartitionMB != nil && *w.PartitionMB == 0
	switch {
	case noNodes && w.Partition == defaultPartition:
		return events.WaitClusterEmpty
	case noNodes:
		return events.WaitNoNodeFits // no node has the label
	case strings.HasPrefix(remark, "User capacity has reached its maximum limit"):
		return events.WaitUserLimit
	case remark != "":
		return events.WaitOther
	case w.QueueUsedPercent != nil && w.QueueMaxPercent != nil && *w.QueueUsedPercent >= *w.QueueMaxPercent-floatError:
		return events.WaitQueueFull
	case w.NodeAvailableMB != nil && *w.NodeAvailableMB == 0:
		return events.WaitNoNodeFits
	}
	return events.WaitNoReasonGiven
}

func readNumbers(text string, w *events.Wait) {
	megabytes := func(label string) *uint64 {
		memory, _ := yarntext.Resource[uint64](yarntext.After(text, label))
		return memory
	}
	percent := func(label string) *float64 {
		value, err := strconv.ParseFloat(yarntext.WordAfter(text, label), 64)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return nil
		}
		return &value
	}
	w.AMRequestMB, w.AMRequestVcores = yarntext.Resource[uint64](
		cmp.Or(yarntext.After(text, "AM Resource Request = "), yarntext.After(text, "(Resource request: ")))
	w.QueueAMLimitMB = megabytes("Queue Resource Limit for AM = ")
	w.QueueAMUsedMB = megabytes("Queue AM Resource Usage = ")
	w.UserAMLimitMB = megabytes("User AM Resource Limit of the queue = ")

	partition, _, _ := strings.Cut(yarntext.After(text, detailsMarker), ";")
	w.Partition = yarntext.Clip(strings.TrimSpace(partition))
	w.PartitionMB = megabytes("Partition Resource = ")
	w.QueueCapacityPercent = percent("Queue's Absolute capacity = ")
	w.QueueUsedPercent = percent("Queue's Absolute used capacity = ")
	w.QueueMaxPercent = percent("Queue's Absolute max capacity = ")
	w.QueueMaxMB = cmp.Or(megabytes("Queue's max capacity (absolute resource) = "), megabytes("Max share of queue: "))

	w.Node = yarntext.Clip(yarntext.WordAfter(text, lastNodeMarker))
	w.NodeAvailableMB = megabytes("Available resource : ")
}
