// Package cli holds what the commands share: flag groups, signals and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"
)

const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// version is set by the linker in a build that has no git history.
var version string

// Version is that of the module, as Go stamps it from the tag or commit.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// VersionFlag adds --version.
type VersionFlag struct {
	Version kong.VersionFlag `help:"Print the version." env:"-"`
}

// CheckFlag adds --check. It has no variable, which would turn every service that shares it into a check.
type CheckFlag struct {
	Check bool `env:"-" help:"Check the flags and the files that they name, contact no server, and exit."`
}

// Checked reports the result of --check.
func Checked(err error) error {
	if err == nil {
		fmt.Println("the configuration is valid; no server was contacted")
	}
	return err
}

// Status is the exit code of a command that did its work, and has said all that there is to say.
type Status int //nolint:errname // it is no failure

func (s Status) Error() string { return fmt.Sprint("exit status ", int(s)) }

type usageError struct{ error }

// Usagef returns the error of flags that are wrong in a way that the parser cannot see.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main parses the arguments into command, calls its Run(context.Context) and returns the exit code.
// SIGINT or SIGTERM cancels the context, and a second one ends the process at once.
func Main(name, description string, command any, options ...kong.Option) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	parser := kong.Must(command, append(options,
		kong.Name(name),
		kong.Description(description),
		kong.DefaultEnvars(variablePrefix),
		kong.Vars{"version": name + " " + Version()},
		flagDefaults,
		kong.BindTo(ctx, (*context.Context)(nil)),
	)...)
	parsed, err := parse(parser, os.Args[1:])
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %s (see %s --help)\n", name, err, name)
		return exitUsage
	}
	defer profile(os.Getenv("YARNTRAIL_CPU_PROFILE"))()
	var status Status
	switch err := parsed.Run(); {
	case err == nil || errors.As(err, &status):
		return int(status)
	case ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))):
		fmt.Fprintf(os.Stderr, "%s: interrupted; running it again is safe\n", name)
		return exitInterrupted
	default:
		fmt.Fprintf(os.Stderr, "%s: %s\n", name, err)
		if _, ok := errors.AsType[usageError](err); ok {
			return exitUsage
		}
		return exitFailure
	}
}
