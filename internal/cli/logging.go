package cli

import (
	"log/slog"
	"os"
)

// Logging is the flags of a command's own log.
type Logging struct {
	LogLevel  slog.Level `default:"${log_level=info}" help:"Least level to log: debug, info, warn or error."`
	LogFormat string     `default:"text" enum:"text,json" help:"Format of the log on standard error: text or json."`
}

// Logger returns a logger that writes to standard error.
func (l Logging) Logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: l.LogLevel}
	if l.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
