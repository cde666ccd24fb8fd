//go:build linux

package integration

import (
	"bytes"
	"encoding/binary"
	"errors"
	"runtime"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"hcfs/integration/rig"
)

// These are io_uring_params and io_uring_sqe of linux/io_uring.h, with the fields that one read needs.
type (
	uringParams struct {
		_       [10]uint32
		_       uint32
		sqTail  uint32 // this and the rest are offsets in the rings
		_       [8]uint32
		_       [5]uint32
		results uint32
		_       [4]uint32
	}
	uringRequest struct {
		opcode    uint8
		_         [3]uint8
		fd        int32
		off, addr uint64
		length    uint32
		_         [36]byte
	}
)

// uringRead is pread through a new io_uring.
func uringRead(fd int, buf []byte, off int64) (n int, err error) {
	const opRead, requestsAt, getEvents = 22, 0x10000000, 1
	var params uringParams
	ring, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, 1, uintptr(unsafe.Pointer(&params)), 0)
	if errno != 0 {
		return 0, errno
	}
	defer unix.Close(int(ring))
	rings, err := unix.Mmap(int(ring), 0, int(params.results)+16, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, unix.Munmap(rings)) }()
	requests, err := unix.Mmap(int(ring), requestsAt, int(unsafe.Sizeof(uringRequest{})), unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, unix.Munmap(requests)) }()
	var pins runtime.Pinner
	pins.Pin(&buf[0])
	defer pins.Unpin()
	*(*uringRequest)(unsafe.Pointer(&requests[0])) = uringRequest{
		opcode: opRead, fd: int32(fd), off: uint64(off), addr: uint64(uintptr(unsafe.Pointer(&buf[0]))), length: uint32(len(buf)),
	}
	binary.NativeEndian.PutUint32(rings[params.sqTail:], 1)
	if _, _, errno = unix.Syscall6(unix.SYS_IO_URING_ENTER, ring, 1, 0, 0, 0, 0); errno != 0 {
		return 0, errno
	}
	for errno = syscall.EINTR; errno == syscall.EINTR; {
		_, _, errno = unix.Syscall6(unix.SYS_IO_URING_ENTER, ring, 0, 1, getEvents, 0, 0)
	}
	if errno != 0 {
		return 0, errno
	}
	result := int32(binary.NativeEndian.Uint32(rings[params.results+8:]))
	if result < 0 {
		return 0, syscall.Errno(-result)
	}
	return int(result), nil
}

func TestIOUringFindsTheEndOfANewView(t *testing.T) {
	t.Parallel()
	text, buf := rig.Log(1, 100_000), make([]byte, 512<<10)
	dir, stored := copiesOf(t, text, 1)
	n, err := uringRead(openOnly(t, dir+"/0.gz"), buf, 0)
	rig.Need(t, !errors.Is(err, syscall.ENOSYS) && !errors.Is(err, syscall.EPERM), "io_uring")
	if err != nil || n != stored {
		t.Fatalf("the source gave %d of %d bytes: %v", n, stored, err)
	}
	n, err = uringRead(openOnly(t, rig.New(t).Mount(dir).Path("0")), buf, 0)
	if err != nil || !bytes.Equal(buf[:n], text) {
		t.Errorf("%d bytes, want %d: %v", n, len(text), err)
	}
}
