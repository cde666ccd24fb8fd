package format

import (
	"fmt"
	"runtime/debug"
)

// A Bug is a panic in hcfs's own code. It says nothing about the source, so it
// is not damage and is not remembered.
type Bug struct {
	Cause string
	Stack string // for the log
}

func (b *Bug) Error() string { return "a bug in hcfs: " + b.Cause }

// Contain, deferred, turns a panic into a *Bug, so that one file cannot take the others down.
// A panic with a *Bug carries one over from another goroutine, and keeps that one's stack.
func Contain(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Bug:
		*err = cause
	default:
		*err = &Bug{Cause: fmt.Sprint(cause), Stack: string(debug.Stack())}
	}
}
