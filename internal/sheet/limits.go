package sheet

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"regexp"
)

// A workbook is compressed XML, so a small one can ask for any amount of work.
const (
	maxBytes = 1 << 30 // unpacked: enough for Excel's million rows with about twenty columns
	maxTags  = 500_000 // in a part that the library holds whole; Excel allows 65,490 styles
	// spareCells is how many cells may be read besides one for each byte of the workbook.
	// The library fills a row with blanks up to its last cell, which the file need not hold.
	spareCells = 4 << 20
)

var (
	heldParts = regexp.MustCompile(`(?i)(styles|theme1|workbook|types\])\.xml$|\.rels$`)
	// These have an entry for each cell with text, or with a formula.
	cellLists = regexp.MustCompile(`(?i)(sharedstrings|calcchain)\.xml$`)
)

// checkSize returns the unpacked size of a workbook, or refuses it before the library parses it.
func checkSize(archive *zip.Reader) (size int64, err error) {
	var sheets int64
	for _, part := range archive.File {
		n := int64(min(part.UncompressedSize64, 1<<50)) // an archive may claim any size
		size += n
		if !heldParts.MatchString(part.Name) && !cellLists.MatchString(part.Name) {
			sheets += n
		}
	}
	if size > maxBytes {
		return 0, fmt.Errorf("the workbook unpacks to %.1f GiB, and the limit is %d; save its sheet as CSV UTF-8", float64(size)/(1<<30), maxBytes>>30)
	}
	for _, part := range archive.File {
		limit := int64(maxTags)
		if cellLists.MatchString(part.Name) {
			limit += sheets / 2
		} else if !heldParts.MatchString(part.Name) {
			continue
		}
		if hasMoreTags(part, limit) {
			return 0, fmt.Errorf("the workbook's %s is over the limit of %d XML tags; save its sheet as CSV UTF-8", part.Name, limit)
		}
	}
	return size, nil
}

// hasMoreTags leaves it to the library to report a damaged part.
func hasMoreTags(part *zip.File, limit int64) bool {
	content, err := part.Open()
	if err != nil || part.UncompressedSize64 < uint64(limit) {
		return false
	}
	defer content.Close()
	buffer := make([]byte, 64<<10)
	for err == nil && limit >= 0 {
		var n int
		n, err = io.ReadFull(content, buffer)
		limit -= int64(bytes.Count(buffer[:n], []byte("<")))
	}
	return limit < 0
}
