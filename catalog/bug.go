package catalog

import "hcfs/format"

// A Bug is a panic in hcfs's own code.
type Bug = format.Bug
