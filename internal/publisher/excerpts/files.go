package excerpts

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/yarn/joblog"
)

const (
	// maxNames is how many of a folder's entries are looked at, and maxFiles how many are read.
	maxNames = 2000
	maxFiles = 16

	// The job controls all below its app's folder. Nothing there is followed, and nothing may block or become a terminal.
	careful = unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC
)

// usualNames are tried whatever a listing gives, because a folder may be crowded, or open to its group only for passing through.
var usualNames = []string{"stdout", "stderr", "syslog", "prelaunch.err"}

var otherNames = []string{
	"jobmanager.log", "jobmanager.err", "jobmanager.out", "taskmanager.log", "taskmanager.err", "taskmanager.out", "AppMaster.stderr", "AppMaster.stdout",
}

type logFile struct {
	*os.File
	size int64
}

// logFiles are a container's open logs.
type logFiles []logFile

// openLogs looks in each of the node's folders, because it makes one for the container in all of them.
func openLogs(dirs []string, id events.ContainerID) (files logFiles, problem error) {
	for _, dir := range dirs {
		found, err := openIn(dir, id)
		if files = files.over(found); errors.Is(err, fs.ErrPermission) {
			problem = err
		}
	}
	return files, problem
}

func openIn(dir string, id events.ContainerID) (files logFiles, problem error) {
	app, err := unix.Open(dir+"/"+id.Attempt.App.String(), passThrough|unix.O_DIRECTORY|careful, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(app)
	folder, err := unix.Openat(app, id.String(), passThrough|unix.O_DIRECTORY|careful, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(folder)
	// The node gives the app's folder to the user that the job runs as, and the job cannot replace it.
	var owner unix.Stat_t
	if err := unix.Fstat(app, &owner); err != nil {
		return nil, err
	}
	for _, name := range namesIn(folder, id) {
		if file, err := openOwned(folder, name, owner.Uid); err == nil && len(files) < maxFiles {
			files = append(files, file)
		} else if err == nil {
			_ = file.Close()
		} else if errors.Is(err, fs.ErrPermission) {
			problem = err
		}
	}
	return files, problem
}

// namesIn has the usual names first, and then the highest numbered, as a Tez session's last DAGs are.
func namesIn(folder int, id events.ContainerID) []string {
	listing, err := unix.Openat(folder, ".", unix.O_RDONLY|unix.O_DIRECTORY|careful, 0)
	if err != nil {
		firstDAG := strings.Replace(id.Attempt.App.String(), "application", "syslog_dag", 1) + "_1"
		return slices.Concat(usualNames, otherNames, []string{firstDAG})
	}
	entries := os.NewFile(uintptr(listing), "")
	defer entries.Close()
	names, _ := entries.Readdirnames(maxNames) // the usual ones may still be there
	names = slices.DeleteFunc(names, func(name string) bool {
		return slices.Contains(usualNames, name) || !joblog.Worth(name) || strings.HasSuffix(name, "_post")
	})
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(b, a)) })
	return slices.Concat(usualNames, names[:min(len(names), maxFiles)])
}

var errNotTheJobs = errors.New("not a plain file that the job's user owns and can read")

// openOwned refuses a file with a second name, because that may be in a folder which is closed to the job.
func openOwned(folder int, name string, owner uint32) (logFile, error) {
	isTheJobs := func(info *unix.Stat_t) bool {
		return info.Mode&unix.S_IFMT == unix.S_IFREG && info.Uid == owner && info.Mode&unix.S_IRUSR != 0 && info.Nlink <= 1
	}
	// It is looked at before, because opening a pipe or a device has effects, and after, because the job can swap it.
	var info unix.Stat_t
	if err := unix.Fstatat(folder, name, &info, unix.AT_SYMLINK_NOFOLLOW); err != nil || !isTheJobs(&info) {
		return logFile{}, cmp.Or(err, errNotTheJobs)
	}
	descriptor, err := unix.Openat(folder, name, unix.O_RDONLY|careful, 0)
	if err != nil {
		return logFile{}, err
	}
	if err := unix.Fstat(descriptor, &info); err != nil || !isTheJobs(&info) {
		return logFile{}, errors.Join(errNotTheJobs, err, unix.Close(descriptor))
	}
	return logFile{File: os.NewFile(uintptr(descriptor), name)}, nil
}

// over adds those of some other files whose names it lacks, and closes the rest.
func (files logFiles) over(others logFiles) logFiles {
	for _, other := range others {
		if len(files) >= maxFiles || slices.ContainsFunc(files, func(f logFile) bool { return f.Name() == other.Name() }) {
			_ = other.Close() // nothing was written
		} else {
			files = append(files, other)
		}
	}
	return files
}

func (files logFiles) close() {
	for _, file := range files {
		_ = file.Close() // nothing was written
	}
}

// size measures the files, and puts the smallest first.
func (files logFiles) size() (total int64) {
	for i, file := range files {
		if info, err := file.Stat(); err == nil {
			files[i].size = min(info.Size(), 1<<50)
			total += files[i].size
		}
	}
	slices.SortFunc(files, func(a, b logFile) int { return cmp.Compare(a.size, b.size) })
	return total
}

// read shares a limit among the files, which must have been measured. What a small one leaves goes to the larger.
func (files logFiles) read(reader joblog.Reader, limit int64) *joblog.Logs {
	all := &joblog.Logs{}
	for i, file := range files {
		if share := min(file.size, limit/int64(len(files)-i)); share > 0 {
			logs, _ := reader.ReadEnds(file.Name(), file, file.size, share) // what came before an error still counts
			all.Add(logs)
			limit -= share
		}
	}
	return all
}
