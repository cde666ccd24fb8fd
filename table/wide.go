package table

import (
	"cmp"

	"hcfs/format"
)

const (
	// Wide is the number of columns from which one batch is work enough for several cores.
	Wide = 256

	stripWidth = 32 // columns whose cells stay in a core's cache together
)

// EachStrip cuts n columns into runs, calls work for those on up to so many workers, and returns the first error.
func EachStrip(n, workers int, work func(worker, first, end int) error) error {
	errs := make([]error, (n+stripWidth-1)/stripWidth)
	format.Parallel(len(errs), workers, func(worker, i int) { errs[i] = work(worker, i*stripWidth, min((i+1)*stripWidth, n)) })
	return cmp.Or(errs...)
}
