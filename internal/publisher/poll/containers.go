package poll

import (
	"context"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/yarn/yarnrest"
	"github.com/yarntrail/yarntrail/internal/yarn/yarntext"
)

// life is a container that the log has named. Its creation may not be in the log.
type life struct {
	Account

	id        events.ContainerID
	createdAt time.Time
}

// containerEnd is the end of a container as the log told it.
type containerEnd struct {
	*life

	at     time.Time
	logged events.Container
	// recovered containers were measured only since their NodeManager restarted.
	recovered bool
}

func (p *NM) describeCreated(ctx context.Context, begun *life) result {
	container, err := p.client.Container(ctx, begun.id)
	if err == nil {
		p.describe(begun, "rest", begun.createdAt, placement(container))
	}
	return p.rest.judge(ctx, err)
}

func (p *NM) describeEnded(ctx context.Context, end containerEnd) result {
	container, err := p.client.Container(ctx, end.id)
	if err != nil {
		return p.rest.judge(ctx, err)
	}
	data := placement(container)
	// A restarted NodeManager takes an ended container through its states again.
	if container.State == "DONE" {
		data.ExitStatus = container.ExitCode.ExitStatus()
		data.Outcome = end.outcome(data.ExitStatus)
		data.Diagnostics = containerDiagnostics(container.Diagnostics, end.logged, data.ExitStatus)
	}
	p.describe(end.life, "rest-end", end.at, data)
	return p.rest.judge(ctx, nil)
}

func (p *NM) describeUsage(ctx context.Context, end containerEnd) result {
	age := time.Since(end.createdAt)
	usage, err := p.client.Usage(ctx, end.id)
	if result := p.jmx.judge(ctx, err); err != nil {
		return result
	}
	if !usage.Final() {
		// A bean is also empty if somebody else read it while its container ran, and then may be much older.
		const step = 5 * time.Second
		if known := time.Duration(p.emptyFor.Load()); usage.Empty() && !end.createdAt.IsZero() && age > known && age < known+step {
			p.emptyFor.Store(int64(age))
		}
		return again
	}
	var data events.Container
	if !end.recovered {
		data.PeakMemoryMB, data.MeanMemoryMB = peakAndMean(
			usage.MemorySamples, usage.MemoryMeanSamples, usage.MemoryMaxMB, usage.MemoryMeanMB)
		data.PeakCPUPercent, data.MeanCPUPercent = peakAndMean(
			usage.CPUSamples, usage.CPUMeanSamples, usage.CPUMaxPercent, usage.CPUMeanPercent)
	}
	// The bean outlives the container's REST entry, so it is a second chance at the exact status.
	if usage.FinishTime.Positive() {
		data.ExitStatus = usage.ExitCode.ExitStatus()
		data.Outcome = end.outcome(data.ExitStatus)
	}
	p.describe(end.life, "jmx", end.at, data)
	return done
}

func (p *NM) describe(c *life, topic string, at time.Time, answer events.Container) {
	p.tell(c.id, topic, at, c.News(answer))
}

func (p *NM) tell(id events.ContainerID, topic string, at time.Time, data events.Container) {
	if data != (events.Container{}) {
		p.out.send(p.out.event(events.ContainerDescribed, id, topic, at, data))
	}
}

// outcome returns what a status adds to the log. A process's own code may only confirm the
// log's outcome, because a 143 does not say who stopped the process.
func (e containerEnd) outcome(status *events.ExitStatus) events.Outcome {
	if status == nil || status.Outcome() == events.OutcomeUnknown || *status >= 0 && status.Outcome() != e.logged.Outcome {
		return ""
	}
	return status.Outcome()
}

func placement(c yarnrest.Container) events.Container {
	data := events.Container{Node: clip(c.Node), User: clip(c.User)}
	if c.MemoryMB.Positive() {
		data.MemoryMB = c.MemoryMB.Uint32()
	}
	if c.Vcores.Positive() {
		data.Vcores = c.Vcores.Uint32()
	}
	return data
}

// peakAndMean leaves out a mean that does not cover every sample.
func peakAndMean(samples, samplesInMean, highest, average yarnrest.Number) (peak, mean *uint32) {
	switch {
	case !samples.Positive():
		return nil, nil
	case samplesInMean != samples:
		return highest.Uint32(), nil
	}
	return highest.Uint32(), average.Uint32()
}

func clip(text yarnrest.Text) string { return yarntext.Clip(string(text)) }
