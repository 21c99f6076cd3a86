package follow

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/yarntrail/yarntrail/internal/platform/unpack"
)

var errRewritten = errors.New("the file no longer holds what was read from it")

// file reads one file of a log, plain or compressed, and notices when it is truncated or overwritten.
type file struct {
	path     string
	handle   *os.File
	info     fs.FileInfo
	unzipped io.ReadCloser // nil for a plain file
	corrupt  error         // why a compressed file ended early

	// head follows any NULs, which a writer that does not append leaves after a truncation.
	head   []byte
	headAt int64
	tail   []byte
	offset int64
}

func openFile(path string) (*file, error) {
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &file{path: path, handle: handle}
	if f.info, err = handle.Stat(); err == nil {
		err = f.readHead()
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *file) zipped() bool {
	_, compressed := unpack.CutSuffix(f.path)
	return compressed
}

// fromStart returns the file's text without moving the place of reading.
func (f *file) fromStart() (io.ReadCloser, error) {
	raw := io.NewSectionReader(f.handle, 0, 1<<62)
	if !f.zipped() {
		return io.NopCloser(raw), nil
	}
	return unpack.Decompress(raw)
}

func (f *file) readHead() error {
	text, err := f.fromStart()
	if err != nil {
		return ignoreCorrupt(err)
	}
	defer text.Close()
	buffered := bufio.NewReader(text)
	for {
		head, err := buffered.Peek(headBytes)
		nuls := len(head) - len(bytes.TrimLeft(head, "\x00"))
		if nuls == 0 {
			f.head = bytes.Clone(head)
			return ignoreCorrupt(err)
		}
		skipped, _ := buffered.Discard(nuls) // cannot fail after Peek
		f.headAt += int64(skipped)
	}
}

// ignoreCorrupt keeps only the errors of the file system. A file that is still being compressed reads as a short one.
func ignoreCorrupt(err error) error {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return err
	}
	return nil
}

// identifiable reports whether the file has enough text to tell it from others.
func (f *file) identifiable() bool {
	return len(f.head) == headBytes || bytes.IndexByte(f.head, '\n') >= 0
}

// seek moves to offset, and returns errRewritten if the text is shorter.
func (f *file) seek(offset int64) (err error) {
	f.offset, f.tail = offset, make([]byte, min(offset, tailBytes))
	start := offset - int64(len(f.tail))
	if !f.zipped() {
		_, err = f.handle.ReadAt(f.tail, start)
	} else if f.unzipped, err = f.fromStart(); err == nil {
		if _, err = io.CopyN(io.Discard, f.unzipped, start); err == nil {
			_, err = io.ReadFull(f.unzipped, f.tail)
		}
	}
	if err != nil && ignoreCorrupt(err) == nil {
		return errRewritten
	}
	return err
}

// next returns the following text, which is empty at the end. The buffer must be longer than tailBytes.
func (f *file) next(buffer []byte) (chunk []byte, err error) {
	if f.zipped() {
		chunk, err = f.nextUnzipped(buffer)
	} else {
		chunk, err = f.nextPlain(buffer)
	}
	if missing := f.headAt + int64(len(f.head)) - f.offset; len(f.head) < headBytes && missing >= 0 && missing < int64(len(chunk)) {
		f.head = append(f.head, chunk[missing:min(int64(len(chunk)), missing+int64(headBytes-len(f.head)))]...)
	}
	f.offset += int64(len(chunk))
	f.tail = append(f.tail, chunk[max(0, len(chunk)-tailBytes):]...)
	f.tail = f.tail[max(0, len(f.tail)-tailBytes):]
	return chunk, err
}

func (f *file) nextUnzipped(buffer []byte) ([]byte, error) {
	for f.corrupt == nil {
		n, err := f.unzipped.Read(buffer)
		if err != nil && !errors.Is(err, io.EOF) {
			if ignoreCorrupt(err) != nil {
				return buffer[:n], err
			}
			f.corrupt = err
		}
		if n > 0 || err != nil {
			return buffer[:n], nil //nolint:nilerr // a corrupt file ends here, and f.corrupt says so
		}
	}
	return nil, nil
}

// nextPlain checks the old text with and after the new, so that a truncation at any moment shows.
func (f *file) nextPlain(buffer []byte) ([]byte, error) {
	n, err := f.handle.ReadAt(buffer, f.offset-int64(len(f.tail)))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var head [headBytes]byte
	headLen, err := f.handle.ReadAt(head[:], f.headAt)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	chunk, intact := bytes.CutPrefix(buffer[:n], f.tail)
	if !intact || !bytes.HasPrefix(head[:headLen], f.head) {
		return nil, errRewritten
	}
	return chunk, nil
}

func (f *file) midLine() bool { return len(f.tail) > 0 && f.tail[len(f.tail)-1] != '\n' }

// isAt reports whether path still leads to this file.
func (f *file) isAt(path string) bool {
	info, err := os.Stat(path)
	return err == nil && os.SameFile(info, f.info)
}

// close ignores errors, because nothing was written.
func (f *file) close() { _ = f.handle.Close() }
