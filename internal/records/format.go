package records

import (
	"encoding/json"
	"fmt"
)

// Format is how one kind of record is written: a JSON object that begins with its version.
type Format[T any] struct {
	Version int
	// Check, if not nil, finds what is wrong with a record that is valid JSON.
	Check func(*T) error
}

// DamagedError is a record that was read, and cannot be used.
type DamagedError struct {
	error
	raw []byte
}

// Encode returns the record's bytes.
func (f Format[T]) Encode(value T) []byte {
	fields, _ := json.Marshal(value) // records hold only what JSON can
	raw := fmt.Appendf(nil, `{"version":%d`, f.Version)
	if string(fields) != "{}" {
		raw = append(raw, ',')
	}
	return append(raw, fields[1:]...)
}

// Decode reverses Encode. Its error is a *DamagedError.
func (f Format[T]) Decode(raw []byte) (T, error) {
	var value T
	if err := f.decode(raw, &value); err != nil {
		return *new(T), &DamagedError{err, raw}
	}
	return value, nil
}

func (f Format[T]) decode(raw []byte, value *T) error {
	var header struct{ Version int }
	if err := json.Unmarshal(raw, &header); err != nil {
		return err
	}
	if header.Version != f.Version {
		return fmt.Errorf("it is of version %d, not %d", header.Version, f.Version)
	}
	if err := json.Unmarshal(raw, value); err != nil || f.Check == nil {
		return err
	}
	return f.Check(value)
}
