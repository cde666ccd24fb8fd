package acid

import (
	"strconv"
	"strings"
)

// numbers reads unsigned numbers joined by underscores, or returns nil.
func numbers(s string) []int64 {
	var all []int64
	for digits := range strings.SplitSeq(s, "_") {
		n, err := strconv.ParseUint(digits, 10, 63)
		if err != nil {
			return nil
		}
		all = append(all, int64(n))
	}
	return all
}

// parseBucketFile reads bucket_N, and Hive 4's bucket_N_ATTEMPT.
func parseBucketFile(name string) (bucket, attempt int64, ok bool) {
	rest, ok := strings.CutPrefix(name, "bucket_")
	if n := numbers(rest); ok && len(n) == 1 {
		return n[0], -1, true
	} else if ok && len(n) == 2 {
		return n[0], n[1], true
	}
	return 0, 0, false
}

// parseOriginalFile reads the bucket in 000003_0 and 000003_0_copy_1.
func parseOriginalFile(name string) (bucket int64, ok bool) {
	name, copyNumber, isCopy := strings.Cut(name, "_copy_")
	if n := numbers(name); len(n) == 2 && (!isCopy || len(numbers(copyNumber)) == 1) {
		return n[0], true
	}
	bucket, _, ok = parseBucketFile(name)
	return bucket, ok
}
