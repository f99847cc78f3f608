package table

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"math"
	"time"
)

// Time is nanoseconds since the Unix epoch. Unlike a time.Time it holds no
// pointer, so the garbage collector never has to read a table.
type Time int64

// Never is later than every other Time.
const Never Time = math.MaxInt64

// Add returns t+d.
func (t Time) Add(d time.Duration) Time { return t + Time(d) }

// Sub returns t-u.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t - u) }

// UTC returns t as a time.Time.
func (t Time) UTC() time.Time { return time.Unix(0, int64(t)).UTC() }

// ID is a visitor's identity. It is random and grants nothing by itself.
type ID [16]byte

// NewID returns a random identity.
func NewID() ID {
	var id ID
	rand.Read(id[:])
	return id
}

// ParseID reverses ID.String.
func ParseID(text string) (ID, error) {
	raw, err := hex.DecodeString(text)
	if err != nil || len(raw) != len(ID{}) {
		return ID{}, fmt.Errorf("%.64q is not an id: want the 32 hexadecimal digits that the tables list", text)
	}
	return ID(raw), nil
}

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// Key orders the rows of a table: by Since, and by ID among equals.
type Key struct {
	Since Time
	ID    ID
}

func (k *Key) compare(other *Key) int {
	if k.Since != other.Since {
		return cmp.Compare(k.Since, other.Since)
	}
	return bytes.Compare(k.ID[:], other.ID[:])
}
