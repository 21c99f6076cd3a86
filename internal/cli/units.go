package cli

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Age is how long history is kept. Zero is for ever.
type Age time.Duration

// UnmarshalText reads days or hours. It refuses 6m, which is no more likely to mean minutes than months.
func (a *Age) UnmarshalText(text []byte) error {
	const longest = 36500 * day
	units := map[string]time.Duration{"d": day, "h": time.Hour}
	if value := string(text); value == "" || value == "0" || value == "off" {
		*a = 0
		return nil
	}
	number, unit := splitQuantity(text)
	age := number * float64(units[unit])
	if age < float64(time.Hour) || age > float64(longest) {
		return fmt.Errorf("expected days or hours from 1h to 36500d, such as 90d, or off, but got %q", text)
	}
	*a = Age(age)
	return nil
}

// Size is a number of bytes.
type Size uint64

// UnmarshalText reads a number with a unit. A bare number is refused, because YARN's users would mean megabytes.
func (s *Size) UnmarshalText(text []byte) error {
	units := map[string]float64{
		"m": 1 << 20, "mib": 1 << 20, "mb": 1e6,
		"g": 1 << 30, "gib": 1 << 30, "gb": 1e9,
		"t": 1 << 40, "tib": 1 << 40, "tb": 1e12,
	}
	number, unit := splitQuantity(text)
	size := number * units[unit]
	if size < 1e6 || size >= math.MaxInt64 {
		return fmt.Errorf("expected a size of at least 1MB, such as 512MiB or 2GiB, but got %q", text)
	}
	*s = Size(size)
	return nil
}

var quantity = regexp.MustCompile(`^\s*(\d{1,18}(?:\.\d+)?) ?([a-z]+)\s*$`)

// splitQuantity returns zero for text of another shape.
func splitQuantity(text []byte) (number float64, unit string) {
	parts := quantity.FindStringSubmatch(strings.ToLower(string(text)))
	if parts == nil {
		return 0, ""
	}
	number, _ = strconv.ParseFloat(parts[1], 64)
	return number, parts[2]
}
