package events_test

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/yarntrail/yarntrail/events"
)

const (
	app       = "application_1700000000000_0042"
	attempt   = "appattempt_1700000000000_0042_000001"
	container = "container_e03_1700000000000_0042_01_000007"
)

func TestIDsReadAsYARNPrintsThem(t *testing.T) {
	for _, c := range []struct {
		app, attempt, container      string
		number, try, epoch, sequence int32
	}{
		{app, attempt, container, 42, 1, 3, 7},
		{app, attempt, "container_1700000000000_0042_01_000302", 42, 1, 0, 302},
		{"application_1700000000000_1234567", "appattempt_1700000000000_1234567_000130",
			"container_e117_1700000000000_1234567_130_1000001", 1234567, 130, 117, 1000001},
	} {
		want := events.ContainerID{Epoch: c.epoch, Number: int64(c.sequence), Attempt: events.AttemptID{
			App: events.AppID{ClusterTimestamp: 1700000000000, Number: c.number}, Number: c.try,
		}}
		got, err := events.ParseContainerID(c.container)
		require.NoError(t, err)
		assert.Equal(t, want, got)
		expected := []string{c.app, c.attempt, c.container}
		printed := []string{got.Attempt.App.String(), got.Attempt.String(), got.String()}
		assert.Equal(t, expected, printed)
		for _, text := range expected {
			owner, ok := events.AppOf(text)
			assert.True(t, ok)
			assert.Equal(t, want.Attempt.App, owner)
		}
	}
}

func TestIDsRoundTrip(t *testing.T) {
	type ids struct {
		App       events.AppID
		Attempt   events.AttemptID
		Container events.ContainerID
	}
	random := rand.New(rand.NewPCG(1, 2))
	upTo := func(bits int) int64 { return random.Int64() >> (63 - random.IntN(bits+1)) }
	for range 2000 {
		want := ids{App: events.AppID{ClusterTimestamp: upTo(63), Number: int32(upTo(31))}}
		want.Attempt = events.AttemptID{App: want.App, Number: int32(upTo(31))}
		want.Container = events.ContainerID{Attempt: want.Attempt, Epoch: int32(upTo(24)), Number: upTo(40)}
		text, err := json.Marshal(want)
		require.NoError(t, err)
		var got ids
		require.NoError(t, json.Unmarshal(text, &got))
		require.Equal(t, want, got)
	}
}

func TestMalformedIDsAreRefused(t *testing.T) {
	for _, text := range []string{
		"", "n1:8041", "job_1_0001", "application_", "application_1", "application_1_", "application_1_0001_",
		"application_1_0001_01", "application_-1_0001", "application_1_+001", "application_1_0x1", "application_1_0001 ",
		"Application_1_0001", "application_1_2147483648", "application_9223372036854775808_0001", "appattempt_1_0001",
		"container_1_0001_01", "container_e_1_0001_01_000001", "container_e01_1_0001_01", "container_01_1_0001_01_000001",
		"container_e16777216_1_0001_01_000001", "container_1_0001_01_1099511627776",
	} {
		_, appErr := events.ParseAppID(text)
		_, attemptErr := events.ParseAttemptID(text)
		_, containerErr := events.ParseContainerID(text)
		assert.ErrorContains(t, appErr, "is not an application id", text)
		assert.ErrorContains(t, attemptErr, "is not an attempt id", text)
		assert.ErrorContains(t, containerErr, "is not a container id", text)
		_, ok := events.AppOf(text)
		assert.False(t, ok, text)
	}
}

func TestPaddingIsOptionalForPeopleAndRequiredInJSON(t *testing.T) {
	id, err := events.ParseAppID("application_1700000000000_42")
	require.NoError(t, err)
	assert.Equal(t, app, id.String())
	assert.ErrorContains(t, json.Unmarshal([]byte(`"application_1700000000000_42"`), &id), "must be written "+app)
}
