package spool

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
)

func sample(n int) (batch []events.Event) {
	for i := range n {
		batch = append(batch, events.New(events.RMSource("c"), events.AppDescribed, fmt.Sprintf("application_1_%04d", i), "", time.Unix(1e9, 0),
			json.RawMessage(`{"name":"`+strings.Repeat("x", 1000)+`"}`)))
	}
	return batch
}

func open(t *testing.T, dir string, maxBytes int) *Spool {
	s, err := Open(dir, maxBytes)
	require.NoError(t, err)
	return s
}

func drain(t *testing.T, s *Spool) (all []events.Event, losses []Loss) {
	require.NoError(t, s.Drain(func(batch []events.Event, loss Loss) error {
		if all = append(all, batch...); loss.Events > 0 {
			losses = append(losses, loss)
		}
		return nil
	}))
	return all, losses
}

func TestEventsOutliveAFailedSendAndARestart(t *testing.T) {
	dir, want := t.TempDir(), sample(700)
	s := open(t, dir, 1<<30)
	s.Add(want[:600]...)
	down := errors.New("down")
	require.ErrorIs(t, s.Drain(func([]events.Event, Loss) error { return down }), down)
	require.NoError(t, s.Sync())

	s = open(t, dir, 1<<30)
	s.Add(want[600:]...)
	got, losses := drain(t, s)
	assert.Equal(t, want, got)
	assert.Empty(t, losses)
	got, _ = drain(t, open(t, dir, 1<<30))
	assert.Empty(t, got)
}

func TestOverflowIsReportedOnceEvenAfterARestart(t *testing.T) {
	dir, offered := t.TempDir(), sample(1000)
	open(t, dir, 600_000).Add(offered...)
	got, losses := drain(t, open(t, dir, 600_000))
	require.Len(t, losses, 1)
	assert.InDelta(t, 510, len(got), 20)
	assert.Equal(t, offered[:len(got)], got)
	assert.EqualValues(t, 1000-len(got), losses[0].Events)
	_, losses = drain(t, open(t, dir, 600_000))
	assert.Empty(t, losses)
}

func TestALineCutByACrashIsALoss(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, 1<<30)
	s.Add(sample(3)...)
	require.NoError(t, os.Truncate(s.segments[0].path, int64(s.segments[0].bytes-10)))
	got, losses := drain(t, open(t, dir, 1<<30))
	assert.Equal(t, sample(2), got)
	require.Len(t, losses, 1)
	assert.EqualValues(t, 1, losses[0].Events)
}

func TestMemoryStandsInForADiskThatRefusesWrites(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "spool")
	s := open(t, dir, 1<<30)
	require.NoError(t, os.WriteFile(dir, nil, 0o600)) // unlike permissions, this stops root too
	s.Add(sample(3000)...)
	waiting, err := s.Status()
	require.Error(t, err)
	assert.Less(t, waiting, maxMemoryBytes/1000)
	got, losses := drain(t, s)
	assert.Equal(t, sample(waiting), got)
	require.Len(t, losses, 1)
	assert.EqualValues(t, 3000-waiting, losses[0].Events)

	require.NoError(t, os.Remove(dir))
	s.Add(sample(1)...)
	_, err = s.Status()
	assert.NoError(t, err)
}
