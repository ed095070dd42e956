// Package lines reads JSON Lines as people and their editors save it.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Max is the length in bytes of the longest line.
const Max = 16 << 20

// Decoded returns r as UTF-8, heeding and dropping a byte-order mark.
func Decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Each calls handle with every line of r that is not blank, as soon as it
// arrives. It stops at the first error, and adds the line's number to it.
func Each(r io.Reader, handle func(line []byte) error) error {
	scanner := bufio.NewScanner(Decoded(r))
	scanner.Buffer(make([]byte, 0, 64<<10), Max)
	number := 1
	for ; scanner.Scan(); number++ {
		if line := bytes.TrimSpace(scanner.Bytes()); len(line) > 0 {
			if err := handle(line); err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d: longer than the limit of %d MiB", number, Max>>20)
	}
	return scanner.Err()
}
