// Package userfile opens the files that a config names.
package userfile

import (
	"errors"
	"os"
)

// Open is os.Open for regular files only: a named pipe would hang the load.
func Open(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	return os.Open(path)
}
