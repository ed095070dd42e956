//go:build !unix

package hook

import (
	"io/fs"
	"os"
)

func keepOwner(*os.File, fs.FileInfo) {}
