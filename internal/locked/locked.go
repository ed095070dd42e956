// Package locked lists the files on which this process holds SQLite's locks.
//
// Closing any descriptor of a file drops all of a process's POSIX locks on it.
// The next process to leave would then delete the journal, and with it every
// later commit. So what opens files at an agent's word must look here first.
package locked

import (
	"io/fs"
	"os"
	"sync"
)

var files sync.Map // of *fs.FileInfo

// Add lists a file, if it exists, until remove is called.
func Add(name string) (remove func()) {
	info, err := os.Stat(name)
	if err == nil {
		files.Store(&info, nil)
	}
	return func() { files.Delete(&info) }
}

// Has reports whether a file is listed, under any name.
func Has(file fs.FileInfo) bool {
	for listed := range files.Range {
		if os.SameFile(*listed.(*fs.FileInfo), file) {
			return true
		}
	}
	return false
}
