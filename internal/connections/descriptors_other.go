//go:build !unix

package connections

func descriptors() uint64 { return unlimited }
