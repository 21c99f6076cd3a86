package telemetry

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/prometheus/procfs"
	"go.opentelemetry.io/otel/metric"
)

// observeProcess uses instruments, because Prometheus's own process collector would not reach OTLP.
func observeProcess(provider metric.MeterProvider) error {
	if runtime.GOOS != "linux" {
		return nil
	}
	meter := provider.Meter("github.com/yarntrail/yarntrail/internal/platform/telemetry")
	memory, memoryErr := meter.Int64ObservableUpDownCounter("process.memory.usage",
		metric.WithUnit("By"), metric.WithDescription("Resident memory of the process."))
	cpu, cpuErr := meter.Float64ObservableCounter("process.cpu.time",
		metric.WithUnit("s"), metric.WithDescription("CPU time that the process has used."))
	if err := errors.Join(memoryErr, cpuErr); err != nil {
		return err
	}
	_, err := meter.RegisterCallback(func(_ context.Context, observer metric.Observer) error {
		usage, err := processUsage()
		if err != nil {
			return fmt.Errorf("read the process's memory and CPU time: %w", err)
		}
		observer.ObserveInt64(memory, int64(usage.ResidentMemory()))
		observer.ObserveFloat64(cpu, usage.CPUTime())
		return nil
	}, memory, cpu)
	return err
}

func processUsage() (procfs.ProcStat, error) {
	self, err := procfs.Self()
	if err != nil {
		return procfs.ProcStat{}, err
	}
	return self.Stat()
}
