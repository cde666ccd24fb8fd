package hdfs

import (
	"hash/crc32"
	"sync"

	"hcfs/source"
)

const (
	sampleSize = 4 << 10
	maxSamples = 1 << 14 // in each of two generations
)

// A sample is a checksum of the furthest bytes that have been read of a version.
// HDFS can change a file only by cutting off its end and appending. So if these
// bytes are still there, the earlier ones are taken to be there too.
type sample struct {
	end  int64
	size int
	sum  uint32
}

func (s sample) matches(p []byte) bool { return crc32.ChecksumIEEE(p) == s.sum }

// samples holds those of the versions that were read most recently.
type samples struct {
	mu           sync.Mutex
	newer, older map[versionKey]sample
}

type versionKey struct {
	id            string
	size, modTime int64
}

func keyOfVersion(info source.Info) versionKey {
	return versionKey{info.ID, info.Size, info.ModTime.UnixNano()}
}

func (all *samples) of(info source.Info) (sample, bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.find(keyOfVersion(info))
}

func (all *samples) find(key versionKey) (sample, bool) {
	if s, ok := all.newer[key]; ok {
		return s, true
	}
	s, ok := all.older[key]
	return s, ok
}

// note takes in bytes that have been read at off.
func (all *samples) note(info source.Info, p []byte, off int64) {
	tail := p[max(len(p)-sampleSize, 0):]
	s := sample{end: off + int64(len(p)), size: len(tail), sum: crc32.ChecksumIEEE(tail)}
	key := keyOfVersion(info)
	all.mu.Lock()
	defer all.mu.Unlock()
	if known, _ := all.find(key); known.end >= s.end {
		s = known
	}
	if all.newer == nil || len(all.newer) == maxSamples {
		all.newer, all.older = map[versionKey]sample{}, all.newer
	}
	all.newer[key] = s
}
