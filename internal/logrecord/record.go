// Package logrecord turns the text of a Hadoop daemon's log into records.
package logrecord

import "time"

// Record is one logged message with its header.
type Record struct {
	// Time is in the log's own zone, so its wall clock is what the daemon wrote.
	Time time.Time
	// Level is the log4j level, such as INFO.
	Level string
	// Logger is the last dotted part of the logger's name, such as RMAppImpl.
	Logger string
	// Message is valid UTF-8. Continuation lines are joined by "\n"; it has no CR and no trailing newline.
	Message string
}
