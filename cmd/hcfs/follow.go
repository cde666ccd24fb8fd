package main

import (
	"context"
	"errors"
	"math"
	"time"

	"hcfs/catalog"
	"hcfs/detect"
)

const followPoll = 200 * time.Millisecond

// follow is `hcfs text --follow`. It ends only by a failure, or when its reader has gone.
func (a *app) follow(ctx context.Context, flags textFlags, form detect.Form, args []string) error {
	place, paths, err := a.places.expand(ctx, args[0])
	if err != nil {
		return err
	}
	if len(args) > 1 || len(paths) > 1 || place == standardInput || flags.length > 0 || !flags.query.IsZero() {
		return usagef("--follow takes one file, and no other choice than --format and --offset")
	}
	f, err := a.openText(ctx, place, paths[0], form, flags.query)
	if err != nil {
		return err
	}
	tail := &catalog.Tail{Offset: min(int64(flags.offset), math.MaxInt64/2), Poll: followPoll, Write: writeStdout, Notice: complain}
	err = a.catalog.Follow(ctx, f, tail)
	if errors.Is(err, errClosedPipe) {
		return nil
	}
	return err
}
