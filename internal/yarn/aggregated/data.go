package aggregated

import (
	"errors"
	"io"
	"math"
)

// data reads Java's and Hadoop's encodings. After an error, all that it gives is zero.
type data struct {
	from io.Reader
	err  error
}

func (d *data) fail(problem string) {
	if d.err == nil {
		d.err = errors.New(problem)
	}
}

// bytes is for names and numbers, and so refuses a long run.
func (d *data) bytes(n int64) []byte {
	if n < 0 || n > math.MaxUint16 {
		d.fail("a name has an impossible length")
	}
	if d.err != nil {
		return nil
	}
	read := make([]byte, n)
	if _, d.err = io.ReadFull(d.from, read); d.err != nil {
		return nil
	}
	return read
}

func (d *data) skip(n int64) {
	if d.err == nil {
		_, d.err = io.CopyN(io.Discard, d.from, n)
	}
}

// extend appends big-endian bytes to a number.
func (d *data) extend(high, n int64) int64 {
	for _, b := range d.bytes(n) {
		high = high<<8 | int64(b)
	}
	return high
}

func (d *data) unsigned(n int64) int64 { return d.extend(0, n) }

func (d *data) signed(n int64) int64 { return d.extend(int64(int8(d.unsigned(1))), n-1) } // the first byte has the sign

// varying is TFile's own number, which is not Hadoop's usual one.
func (d *data) varying() int64 {
	switch first := d.signed(1); {
	case first >= -32:
		return first
	case first >= -72:
		return d.extend(first+52, 1)
	case first >= -104:
		return d.extend(first+88, 2)
	case first >= -120:
		return d.extend(first+112, 3)
	default:
		return d.signed(first + 129)
	}
}

// name is TFile's string, and utf Java's.
func (d *data) name() string { return string(d.bytes(d.varying())) }

func (d *data) utf() string { return string(d.bytes(d.unsigned(2))) }
