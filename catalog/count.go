package catalog

import (
	"bytes"
	"context"
	"fmt"
)

// Count returns the rows of a view that is a table, and the lines of any other. A last line needs no newline.
func Count(ctx context.Context, f File) (int64, error) {
	if decoded, ok := f.(*decodedFile); ok {
		rows, err := decoded.content.rows(ctx)
		if err != nil {
			return 0, fmt.Errorf("%v: %w", f.Entry(), err)
		}
		if rows != nil {
			return rows.Count(ctx)
		}
	}
	var lines int64
	unfinished := false
	err := f.Stream(ctx, func(slices [][]byte) error {
		for _, text := range slices {
			if len(text) > 0 {
				lines += int64(bytes.Count(text, []byte{'\n'}))
				unfinished = text[len(text)-1] != '\n'
			}
		}
		return nil
	})
	if unfinished {
		lines++
	}
	return lines, err
}
