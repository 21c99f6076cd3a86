package unpack

import (
	"archive/tar"
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/klauspost/compress/zip"
)

var (
	errLink = errors.New("a link or a device in a bundle, which is only a name")
	// ErrEncrypted is the problem of a zip's entry that needs a password.
	ErrEncrypted = errors.New("encrypted: unpack it with its password, and give the logs in it")
)

// layer is an open entry, with its compression undone. It must be closed, also if opening it failed.
type layer struct {
	entry   *Entry
	content io.Reader
	// depth counts the archives and compressions around content.
	depth   int
	closers []io.Closer
	// plain keeps a bundle from being opened as one.
	plain bool

	// One of these is set if the entry is a bundle.
	tar *tar.Reader
	zip *zip.Reader
	// next is the index of the member that a tar gives next.
	next int
	// stray says that the bundle has bytes that belong to none of its members.
	stray bool
}

// member is what a bundle says of a file in it.
type member struct {
	name string
	size int64
	mode fs.FileMode
	open func() (io.ReadCloser, error)
}

// peel undoes the compression of raw, and opens the bundle that it may be.
func (l *layer) peel(raw io.Reader, limits *meter) error {
	for l.content = raw; ; l.depth++ {
		if l.depth > MaxLayers {
			return limits.refuse("has over %d layers of archives and compression", MaxLayers)
		}
		head := l.peek()
		compression := compressionOf(head)
		if compression == nil {
			return l.openBundle(head)
		}
		if err := checkWindow(head); err != nil {
			return err
		}
		plain, err := compression.OpenReader(bufio.NewReaderSize(l.content, 32<<10))
		if err != nil {
			return fmt.Errorf("damaged: %w", err)
		}
		l.content, l.closers = &expansion{Reader: plain, meter: limits}, append(l.closers, plain)
	}
}

// peek leaves a read error for the first Read to meet again.
func (l *layer) peek() []byte {
	if section, ok := l.content.(*io.SectionReader); ok {
		head := make([]byte, headBytes)
		n, _ := section.ReadAt(head, 0)
		return head[:n]
	}
	buffered := bufio.NewReader(l.content)
	head, _ := buffered.Peek(headBytes)
	l.content = buffered
	return head
}

func (l *layer) openBundle(head []byte) error {
	switch {
	case l.plain:
	case isTar(head):
		l.tar = tar.NewReader(l.content)
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		head = bytes.Clone(head) // reading on overwrites it
		section, err := l.random()
		if err == nil {
			l.zip, err = zip.NewReader(section, section.Size())
		}
		if errors.Is(err, zip.ErrFormat) {
			return errors.New("damaged: a zip without its table of contents, as when it is cut short")
		}
		if l.zip == nil { // with a reader, the error is only about its paths
			return fmt.Errorf("damaged: %w", err)
		}
		l.stray = !l.listsItsStart(head)
	}
	return nil
}

func isTar(head []byte) bool {
	const markAt = 257
	mark := head[min(len(head), markAt):]
	return bytes.HasPrefix(mark, []byte("ustar\x00")) || bytes.HasPrefix(mark, []byte("ustar  \x00"))
}

// nextTar goes on to a tar that was appended to the one that has ended. It leaves a read error for checkEnd to meet again.
func (l *layer) nextTar() bool {
	for block := make([]byte, headBytes); ; {
		n, err := io.ReadFull(l.content, block)
		if isTar(block[:n]) {
			l.tar = tar.NewReader(io.MultiReader(bytes.NewReader(block[:n]), l.content))
			return true
		}
		if l.stray = l.stray || len(bytes.Trim(block[:n], "\x00\r\n")) > 0; err != nil {
			return false
		}
	}
}

// listsItsStart reports whether a zip's table of contents has the entry that its bytes begin with.
func (l *layer) listsItsStart(head []byte) bool {
	const fixedPart, lengthsAt = 30, 26
	if len(head) < fixedPart {
		return false
	}
	start := fixedPart + int64(binary.LittleEndian.Uint16(head[lengthsAt:])) + int64(binary.LittleEndian.Uint16(head[lengthsAt+2:]))
	return slices.ContainsFunc(l.zip.File, func(file *zip.File) bool {
		at, err := file.DataOffset()
		return err != nil || at == start // such an entry reports its own damage
	})
}

func (l *layer) isBundle() bool { return l.tar != nil || l.zip != nil }

// member returns io.EOF after the last. A tar cannot go back.
func (l *layer) member(index int) (member, error) {
	if l.zip != nil {
		if index >= len(l.zip.File) {
			return member{}, io.EOF
		}
		file := l.zip.File[index]
		m := member{file.Name, int64(file.UncompressedSize64), file.Mode(), func() (io.ReadCloser, error) { return openZipped(file) }}
		return m, nil
	}
	for {
		header, err := l.tar.Next()
		if errors.Is(err, io.EOF) && l.nextTar() {
			continue
		}
		if errors.Is(err, tar.ErrHeader) { // the next header starts at some later block
			l.tar = tar.NewReader(l.content)
		} else if header == nil {
			return member{}, err
		}
		if l.next++; l.next <= index {
			continue
		}
		if header == nil {
			return member{}, err
		}
		mode := header.FileInfo().Mode()
		if header.Typeflag == tar.TypeLink {
			mode = fs.ModeSymlink
		}
		return member{header.Name, header.Size, mode, func() (io.ReadCloser, error) { return io.NopCloser(l.tar), nil }}, nil
	}
}

func (l *layer) openRoot(limits *meter) error {
	raw, closer, err := l.entry.openRoot()
	if err != nil {
		return err
	}
	l.closers = append(l.closers, closer)
	if limits != nil {
		limits.size, raw = raw.Size(), io.NewSectionReader(meteredRoot{raw, limits}, 0, raw.Size())
	}
	return l.peel(raw, limits)
}

func (l *layer) openMember(outer *layer, m member, limits *meter) error {
	if !m.mode.IsRegular() {
		return errLink
	}
	raw, err := m.open()
	if err != nil {
		return err
	}
	l.depth, l.closers = outer.depth+1, append(l.closers, raw)
	return l.peel(&expansion{Reader: raw}, limits)
}

// close ignores errors, because nothing was written.
func (l *layer) close() {
	for _, closer := range slices.Backward(l.closers) {
		_ = closer.Close()
	}
}

func openZipped(file *zip.File) (io.ReadCloser, error) {
	if file.Flags&1 != 0 {
		return nil, ErrEncrypted
	}
	content, err := file.Open()
	return zipped{content}, err
}

// zipped is a zip's member. The table of contents comes after it, so one that ends early was not cut short but altered.
type zipped struct{ io.ReadCloser }

func (z zipped) Read(buffer []byte) (int, error) {
	n, err := z.ReadCloser.Read(buffer)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = zip.ErrChecksum
	}
	return n, err
}
