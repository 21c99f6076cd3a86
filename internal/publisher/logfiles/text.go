package logfiles

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const chunkBytes = 64 << 10

var gzipMagic = []byte{0x1f, 0x8b}

// text is a file's content, unzipped and in UTF-8.
type text struct {
	io.Reader
	file *os.File
}

func openText(path string) (*text, error) {
	file, err := os.Open(path) //nolint:gosec // reading the files that the user names is the job
	if err != nil {
		return nil, err
	}
	content := bufio.NewReader(file)
	// A read error is not lost here: the first Read meets it again.
	if magic, _ := content.Peek(len(gzipMagic)); bytes.Equal(magic, gzipMagic) {
		unzipped, err := gzip.NewReader(content)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("broken gzip header: %w", err), file.Close())
		}
		content = bufio.NewReader(unzipped)
	}
	// No byte order mark starts with an ASCII byte, and the decoder would copy all the text twice.
	if first, _ := content.Peek(1); len(first) == 1 && first[0] < utf8.RuneSelf {
		return &text{Reader: content, file: file}, nil
	}
	return &text{Reader: transform.NewReader(content, unicode.BOMOverride(transform.Nop)), file: file}, nil
}

// next fills buffer as far as the text goes. Unlike io.ReadFull, it keeps the end of the
// text (io.EOF) apart from that of a cut-off gzip stream (io.ErrUnexpectedEOF).
func (t *text) next(buffer []byte) (chunk []byte, err error) {
	filled := 0
	for filled < len(buffer) && err == nil {
		var n int
		n, err = t.Read(buffer[filled:])
		filled += n
	}
	return buffer[:filled], err
}

// position returns how many bytes of the file on disk have been read, or 0 if that is unknown.
func (t *text) position() int64 {
	offset, _ := t.file.Seek(0, io.SeekCurrent)
	return offset
}

// close ignores errors, because nothing was written.
func (t *text) close() { _ = t.file.Close() }
