package lines

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// FromFile calls read with a file's content, unpacked if its name ends in .gz, or with stdin if the name is "-".
// It adds the file's name to any error.
func FromFile(name string, stdin io.Reader, read func(io.Reader) error) (err error) {
	if name == "-" {
		return read(stdin)
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
	}()
	file, err := os.Open(name)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer file.Close()
	if !strings.HasSuffix(name, ".gz") {
		return read(file)
	}
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	return read(unpacked)
}
