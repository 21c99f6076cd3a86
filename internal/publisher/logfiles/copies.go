package logfiles

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
)

// dropCopies sets aside each file whose text is the same as another's, or the start of it:
// x.log.gz beside x.log, or an earlier download of a log that has grown since.
func dropCopies(files []*File) (originals []*File, copies []Skipped) {
	longestFirst := slices.Clone(files)
	slices.SortStableFunc(longestFirst, func(a, b *File) int { return cmp.Compare(b.textBytes, a.textBytes) })

	byStart := map[int64][]*File{}
	isCopy := map[*File]bool{}
	for _, file := range longestFirst {
		start := file.First.UnixMilli()
		i := slices.IndexFunc(byStart[start], func(longer *File) bool { return startsWith(longer, file) })
		if i < 0 {
			byStart[start] = append(byStart[start], file)
			continue
		}
		isCopy[file] = true
		copies = append(copies, Skipped{Path: file.Path, Reason: fmt.Sprintf("all of it is also in %s", byStart[start][i].Path)})
	}
	return slices.DeleteFunc(files, func(file *File) bool { return isCopy[file] }), copies
}

// startsWith reports whether all the text that can be read of part is the start of whole's text.
func startsWith(whole, part *File) bool {
	wholeText, err := openText(whole.Path)
	if err != nil {
		return false
	}
	defer wholeText.close()
	partText, err := openText(part.Path)
	if err != nil {
		return false
	}
	defer partText.close()

	wholeBuffer, partBuffer := make([]byte, chunkBytes), make([]byte, chunkBytes)
	for compared := int64(0); ; {
		wholeChunk, _ := wholeText.next(wholeBuffer) // an error shows as a chunk that is too short
		partChunk, err := partText.next(partBuffer)
		if !bytes.HasPrefix(wholeChunk, partChunk) {
			return false
		}
		if compared += int64(len(partChunk)); err != nil {
			return compared >= part.textBytes
		}
	}
}
