package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
	"github.com/yarntrail/yarntrail/internal/platform/retry"
)

const (
	askEvery = time.Second
	// patience is how long an app may be missing from the history, or the service be down, before a wait is given up.
	patience = 5 * time.Minute
	// aftermath is how long after an app's end its summary and its excerpts may take to arrive.
	aftermath = 5 * time.Second
	// revival is how long an abandoned app may take to turn up again after an RM's restart.
	revival = time.Minute
)

// Await returns an app once it has ended.
func (c Client) Await(ctx context.Context, id events.AppID) (history.App, error) {
	answered, noticed := time.Now(), ""
	for {
		var app history.App
		err := c.get(ctx, "/apps/"+id.String(), nil, &app)
		failed, passing := errors.AsType[failure](err)
		passing = passing && (failed.status == 0 || failed.status == http.StatusNotFound || failed.status >= http.StatusInternalServerError)
		notice := "waiting for " + id.String() + " to end"
		switch {
		case ctx.Err() != nil:
			return app, context.Cause(ctx)
		case err == nil && isSettled(app):
			return app, nil
		case err == nil:
			answered = time.Now()
		case !passing || time.Since(answered) > patience:
			return app, err
		default:
			notice = fmt.Sprintf("%s; trying again for %.0f minutes", err, patience.Minutes())
		}
		if notice != noticed && !app.Ended() {
			noticed = notice
			fmt.Fprintln(c.Notices, notice)
		}
		retry.Sleep(ctx, askEvery)
	}
}

func isSettled(app history.App) bool {
	if app.Failed() && app.State != nil {
		app.Result = history.ResultFailed
	}
	switch app.Result {
	case history.ResultRunning, history.ResultWaiting:
		return false
	case history.ResultFailed, history.ResultKilled:
		return time.Since(*cmp.Or(app.FinishedAt, &app.LastSeenAt)).Abs() > aftermath
	case history.ResultAbandoned:
		return time.Since(*cmp.Or(app.AbandonedAt, &app.LastSeenAt)).Abs() > revival
	case history.ResultUnknown:
		// One without a state is known from its nodes alone, so far, and another attempt may follow a recent failure.
		return app.State != nil || app.Failed() && time.Since(app.LastSeenAt) > patience
	default:
		return true
	}
}
