package web

import (
	"math"
	"time"

	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/store/read"
)

const chartSteps = 96

// chart is what a queue held over a period. Lengths are percentages, so that the picture stretches and its text does not.
type chart struct {
	Columns []column
	// Top is the value of a full column.
	Top float64
	// InContainers is set if the size of a container is unknown, so that memory would mislead.
	InContainers bool
	Ticks        []time.Time
	// Busiest is the middle of the highest column, and zero if all are empty.
	Busiest time.Time
}

type column struct {
	X, Y, Width, Height string
	Middle              time.Time
	Value               float64
}

func chartStep(scope read.Scope) time.Duration {
	return (scope.Until.Sub(scope.Since) / chartSteps).Truncate(time.Millisecond) + time.Millisecond
}

func newChart(scope read.Scope, rows []history.Occupancy) chart {
	var c chart
	for _, row := range rows {
		c.InContainers = c.InContainers || row.MemoryMB == nil
	}
	step, values := chartStep(scope), make([]float64, chartSteps)
	for _, row := range rows {
		value := row.Containers
		if !c.InContainers {
			value = *row.MemoryMB
		}
		values[min(max(row.Since.Sub(scope.Since).Round(step)/step, 0), chartSteps-1)] += value
	}
	peak := largest(values, func(value float64) any { return value })
	// A quarter of a power of two keeps the labels of the axis round in megabytes.
	unit := max(1, math.Exp2(math.Floor(math.Log2(max(peak, 1)))-2))
	c.Top = math.Ceil(peak/unit) * unit
	for i, value := range values {
		middle := scope.Since.Add(step*time.Duration(i) + step/2).Truncate(time.Millisecond)
		if value > 0 {
			c.Columns = append(c.Columns, column{
				X: percent(i, chartSteps), Width: percent(0.85, chartSteps), Y: percent(c.Top-value, c.Top), Height: percent(value, c.Top),
				Middle: middle, Value: value,
			})
			if value == peak {
				c.Busiest = middle
			}
		}
	}
	c.Ticks = []time.Time{scope.Since, scope.Since.Add(step * chartSteps / 2), scope.Until}
	return c
}

// Label words one of the chart's values.
func (c chart) Label(value float64) string {
	if c.InContainers {
		return rounded(value) + " containers"
	}
	return size(value)
}

// Half is the value of the middle grid line.
func (c chart) Half() float64 { return c.Top / 2 }
