package main

import (
	"fmt"
	"os"
)

// An output is standard output. It remembers a failed write, so that a command
// whose lines were lost does not end with status 0.
type output struct{ err error }

func (o *output) Write(p []byte) (int, error) {
	if o.err != nil {
		return 0, o.err
	}
	n, err := os.Stdout.Write(p)
	if err != nil {
		o.err = fmt.Errorf("%w: %w", errOutput, err)
	}
	return n, o.err
}
