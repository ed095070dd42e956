//go:build unix

package atomicfile

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func TestFirstToCreateWins(t *testing.T) {
	name := filepath.Join(t.TempDir(), "new", "key")
	var writers sync.WaitGroup
	seen := make([][]byte, 8)
	for i := range seen {
		writers.Go(func() {
			if err := Create(name, fmt.Append(nil, "key ", i), 0o600); err != nil {
				t.Error(err)
			}
			seen[i], _ = os.ReadFile(name)
		})
	}
	writers.Wait()
	for _, data := range seen {
		if len(data) == 0 || string(data) != string(seen[0]) {
			t.Fatalf("the writers read %q", seen)
		}
	}
	entries, _ := os.ReadDir(filepath.Dir(name))
	if dir, _ := os.Stat(filepath.Dir(name)); len(entries) != 1 || dir.Mode().Perm() != 0o700 {
		t.Errorf("a folder of mode %v holds %v", dir.Mode(), entries)
	}
}

func TestReplaceFollowsLinksAndSetsTheMode(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Symlink("file", "link"); err != nil {
		t.Fatal(err)
	}
	for _, mode := range []os.FileMode{0o644, 0o600} {
		if err := Replace("link", []byte(mode.String()), mode); err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile("file")
		if info, err := os.Stat("file"); err != nil || info.Mode() != mode || string(data) != mode.String() {
			t.Errorf("for %v, the file holds %q: %v, %v", mode, data, info, err)
		}
	}
}
