package local

import (
	"errors"

	"golang.org/x/sys/unix"

	"hcfs/source"
)

func openWithoutLinks(path string, flags int, mode uint32) (int, error) {
	return unix.Open(path, flags|unix.O_NOFOLLOW_ANY, mode)
}

func hasNoLinks(string) bool { return false }

// hasACL is true because macOS shows ACLs only through its C library.
func hasACL(string) bool { return true }

// hasWriter is false because macOS has no leases.
func hasWriter(int) bool { return false }

func canImpersonate() bool { return false }

func impersonate(source.User, func() error) error { return errors.ErrUnsupported }
