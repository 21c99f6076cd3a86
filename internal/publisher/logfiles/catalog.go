// Package logfiles finds YARN daemon logs under some paths and arranges them into one stream per daemon.
package logfiles

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// Catalog is what Discover found.
type Catalog struct {
	// Streams has the ResourceManagers first, then the NodeManagers.
	Streams []Stream
	// Files has every file that is in a stream. One that both daemons wrote to is in two streams.
	Files   []*File
	Skipped []Skipped
}

// Skipped is a file that is in no stream.
type Skipped struct {
	Path   string
	Reason string
}

// NoLogError says that a path holds no log of a YARN daemon.
type NoLogError struct {
	Path    string
	Skipped []Skipped
}

func (e *NoLogError) Error() string {
	const maxNamed = 5
	text := fmt.Sprintf("no YARN log in %q: expected a ResourceManager or NodeManager log, plain or gzipped, "+
		"such as hadoop-yarn-resourcemanager-HOST.log, with lines like "+
		`"2025-01-31 14:05:09,123 INFO org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppImpl: ..."`, e.Path)
	lines := []string{text}
	for _, skipped := range e.Skipped[:min(len(e.Skipped), maxNamed)] {
		lines = append(lines, fmt.Sprintf("  %q: %s", skipped.Path, skipped.Reason))
	}
	if more := len(e.Skipped) - maxNamed; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	return strings.Join(lines, "\n")
}

// Discover reads every file under paths once, taking its times to be in zone.
//
// A missing path is an error, and so is a folder with no YARN log. A foreign file given by name is
// only skipped, as long as another path has a log, because a shell's * names such files too.
func Discover(paths []string, zone *time.Location, ignoredFolders ...string) (*Catalog, error) {
	roots, candidates, err := walk(paths, ignoredFolders)
	if err != nil {
		return nil, err
	}

	var surveys errgroup.Group
	surveys.SetLimit(runtime.GOMAXPROCS(0))
	for _, c := range candidates {
		if c.problem == nil {
			surveys.Go(func() error {
				c.file, c.problem = survey(c.path, zone)
				return nil
			})
		}
	}
	if err := surveys.Wait(); err != nil {
		return nil, err
	}

	files, skipped := sortOut(candidates)
	var empty []error
	for _, root := range roots {
		if found, skipped := sortOut(root.candidates); len(found) == 0 && (root.isFolder || len(files) == 0) {
			empty = append(empty, &NoLogError{Path: root.path, Skipped: skipped})
		}
	}
	if len(empty) > 0 {
		return nil, errors.Join(empty...)
	}

	files, copies := dropCopies(files)
	skipped = append(skipped, copies...)
	slices.SortFunc(skipped, func(a, b Skipped) int { return strings.Compare(a.Path, b.Path) })
	return &Catalog{Streams: arrange(files), Files: files, Skipped: skipped}, nil
}

func sortOut(candidates []*candidate) (files []*File, skipped []Skipped) {
	for _, c := range candidates {
		if c.problem != nil {
			skipped = append(skipped, Skipped{Path: c.path, Reason: withoutPath(c.problem).Error()})
		} else {
			files = append(files, c.file)
		}
	}
	return files, skipped
}
