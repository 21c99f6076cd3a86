package logfiles

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

var (
	errLinkedFolder = errors.New("a link to a folder, which is read only when given as a path")
	errNotRegular   = errors.New("not a regular file")
)

// root is one of the paths given, with all that is under it.
type root struct {
	path       string
	isFolder   bool
	candidates []*candidate
}

// candidate is a file that ends up with either a survey or a problem.
type candidate struct {
	path    string
	file    *File
	problem error
}

// walk lists the files under paths. A file that several paths or links lead to is one candidate.
func walk(paths, ignoredFolders []string) ([]root, []*candidate, error) {
	roots := make([]root, 0, len(paths))
	var all []*candidate
	byRealPath := map[string]*candidate{}
	ignored := map[string]bool{}
	for _, folder := range ignoredFolders {
		ignored[realPath(folder)] = true
	}

	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, nil, fmt.Errorf("cannot read %q: %w; expected a ResourceManager or NodeManager log, or a folder of them",
				path, withoutPath(err))
		}
		r := root{path: path, isFolder: info.IsDir()}
		visit := func(path string, problem error) {
			key := realPath(path)
			if byRealPath[key] == nil {
				byRealPath[key] = &candidate{path: path, problem: problem}
				all = append(all, byRealPath[key])
			}
			r.candidates = append(r.candidates, byRealPath[key])
		}
		if r.isFolder {
			walkFolder(path, ignored, visit)
		} else {
			visit(path, checkRegular(path))
		}
		roots = append(roots, r)
	}
	return roots, all, nil
}

func walkFolder(folder string, ignored map[string]bool, visit func(path string, problem error)) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		visit(folder, err)
	}
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); !entry.IsDir() {
			visit(path, checkRegular(path))
		} else if !ignored[realPath(path)] {
			walkFolder(path, ignored, visit)
		}
	}
}

// checkRegular rules out pipes and devices: they may block, and cannot be read twice.
func checkRegular(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return errLinkedFolder
	case !info.Mode().IsRegular():
		return errNotRegular
	}
	return nil
}

func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// withoutPath strips the path from a file error, for messages that name the file themselves.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
