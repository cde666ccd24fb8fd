package fusefs

// macOS has no /proc, so each answer here is the cautious one.

func wantsSize(uint32) bool                                 { return true }
func isStopping(uint32) (stopping, known bool)              { return false, false }
func groupsOf(uint32, uint32) (groups []int, known bool)    { return nil, false }
func commandOf(uint32) string                               { return "" }
func programOf(uint32) string                               { return "" }
func programLinks(uint32, string) (links uint64, ours bool) { return 0, false }
func wordsOf(uint32) (words []string, seen bool)            { return nil, false }
